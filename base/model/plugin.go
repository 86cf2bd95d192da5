package model

import "time"

// PluginStatus sums up a list of checks.
type PluginStatus string

// Ready is every check passing, Partial some, Off none.
const (
	PluginReady   PluginStatus = "ready"
	PluginPartial PluginStatus = "partial"
	PluginOff     PluginStatus = "off"
)

// Plugin is an integration that needs more than one connector. With modes, its PluginState repeats the active one.
type Plugin struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	PluginState
	Modes []PluginMode `json:"modes,omitempty"`
	Mode  *ModeChoice  `json:"mode,omitempty"`
}

// PluginMode is one way to use a plugin.
type PluginMode struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Active      bool   `json:"active"`
	Billing     string `json:"-"`
	PluginState
}

// PluginState is how far a plugin, or one mode of it, is set up.
type PluginState struct {
	Status  PluginStatus   `json:"status"`
	Checks  []PluginCheck  `json:"checks"`
	Keys    []KeyPresence  `json:"keys"`
	Actions []PluginAction `json:"actions"`
	Brings  Brings         `json:"brings"`
}

// PluginCheck is one condition of a plugin.
type PluginCheck struct {
	Label   string `json:"label"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail,omitempty"`
	Running bool   `json:"-"` // its probe has not answered yet
	Unsure  bool   `json:"-"` // its probe gave no verdict
	Broken  bool   `json:"-"` // it failed, where any other check that is not OK is only not set up
}

// PluginAction is a next step: an address to open, a path of the management API, or a command to copy.
type PluginAction struct {
	ID      string `json:"id"`
	Label   string `json:"label"`
	Href    string `json:"href,omitempty"`
	Command string `json:"command,omitempty"`
}

// Brings is what a plugin can add to an org. Builtin names the skills that ship with patchbay.
type Brings struct {
	Connectors []string `json:"connectors"`
	Skills     []string `json:"skills"`
	Tools      []string `json:"tools,omitempty"`
	Builtin    []string `json:"builtin,omitempty"`
}

// ModeChoice is the mode that the settings name, and the one that can generate now.
type ModeChoice struct {
	Configured string `json:"configured"`
	Effective  string `json:"effective"`
}

// String reads "mode auto → api".
func (m ModeChoice) String() string { return "mode " + m.Configured + " → " + m.Effective }

// Reach says whether a server took our token.
type Reach string

// The outcomes of opening Higgsfield's MCP server.
const (
	ReachOK           Reach = "ok"
	ReachUnauthorized Reach = "unauthorized"
	ReachUnreachable  Reach = "unreachable"
)

// Higgsfield is the state of both ways to use Higgsfield.
type Higgsfield struct {
	CLI struct {
		Installed bool   `json:"installed"`
		Version   string `json:"version,omitempty"`
	} `json:"cli"`
	LoggedIn       bool               `json:"loggedIn"`
	Account        *HiggsfieldAccount `json:"account,omitempty"`
	MCP            Reach              `json:"mcp"`
	SignupURL      string             `json:"signupUrl"`
	InstallCommand string             `json:"installCommand"`
	Site           string             `json:"site"`
	API            struct {
		KeySet    bool      `json:"keySet"`
		Valid     *bool     `json:"valid,omitempty"`
		Status    int       `json:"status,omitempty"`
		CheckedAt time.Time `json:"checkedAt,omitzero"`
	} `json:"api"`
	Mode      string `json:"mode"`
	Effective string `json:"effective"`
}

// HiggsfieldAccount is who is logged in to Higgsfield's CLI.
type HiggsfieldAccount struct {
	Email   string  `json:"email"`
	Plan    string  `json:"plan"`
	Credits float64 `json:"credits"`
}
