package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// LocalWorkspace is the slug and the id of the org's own workspace.
const LocalWorkspace = "local"

// Workspace has operations and issues agent keys: the org, or a Masheev workspace.
type Workspace struct {
	ID   string `json:"id"`
	Slug string `json:"slug"`
	Name string `json:"name"`
	// Membership is what the signed-in person is there, such as owner or member.
	Membership []string `json:"membership,omitempty"`
	Demo       bool     `json:"demo,omitempty"`
	// SignedOut marks a workspace that is known only by a credential that patchbay holds.
	SignedOut bool `json:"signedOut,omitempty"`
	Current   bool `json:"current"`
}

// Local reports whether this is the org's own workspace.
func (w Workspace) Local() bool { return w.ID == LocalWorkspace }

// Standing says in a few words what the person is in a Masheev workspace.
func (w Workspace) Standing() string {
	words := slices.Clone(w.Membership)
	if w.Demo {
		words = append(words, "demo")
	}
	if w.SignedOut {
		words = append(words, "not signed in")
	}
	return strings.Join(words, ", ")
}

// Account is the person who is signed in to Masheev.
type Account struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Email    string `json:"email"`
	Verified bool   `json:"emailVerified"`
}

// The types of an operation. Only a query is a read.
const (
	Query    = "query"
	Mutation = "mutation"
)

// Operation is one thing that an agent can do in a workspace.
type Operation struct {
	ID                      string          `json:"id"`
	Name                    string          `json:"name"` // its tool's name over MCP
	Description             string          `json:"description"`
	Type                    string          `json:"type"`
	InputSchema             json.RawMessage `json:"inputSchema,omitempty"`
	Annotations             json.RawMessage `json:"annotations,omitempty"`
	AvailableBeforeApproval bool            `json:"availableBeforeApproval"`
}

// Read reports whether the operation changes nothing.
func (o Operation) Read() bool { return o.Type == Query }

// Destructive reports whether the operation itself says that it can destroy data.
func (o Operation) Destructive() bool {
	return !o.Read() && gjson.GetBytes(o.Annotations, "destructiveHint").Type == gjson.True
}

// Tool is the operation as a tool that has its id for a name.
func (o Operation) Tool() Tool {
	kind := Reads
	if !o.Read() {
		kind = Annotations{Destructive: gjson.GetBytes(o.Annotations, "destructiveHint").Type != gjson.False}
	}
	return NewTool(o.ID, o.Description, kind, cmp.Or(string(o.InputSchema), `{"type":"object"}`))
}

// OperationOf is a tool as the operation with this id. A tool waits for no approval.
func OperationOf(id string, tool Tool) Operation {
	operation := Operation{
		ID: id, Name: tool.Name, Description: tool.Description, Type: Mutation,
		InputSchema:             tool.InputSchema(),
		Annotations:             json.RawMessage(cmp.Or(gjson.GetBytes(tool.Raw, "annotations").Raw, "{}")),
		AvailableBeforeApproval: true,
	}
	if tool.Read {
		operation.Type = Query
	}
	return operation
}

// Exclusion is an operation that a credential cannot run, and why.
type Exclusion struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// CatalogVersion is the version of the agent API's catalog and guide.
const CatalogVersion = "1"

// Catalog is the answer of GET /api/agents/catalog.
type Catalog struct {
	Version    string      `json:"version"`
	Operations []Operation `json:"operations"`
	Excluded   []Exclusion `json:"excluded"`
}

// Tools returns the operations as tools that have their ids for names.
func (c Catalog) Tools() []Tool {
	tools := make([]Tool, len(c.Operations))
	for i, operation := range c.Operations {
		tools[i] = operation.Tool()
	}
	return tools
}

// Find returns an operation, or says why the catalog does not offer it.
func (c Catalog) Find(id string) (Operation, error) {
	if i := slices.IndexFunc(c.Operations, func(o Operation) bool { return o.ID == id }); i >= 0 {
		return c.Operations[i], nil
	}
	if i := slices.IndexFunc(c.Excluded, func(e Exclusion) bool { return e.covers(id) }); i >= 0 {
		return Operation{}, Errorf(Forbidden, "%s is excluded: %s", id, c.Excluded[i].Reason).WithFix("leave it to a person")
	}
	return Operation{}, Errorf(NotFound, "unknown operation %q", id).
		WithFix("check the id against the list of operations; an allowlist also hides reads")
}

// covers reports whether an exclusion is about an operation: by its id, or as "connector.*".
func (e Exclusion) covers(id string) bool {
	connector, whole := strings.CutSuffix(e.ID, "*")
	return e.ID == id || whole && strings.HasPrefix(id, connector)
}
