package model

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Tool is one tool of a source: the fields that we act on, beside the bytes that the server sent.
type Tool struct {
	Name        string
	Title       string
	Description string
	Read        bool // readOnlyHint is true; every other tool is a write
	Destructive bool // a write that does not rule out destroying data
	// Raw is the definition as its server sent it. A wrapper that renames a tool changes Name only.
	Raw json.RawMessage
}

// ParseTool reads a tool definition and keeps raw.
func ParseTool(raw []byte) Tool {
	tool := Tool{Raw: raw}
	var annotations gjson.Result
	gjson.ParseBytes(raw).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "name":
			tool.Name = value.Str
		case "title":
			tool.Title = value.Str
		case "description":
			tool.Description = value.Str
		case "annotations":
			annotations = value
		}
		return true
	})
	tool.Title = cmp.Or(tool.Title, annotations.Get("title").Str)
	tool.Read = annotations.Get("readOnlyHint").Type == gjson.True
	tool.Destructive = !tool.Read && annotations.Get("destructiveHint").Type != gjson.False
	return tool
}

// Annotations are a tool's claims about what it does.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
}

// The three kinds of tool that patchbay's own sources offer.
var (
	Reads    = Annotations{ReadOnly: true}
	Writes   = Annotations{}
	Destroys = Annotations{Destructive: true}
)

// NewTool defines a tool of our own. It panics on a schema that is not JSON.
func NewTool(name, description string, kind Annotations, inputSchema string) Tool {
	return ParseTool(JSON(struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"inputSchema"`
		Annotations Annotations     `json:"annotations"`
	}{name, description, json.RawMessage(inputSchema), kind}))
}

// InputSchema is the JSON Schema of the tool's arguments.
func (t Tool) InputSchema() json.RawMessage {
	return json.RawMessage(cmp.Or(gjson.GetBytes(t.Raw, "inputSchema").Raw, `{"type":"object"}`))
}

// Tokens estimates what the definition costs a model.
func (t Tool) Tokens() int { return EstimateTokens(len(t.Raw)) }

// EstimateTokens turns a size in bytes into tokens, at four bytes each.
func EstimateTokens(size int) int { return (size + 3) / 4 }

// ToolNames lists the names of the tools that keep accepts.
func ToolNames(tools []Tool, keep func(Tool) bool) []string {
	var names []string
	for _, tool := range tools {
		if keep(tool) {
			names = append(names, tool.Name)
		}
	}
	return names
}
