package model

// AgentClient is an agent client as `clients list` shows it.
type AgentClient struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Installed bool   `json:"installed"`
	File      string `json:"file"`           // the user's config, which need not exist
	Role      string `json:"role,omitempty"` // what the user's gateway entry serves
	Connected bool   `json:"connected"`      // for the user or a project
	// Servers and Secrets count the client's own entries, and the secrets in clear in them.
	Servers int            `json:"servers"`
	Secrets int            `json:"secrets"`
	Configs []ClientConfig `json:"configs"`
}

// ClientConfig is one list of servers that a client has.
type ClientConfig struct {
	File    string   `json:"file"`
	Project string   `json:"project,omitempty"`
	Serves  string   `json:"serves,omitempty"` // "role R", "connector C" or "connection N"
	Servers []string `json:"servers"`
	Secrets int      `json:"secrets"`
	Error   string   `json:"error,omitempty"` // why it cannot be read
	// Faults are what keeps its entries for patchbay from working.
	Faults []Problem `json:"faults,omitempty"`
}

// ClientConnection is what `clients connect` or `disconnect` did.
type ClientConnection struct {
	Client  string `json:"client"`
	File    string `json:"file"`
	Serves  string `json:"serves,omitempty"`
	Entry   string `json:"entry,omitempty"` // a config that holds just the entry
	Changed bool   `json:"changed"`
	Proven  bool   `json:"proven"`
	Tools   int    `json:"tools"`
	// Failure says why the entry does not work, and Warnings why some of its connectors do not.
	Failure  string   `json:"failure,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Next     string   `json:"next,omitempty"` // what the user still has to do
}

// ImportOutcome is what an import does with a client's server.
type ImportOutcome string

// The outcomes.
const (
	ImportAdded     ImportOutcome = "added"
	ImportMerged    ImportOutcome = "merged" // the same as another one of this import
	ImportUnchanged ImportOutcome = "unchanged"
	ImportDiffers   ImportOutcome = "differs" // from the connector that an earlier import made
	ImportReplaced  ImportOutcome = "replaced"
	ImportLeft      ImportOutcome = "left"
)

// ImportedServer is one entry of a client's config, and what became of it.
type ImportedServer struct {
	Client    string        `json:"client"`
	File      string        `json:"file"`
	Project   string        `json:"project,omitempty"`
	Name      string        `json:"name"`
	Outcome   ImportOutcome `json:"outcome"`
	Connector string        `json:"connector,omitempty"`
	Keys      []string      `json:"keys,omitempty"` // where its secrets went
	Role      string        `json:"role,omitempty"`
	Moved     bool          `json:"moved"`
	// Reason says why it was left, how it differs, or why it does not move.
	Reason string   `json:"reason,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// ImportReport is what an import did, or in a dry run would do.
type ImportReport struct {
	DryRun  bool             `json:"dryRun"`
	Servers []ImportedServer `json:"servers"`
	Keys    []string         `json:"keys"` // new in the vault
	Roles   []ImportedRole   `json:"roles"`
	Diff    string           `json:"diff,omitempty"` // of the clients' configs, secrets masked
	Errors  []string         `json:"errors,omitempty"`
	Next    []string         `json:"next,omitempty"` // what the user still has to do
}

// ImportedRole is a role that an import gives connectors to.
type ImportedRole struct {
	ID      string   `json:"id"`
	MCP     []string `json:"mcp"`
	Clients []string `json:"clients,omitempty"` // those that a move connects to it
}

// RestoredConfig is a config that `clients undo` put back.
type RestoredConfig struct {
	Client  string   `json:"client"`
	File    string   `json:"file"`
	Servers []string `json:"servers"`
	Notes   []string `json:"notes,omitempty"`
}
