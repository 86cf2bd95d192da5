//go:build unix && interop

// Package picture_test takes the README's picture of the app. The script draw runs it.
package picture_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

var out = flag.String("out", "", "write the picture to this file")

const columns, rows = 116, 28

func TestPicture(t *testing.T) {
	h := harness.New(t)
	h.Env["PATCHBAY_THEME"], h.Env["COLORTERM"] = "dark", "truecolor"
	h.OK("mcp", "add", "everything", "--command", h.Use("mcp-server-everything"), "--role", "assistant")
	term := h.Terminal(columns, rows)
	term.WaitFor("▸ ○ everything")
	term.Press("enter")
	term.WaitFor("get-sum")
	call := func(tool, field, keys string) {
		term.Type("/" + tool + "\r")
		term.Press("esc", "enter")
		term.WaitFor(field, "raw JSON")
		term.Type(keys)
		term.Press("ctrl+s")
	}
	call("get-sum", "First number", "19\t23")
	term.WaitFor("42")
	call("get-structured", "location", " ")
	term.WaitFor("temperature")
	call("long-running", "duration", "4\t10")
	running := regexp.MustCompile(`■{7}·`)
	term.WaitUntil("a call half done", running.MatchString)

	picture := svg(term.Raw.String())
	if !strings.Contains(picture, "temperature") {
		t.Errorf("the picture lacks a card of:\n%s", term.Screen())
	}
	if *out != "" {
		if err := os.WriteFile(*out, []byte(picture), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
