package model

import (
	"cmp"
	"slices"
	"strings"
)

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

// State says in a few words what the client gets from patchbay.
func (c AgentClient) State() string {
	var serves []string
	for _, config := range c.Configs {
		if config.Serves != "" && config.Project == "" {
			return config.Serves
		} else if config.Serves != "" {
			serves = append(serves, config.Serves+" in a project")
		}
	}
	switch {
	case len(serves) > 1:
		return "connected in projects"
	case len(serves) == 1:
		return serves[0]
	case slices.ContainsFunc(c.Configs, func(config ClientConfig) bool { return config.Error != "" }):
		return "unreadable"
	case c.Absent():
		return "not installed"
	}
	return "not connected"
}

// Absent reports whether nothing of the client is on this machine.
func (c AgentClient) Absent() bool { return !c.Installed && len(c.Configs) == 0 }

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
	Source    string        `json:"source"` // the client and the place, for people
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

// Summary says what became of the server, or in a dry run what would.
func (s ImportedServer) Summary(dryRun bool) string {
	text := map[ImportOutcome]string{
		ImportAdded: "added as ", ImportMerged: "merged with ", ImportUnchanged: "unchanged as ",
		ImportDiffers: "differs from ", ImportReplaced: "replaced ", ImportLeft: "left where it is",
	}[s.Outcome] + s.Connector
	if dryRun {
		text = strings.NewReplacer("added as ", "to be added as ", "merged with ", "to be merged with ", "replaced ", "to replace ").Replace(text)
	}
	if len(s.Keys) > 0 {
		text += ", with " + strings.Join(s.Keys, ", ") + " in the vault"
	}
	if s.Moved && !dryRun {
		text += ", and moved"
	}
	return text
}

// Remarks lists the reason and the notes, for an import with or without a move.
func (s ImportedServer) Remarks(move bool) []string {
	lead := "no role gets it: "
	switch {
	case s.Reason == "":
		return s.Notes
	case s.Outcome == ImportLeft || s.Outcome == ImportDiffers:
		lead = ""
	case move:
		lead = "it stays in the client: "
	}
	return append([]string{lead + s.Reason}, s.Notes...)
}

// ImportReport is what an import did, or in a dry run would do.
type ImportReport struct {
	DryRun   bool             `json:"dryRun"`
	Servers  []ImportedServer `json:"servers"`
	Keys     []string         `json:"keys"`    // new in the vault
	InClear  int              `json:"inClear"` // the secrets that the clients' configs still hold afterwards
	Roles    []ImportedRole   `json:"roles"`
	Diff     string           `json:"diff,omitempty"`     // of the clients' configs, secrets masked
	Warnings []string         `json:"warnings,omitempty"` // where secrets are still in clear
	Errors   []string         `json:"errors,omitempty"`
	Next     []string         `json:"next,omitempty"` // what the user still has to do
}

// ImportedRole is a role that an import gives connectors to.
type ImportedRole struct {
	ID      string   `json:"id"`
	MCP     []string `json:"mcp"`
	Clients []string `json:"clients,omitempty"` // those that a move connects to it
}

// Summary lists the role's connectors and clients.
func (r ImportedRole) Summary() string {
	text := cmp.Or(strings.Join(r.MCP, ", "), "no connectors")
	if len(r.Clients) > 0 {
		text += " (for " + strings.Join(r.Clients, "; ") + ")"
	}
	return text
}

// RestoredConfig is a config that `clients undo` put back.
type RestoredConfig struct {
	Client  string   `json:"client"`
	File    string   `json:"file"`
	Servers []string `json:"servers"`
	Notes   []string `json:"notes,omitempty"`
}
