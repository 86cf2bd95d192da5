// Package connections tests the connections and workspace commands, and their tab, through the built binary.
package connections

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/e2e/harness"
)

var genericTools = words("get_agent_guide list_operations get_operation_schema execute_operation")

func words(text string) []string { return strings.Fields(text) }

func holds(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func failed(t *testing.T, result harness.Result, wants ...string) string {
	t.Helper()
	if result.Code == 0 {
		t.Fatalf("it did not fail: %+v", result)
	}
	holds(t, result.Stderr, wants...)
	return result.Stderr
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
}

// connect puts the official Go client on patchbay's stdio.
func connect(t *testing.T, h *harness.Home, args ...string) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: h.Command(args...)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func toolNames(t *testing.T, session *mcp.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return names
}

// call returns what the model would read: the result's text, or the error.
func call(t *testing.T, session *mcp.ClientSession, tool, arguments string) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func openTab(t *testing.T, h *harness.Home) *harness.Terminal {
	t.Helper()
	term := h.Terminal(80, 24)
	term.WaitFor("Connectors")
	term.Press("3")
	term.WaitFor("No connections in local")
	return term
}

// name takes the wizard through its first two steps, once the first shows the text place.
func name(term *harness.Terminal, place, name string) {
	term.Press("a")
	term.WaitFor(place)
	term.Press("enter")
	term.WaitFor("Expires after", "(•) 7 days")
	term.Type(name + "\r\r")
	term.WaitFor("(•) Read only")
}
