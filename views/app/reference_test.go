package app

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"patchbay/core/org"
	"patchbay/e2e/oauthtest"
	"patchbay/e2e/viewtest"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav/navtest"
)

var update = flag.Bool("update", false, "rewrite the key reference in docs/app.md")

// screens are those with keys of their own, in the order of a walk through the app. A way is
// keys to press, texts to wait for after a "?", texts to type after a "=", and "idle" to wait until nothing spins.
var screens = []struct{ title, way string }{
	{"**Connectors**", "?About shelf"},
	{"The tool checklist", "w|?wipe"},
	{"A connector's roles", "esc|g|?[x] assistant"},
	{"The test viewer", "esc|enter|?enter call|enter|?✓ find"},
	{"Its cards", "right"},
	{"An open card", "o"},
	{"A tool's raw JSON", "esc|esc|e"},
	{"The log", "esc|v"},
	{"The wire", "v"},
	{"Changes that wait for trust", "esc|esc|?1 change|v|?y trust"},
	{"Signing in", "esc|=/docs|enter|t|?needs sign-in|s|?in your browser"},
	{"**Discover**", "2|?verified"},
	{"Adding: a key", "=/firecrawl|enter|enter|?paste it here"},
	{"Adding: a test that failed", "esc|esc|=/memory|enter|enter|?finish later"},
	{"**Connections**", "3|?No connections"},
	{"A new connection's permissions", "a|?assistant|enter|?Expires after|b|ctrl+s|?Read only"},
	{"Its selected operations", "space|?shelf.save"},
	{"Its review", "space|enter|?consent"},
	{"Its key", "space|enter|?Issued b"},
	{"Its configuration", "c|enter|?● Connect"},
	{"**Roles**", "esc|4|?1 role"},
	{"A task that has ended", "r|=Hello|ctrl+s|?run again"},
	{"Agent clients", "esc|g|?Claude Code"},
	{"**Skills**", "5|?No skills"},
	{"A source's skills", "a|end|up|enter|?higgsfield-app"},
	{"**Plugins**: Higgsfield", "6|?Higgsfield|idle"},
	{"GitHub", "down"},
	{"Telegram", "down"},
	{"TypeSafe", "down"},
	{"**Keys**", "7|?Not set"},
	{"**Activity**", "8|idle"},
	{"Doctor", "ctrl+p|=doctor|enter|?Doctor|idle"},
}

func describe(key ui.Key) string {
	var text string
	for _, name := range key.Names {
		text += "`" + ui.KeyLabel(name) + "` "
	}
	return text + key.Name()
}

func row(title string, keys []ui.Key) string {
	var cells []string
	for _, key := range keys {
		if len(key.Names) > 0 && !slices.Contains(cells, describe(key)) {
			cells = append(cells, describe(key))
		}
	}
	return "| " + title + " | " + strings.Join(cells, " · ") + " |\n"
}

// offline is an org whose user has no programs, keys or agent clients, and whose plugins reach a server that refuses.
func offline(t *testing.T) *org.Org {
	refusing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(refusing.Close)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if name != "" && !slices.Contains([]string{"TMPDIR", "TMP", "TEMP", "SYSTEMROOT"}, strings.ToUpper(name)) {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", t.TempDir())
	t.Setenv("PATCHBAY_HIGGSFIELD_MCP_URL", refusing.URL)
	return viewtest.Org(t)
}

func reference(t *testing.T) string {
	o := offline(t)
	viewtest.Add(t, o, "shelf", viewtest.Server(t, nil), "", "assistant")
	provider := oauthtest.Start(oauthtest.Config{})
	t.Cleanup(provider.Close)
	viewtest.Add(t, o, "docs", provider.URL, "")
	viewtest.Write(t, o, ".git/HEAD", "ref: refs/heads/main\n")
	viewtest.Must(t, o.Trust(t.Context(), viewtest.Load(t, o).Waiting))
	viewtest.Write(t, o, "catalog/pulled.yaml", "id: pulled\ntype: mcp\ndescription: From a pull\nserver: {transport: stdio, command: absent}\n")
	app := navtest.Run(t, newHost(t.Context(), o)).Resize(140, 40)

	list := &ui.Checklist[string]{List: ui.List[string]{Detail: func(string, int) string { return "" }}}
	form := ui.NewForm(nil, ui.Field{Lines: 2}, ui.Field{}).Keys()
	_, everywhere := app.Host.Reference()
	everywhere = append([]ui.Key{ui.Bind("esc", "back", nil)}, everywhere...)
	text := "\n| Where | Keys |\n|---|---|\n" + row("Everywhere", everywhere) + row("A list", list.List.Keys()) +
		row("A checklist", list.Keys()[:2]) + row("A form", form)
	common := slices.Concat(everywhere, list.Keys(), form)
	for _, screen := range screens {
		for step := range strings.SplitSeq(screen.way, "|") {
			if shown, waits := strings.CutPrefix(step, "?"); waits {
				app.See(shown)
			} else if typed, types := strings.CutPrefix(step, "="); types {
				app.Type(typed)
			} else if step == "idle" {
				app.Until("the work to end", func() bool { return !theme.Spins(app.Text()) })
			} else {
				app.Press(step)
			}
		}
		keys, _ := app.Host.Reference()
		text += row(screen.title, slices.DeleteFunc(keys, func(key ui.Key) bool {
			return key.IsMotion || slices.ContainsFunc(common, func(other ui.Key) bool { return describe(other) == describe(key) })
		}))
	}
	return text
}

func TestTheManualsKeyReferenceIsCurrent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the sign-in screen would open a browser, which an empty PATH does not prevent here")
	}
	const path, marker = "../../docs/app.md", "writes this page. -->\n"
	page, err := os.ReadFile(path)
	viewtest.Must(t, err)
	prose, listed, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), marker)
	current := reference(t)
	if *update {
		viewtest.Must(t, os.WriteFile(path, []byte(prose+marker+current), 0o644))
	} else if diff := cmp.Diff(listed, current); diff != "" {
		t.Errorf("docs/app.md is out of date: run go test ./views/app -update\n%s", diff)
	}
}

func TestNoTabTakesAKeyOfTheApp(t *testing.T) {
	all := tabs(viewtest.Org(t))
	if len(all) != 8 {
		t.Errorf("there are %d tabs", len(all))
	}
	for _, tab := range all {
		for _, key := range tab.Root.Keys() {
			for _, name := range key.Names {
				if slices.Contains(strings.Fields("1 2 3 4 5 6 7 8 q ? tab shift+tab ctrl+p ctrl+c"), name) {
					t.Errorf("%s takes %s to %s", tab.Title, name, key.Name())
				}
			}
		}
	}
}
