package harness

import (
	"slices"
	"strings"
	"testing"
)

func TestHomeInheritsNothingButPath(t *testing.T) {
	t.Setenv("GH_TOKEN", "ambient")
	h := New(t)
	env := Start(t, h.Program("env")).Wait().Stdout
	if strings.Contains(env, "ambient") || !strings.Contains(env, "HOME="+h.User+"\n") {
		t.Errorf("environment:\n%s", env)
	}
}

func TestBrowserOnlyRecordsTheAddress(t *testing.T) {
	h := New(t)
	Start(t, h.Program("sh", "-c", "xdg-open 'http://127.0.0.1/a?b=c&d'")).Wait()
	if got := h.Opened(); !slices.Equal(got, []string{"http://127.0.0.1/a?b=c&d"}) {
		t.Errorf("opened %q", got)
	}
}

func TestTerminalCarriesKeysSizeAndStatus(t *testing.T) {
	term := StartTerminal(t, New(t).Program("sh", "-c", `echo ready; read word; echo "got $word at $(stty size)"; exit 3`), 40, 10)
	term.WaitFor("ready")
	term.Resize(50, 12)
	term.Type("hellx")
	term.Press("backspace", "o", "enter")
	if result := term.Wait(); result.Code != 3 || !strings.Contains(result.Stdout, "got hello at 12 50") {
		t.Errorf("%+v", result)
	}
}
