package model

// NeedsClient is the code of a provider that takes only clients which a person has registered there.
const NeedsClient Code = "needs_client"

// SignInState says where a connector stands with OAuth.
type SignInState string

// The states of a sign-in. The zero value is for a connector that has never asked for one.
const (
	SignInNeeded SignInState = "needed"
	SignedIn     SignInState = "signed_in"
)

// SignIn describes a connector's sign-in. It holds no secret.
type SignIn struct {
	ID    string      `json:"id"`
	State SignInState `json:"state,omitempty"`
	// Reason says why a sign-in that was made is needed again.
	Reason   string   `json:"reason,omitempty"`
	Issuer   string   `json:"issuer,omitempty"`
	ClientID string   `json:"clientId,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}
