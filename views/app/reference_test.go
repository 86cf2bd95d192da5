package app

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"patchbay/e2e/viewtest"
	"patchbay/ui"
	"patchbay/views/nav/navtest"
)

var update = flag.Bool("update", false, "rewrite the key reference in docs/app.md")

func table(title string, keys []ui.Key) string {
	var rows []string
	for _, key := range keys {
		names := make([]string, len(key.Names))
		for i, name := range key.Names {
			names[i] = "`" + ui.KeyLabel(name) + "`"
		}
		if row := fmt.Sprintf("| %s | %s |\n", strings.Join(names, " "), key.Name()); len(names) > 0 && !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
	}
	return "\n### " + title + "\n\n| Key | Action |\n|---|---|\n" + strings.Join(rows, "")
}

func reference(t *testing.T) string {
	o := viewtest.Org(t)
	viewtest.Add(t, o, "shelf", viewtest.Server(t, nil), "")
	app := navtest.Run(t, newHost(t.Context(), o)).See("About shelf")
	front := func(title string) string {
		keys, _ := app.Host.Reference()
		return table(title, slices.DeleteFunc(keys, func(key ui.Key) bool { return key.IsMotion }))
	}
	app.Press("w").See("wipe")
	_, everywhere := app.Host.Reference()
	inside := front("In the tool checklist")
	app.Press("esc", "enter").See("4 tools", "enter call").Press("enter").See("✓ find")
	inside += front("In the test viewer")
	app.Press("right")
	inside += front("On the test viewer's cards")

	list := &ui.Checklist[string]{List: ui.List[string]{Detail: func(string, int) string { return "" }}}
	text := table("Everywhere", everywhere) + table("In a list", list.List.Keys()) +
		table("In a checklist", list.Keys()[:2]) + table("In a form", ui.NewForm(nil, ui.Field{Lines: 2}, ui.Field{}).Keys())
	// The tabs are not shown, since some would then reach for the network.
	for i, tab := range tabs(o) {
		text += table(strconv.Itoa(i+1)+" "+tab.Title, tab.Root.Keys())
	}
	return text + inside
}

func TestTheManualsKeyReferenceIsCurrent(t *testing.T) {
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
