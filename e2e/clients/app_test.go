package clients

import (
	"strings"
	"testing"
)

func TestMoveInFromTheOfferAndUndoInTheApp(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(cursorFile, withToken("service", "canary-41"))
	before := u.Read(cursorFile)
	app := u.Terminal(140, 40)
	app.WaitFor("1 secret in clear", "ctrl+o")
	app.Press("ctrl+o")
	app.WaitFor("Move 1 server", "[patchbay:SERVICE_TOKEN]", `+ "patchbay"`)
	same(t, u.Read(cursorFile), before)
	app.Press("enter")
	app.WaitFor("Moved 1 server")
	u.nowhere("canary-41")

	app.Press("enter", "3")
	app.WaitFor("Agent clients")
	app.Press("g")
	app.WaitFor("role cursor", "undo move")
	app.Press("u")
	app.WaitFor("Undo the last move?")
	app.Press("y")
	app.WaitFor("1 secret in clear")
	same(t, u.Read(cursorFile), before)
	if strings.Contains(app.Raw.String(), "canary") {
		t.Error("the secret was on the screen")
	}
}

func TestConnectAndDisconnectInTheApp(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(cursorFile, named("a"))
	before := u.Read(cursorFile)
	app := u.Terminal(80, 24)
	app.WaitFor("have 1 server")
	app.Press("ctrl+x")
	app.WaitFor("move in later")
	contains(t, u.Read(u.State+"/clients.json"), `"offered":true`)

	app.Press("3")
	app.WaitFor("Agent clients")
	app.Press("g")
	app.WaitFor("Not installed")
	app.Press("/")
	app.Type("cursor")
	app.Press("enter")
	app.WaitFor("enter connect")
	app.Press("enter")
	app.WaitFor("A role for Cursor")
	app.Press("enter")
	app.WaitFor("Connect Cursor?")
	app.Press("y")
	app.WaitFor("Cursor is connected", "role assistant")
	u.gives(cursorFile, "mcpServers", "notes")
	app.Press("enter")
	app.WaitGone("Cursor is connected")
	app.Press("d")
	app.WaitFor("Disconnect Cursor?")
	app.Press("y")
	app.WaitFor("Disconnected Cursor")
	same(t, u.Read(cursorFile), before)
}
