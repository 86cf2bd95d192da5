package model

import "fmt"

// MaxOrgFileBytes is the stated limit on one file of an org, also with its aliases expanded.
const MaxOrgFileBytes = 4 << 20

// Role is a named set of connectors and skills. Its JSON is the management API's.
type Role struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"` // the id again
	Description string   `json:"description,omitempty"`
	Model       string   `json:"model,omitempty"` // from models.yaml
	Tools       []string `json:"tools"`           // read, write and program names: not MCP tools
	MCP         []string `json:"mcp"`
	Skills      []string `json:"skills"`

	SystemPrompt string   `json:"-"` // the path of a Markdown file, relative to the org
	ModelTier    string   `json:"-"` // empty means strong
	Runtime      string   `json:"-"`
	MaxSteps     int      `json:"-"` // 0 when absent, as is MaxTurns
	MaxTurns     int      `json:"-"`
	Protected    []string `json:"-"` // permissions.protected
}

// ConnectorRow is a connector as `mcp list` and the management API show it.
type ConnectorRow struct {
	ID          string        `json:"id"`
	Description string        `json:"description"`
	Transport   Transport     `json:"transport"`
	Target      string        `json:"target"`
	Tools       Allowlist     `json:"tools,omitempty"`
	Server      Server        `json:"server"`
	Roles       []string      `json:"roles"`
	Keys        []KeyPresence `json:"keys"`
	SignIn      SignInState   `json:"signIn,omitempty"`
}

// MissingKeys names the keys that the connector needs and does not have.
func (r ConnectorRow) MissingKeys() []string {
	var names []string
	for _, key := range r.Keys {
		if !key.Present {
			names = append(names, key.Name)
		}
	}
	return names
}

// KeyPresence says whether a key that something needs is set.
type KeyPresence struct {
	Name    string `json:"name"`
	Present bool   `json:"present"`
}

// Problem is something wrong in one file of an org.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func (p *Problem) Error() string {
	if p.Line == 0 {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message)
}

// Err is the problem as the reason why something was not done.
func (p *Problem) Err() error {
	return Errorf(Conflict, "%w", p).WithFix("%s", p.Fix)
}

// The kinds of thing whose change can wait for `patchbay trust`.
const (
	ConnectorChange = "connector"
	RoleChange      = "role"
	ProviderChange  = "provider"
)

// Change is an outside change to an org under git that waits for `patchbay trust`.
type Change struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	New  bool   `json:"new"`  // no version of it was ever approved
	Diff string `json:"diff"` // every line, starting with "+", "-" or a space
}

// OrgInfo is what org.yaml says.
type OrgInfo struct {
	Organization string  `json:"organization"`
	Adapter      string  `json:"adapter,omitempty"`
	PerRunUSD    float64 `json:"per_run_usd,omitempty"`
}

// Models is what models.yaml says.
type Models struct {
	Tiers     map[string]string
	Roles     map[string]RoleModel
	Routing   Routing
	Providers map[string]ProviderOverride
	Gates     map[string]string
}

// RoleModel is the model of one role.
type RoleModel struct {
	Model   string
	Runtime string
}

// Routing says whether Jev routes requests. A nil field is absent from the file.
type Routing struct {
	Jev                *bool    `json:"jev,omitempty"`
	CheapMinConfidence *float64 `json:"cheap_min_confidence,omitempty"`
}

// ProviderOverride says where a model provider is and which key it gets.
type ProviderOverride struct {
	APIKeyEnv string `json:"api_key_env,omitempty"`
	BaseURL   string `json:"base_url,omitempty"`
}

// Removed is the answer to a removal.
type Removed struct {
	Removed bool `json:"removed"`
}
