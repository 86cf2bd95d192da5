package ui_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
	"patchbay/views/nav/navtest"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func open(t *testing.T, body ui.Widget) *navtest.App { return navtest.Open(t, &nav.Page{Body: body}) }

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("tab_%03d", i)
	}
	return names
}

func newList(items ...string) *ui.List[string] {
	list := &ui.List[string]{
		Noun:   "thing",
		Row:    func(name string) ui.Row { return ui.Row{Title: name, Note: navtest.WideText(), Badge: "ok"} },
		Detail: func(name string, width int) string { return ui.Wrap("about "+name+" "+navtest.WideText(), width) },
	}
	list.SetItems(items)
	return list
}

func wantSelected(t *testing.T, list *ui.List[string], want string) {
	t.Helper()
	if got, _ := list.Selected(); got != want {
		t.Errorf("%q is selected, want %q", got, want)
	}
}

func TestSelectionAndFilterOutlastATinyWindow(t *testing.T) {
	list := newList(numbered(100)...)
	app := open(t, list).Press("/").Type("ab").Press("pgdown", "down", "down")
	before, _ := list.Selected()
	app.CheckSizes().See("/ ab", "▸ "+before, "100 of 100")
	if !app.Resize(0, 0).Press("ctrl+c").Until("the exit", func() bool { return app.Quit }).Quit {
		t.Error("cannot quit")
	}
}

func TestBordersStayInOneColumnBesideWideText(t *testing.T) {
	app := open(t, newList("a", "b"))
	for _, width := range []int{40, 41, 80, 81} {
		app.Resize(width, 20).Press("right")
		for line := range strings.SplitSeq(app.Text(), "\n") {
			if end := strings.LastIndex(line, "│"); end >= 0 && ui.Width(line[:end]) != width-2 {
				t.Errorf("at width %d a border is in column %d: %s", width, ui.Width(line[:end]), line)
			}
		}
		app.See("about a").Press("left")
	}
}

func TestANarrowListShowsOnePane(t *testing.T) {
	app := open(t, newList("first", "second")).Resize(60, 20).Press("j").Gone("about second")
	app.Press("right").See("about second").Gone("first").Press("esc").See("first")
}

func TestFilterLightsMatchesAndSaysWhenNothingDoes(t *testing.T) {
	list := newList("read_graph", "search_nodes")
	app := open(t, list).Press("/").Type("nod").See("1 of 2").Gone("read_graph")
	if !strings.Contains(app.Host.View().Content, theme.Match.Render("nod")) {
		t.Error("the match is not lit")
	}
	app.Type("q").See(`Nothing matches "nodq"`).Press("backspace", "esc").See("read_graph")
	wantSelected(t, list, "search_nodes")
}

func TestTheCursorKeepsItsItemAndSkipsHeadings(t *testing.T) {
	list := &ui.List[string]{Row: func(name string) ui.Row { return ui.Row{Title: name, Group: name[:1]} }}
	list.SetItems([]string{"a1", "b1", "b2"})
	app := open(t, list).Press("down")
	wantSelected(t, list, "b1")
	list.SetItems([]string{"a0", "a1", "b1"})
	wantSelected(t, list, "b1")
	list.SetItems([]string{"a0", "a1"})
	wantSelected(t, list, "a1")
	list.Select("c1")
	list.SetItems([]string{"a0", "a1", "c1"})
	wantSelected(t, list, "c1")
	app.Press("home", "up")
	wantSelected(t, list, "a0")
}

func TestRowsAreOnlyText(t *testing.T) {
	app := open(t, newList("evil\x1b]0;title\x07\nname"))
	if frame := app.Resize(60, 20).See("evil name").Host.View().Content; strings.Contains(frame, "\x1b]") {
		t.Errorf("an escape reached the frame: %q", frame)
	}
}

func TestTheMouseSelectsScrollsAndTicks(t *testing.T) {
	list := &ui.Checklist[string]{List: *newList(numbered(50)...)}
	app := open(t, list).Click("tab_004").Send(tea.MouseWheelMsg{X: 3, Y: 5, Button: tea.MouseWheelDown})
	wantSelected(t, &list.List, "tab_005")
	app.Press("space", "/").Type("04").Press("enter")
	shown := list.Shown()
	app.Press("a", "esc")
	if got := list.Ticked(); len(got) != len(shown)+1 || !slices.Contains(got, "tab_005") {
		t.Errorf("ticked %v with %v shown", got, shown)
	}
}

func TestAPastedKeyStaysMaskedAndDoesNotSubmit(t *testing.T) {
	var got []string
	key := "q" + strings.Repeat("k", 2999)
	app := open(t, ui.NewForm(func(values []string) { got = values }, ui.Field{Label: "Key", Secret: true})).Paste(key + "\r\n")
	if got != nil || strings.Contains(app.CheckSizes().Text(), "kk") {
		t.Fatalf("submitted %d values, and shows:\n%s", len(got), app.Text())
	}
	if app.Press("enter"); !slices.Equal(got, []string{key}) {
		t.Errorf("got %d values", len(got))
	}
}

func TestAPasteKeepsItsLines(t *testing.T) {
	var in ui.Input
	in.Update(tea.PasteMsg{Content: "-----BEGIN-----\r\nabc\r-----END-----\n"})
	if got := in.Value(); got != "-----BEGIN-----\nabc\n-----END-----" {
		t.Errorf("got %q", got)
	}
}

func TestAFormStopsAtTheFieldThatFails(t *testing.T) {
	var got []string
	form := ui.NewForm(func(values []string) { got = values },
		ui.Field{Label: "Name", Required: true},
		ui.Field{Label: "Size", Options: []string{"small", "large"}},
		ui.Field{Label: "Code", Lines: 3, Check: func(code string) error {
			if code != "7" {
				return errors.New("not seven")
			}
			return nil
		}})
	app := open(t, form).Press("ctrl+s").See("this is required").Type(" q1 ").Press("enter", "right", "enter", "enter").See("not seven")
	app.Resize(40, 9).See("Code").Type("7").Press("enter")
	if !slices.Equal(got, []string{"q1", "large", "7"}) {
		t.Errorf("got %q", got)
	}
}

func TestTextFollowsItsEndUntilScrolledUp(t *testing.T) {
	lines := numbered(50)
	app := open(t, &ui.Text{Follow: true, Render: func(int) string { return strings.Join(lines, "\n") }}).See("tab_049").Press("up")
	lines = numbered(60)
	app.See("11 more lines").Gone("tab_059").Press("end").See("tab_059")
}

var awkward = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"a", "word", " ", "-", "表", "\u2699\ufe0f", "e\u0301", "👩‍👩‍👧", "\n"})),
	func(parts []string) string { return strings.Join(parts, "") })

func TestNothingOverflowsItsWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := awkward.Draw(t, "text"), rapid.IntRange(2, 30).Draw(t, "width")
		var in ui.Input
		in.SetValue(text)
		for range rapid.IntRange(0, 20).Draw(t, "back") {
			in.Update(tea.KeyPressMsg{Code: tea.KeyLeft})
		}
		wrapped := ui.Wrap(theme.Info.Render(text), width)
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(ansi.Strip(wrapped)) != squeeze(text) {
			t.Fatalf("wrapping lost text: %q", wrapped)
		}
		for name, drawn := range map[string]string{
			"wrap": wrapped, "box": ui.Box{Title: "表表表"}.Render(text, width, 5), "field": in.View(width, 1, true), "area": in.View(width, 3, true),
			"overlay": ui.Overlay(ui.Fit(text, width, 3), "x", width/2, 0),
		} {
			for line := range strings.SplitSeq(drawn, "\n") {
				if ui.Width(line) > width {
					t.Fatalf("%s: %q is wider than %d", name, line, width)
				}
			}
		}
	})
}

func TestALongLineOfADiffKeepsItsSign(t *testing.T) {
	if got, want := ansi.Strip(ui.Diff(" a\n+123456-789\n", 8)), "  a\n+ 123456\n+…-789"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongPathBreaksAfterASlash(t *testing.T) {
	if got, want := ui.Wrap("~/org/catalog/notes.yaml", 18), "~/org/catalog/\nnotes.yaml"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
