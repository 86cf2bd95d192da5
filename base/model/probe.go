package model

import "time"

// TestReport is what came of starting a connector, listing its tools and stopping it.
type TestReport struct {
	Connector Connector
	Err       error
	Info      ServerInfo
	Tools     []Tool // every tool, allowed or not
	Warnings  []string
	Took      time.Duration
}

// TestedTool is a tool in the JSON of a test.
type TestedTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Read        bool   `json:"read"`
	Allowed     bool   `json:"allowed"`
}

// TestAnswer is the JSON of a test. The management API's has no id.
type TestAnswer struct {
	ID       string       `json:"id,omitempty"`
	OK       bool         `json:"ok"`
	Tools    []TestedTool `json:"tools,omitzero"`
	Error    string       `json:"error,omitempty"`
	Code     Code         `json:"code,omitempty"`
	Stderr   string       `json:"stderr,omitempty"`
	Fix      string       `json:"fix,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
}

// Answer gives the report as JSON, with every tool or only those within the connector's tools list.
func (r TestReport) Answer(everyTool bool) TestAnswer {
	if r.Err != nil {
		e := AsError(r.Err)
		return TestAnswer{Error: e.Message, Code: e.Code, Stderr: e.Stderr, Fix: e.Fix, Warnings: r.Warnings}
	}
	answer := TestAnswer{OK: true, Tools: []TestedTool{}, Warnings: r.Warnings}
	allowed := r.Connector.Server.Tools.Matcher()
	for _, tool := range r.Tools {
		if everyTool || allowed(tool.Name) {
			answer.Tools = append(answer.Tools, TestedTool{tool.Name, tool.Description, tool.Read, allowed(tool.Name)})
		}
	}
	return answer
}
