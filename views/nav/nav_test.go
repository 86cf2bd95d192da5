package nav_test

import (
	"context"
	"errors"
	"image/color"
	"strings"
	"sync/atomic"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"patchbay/base/model"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
	"patchbay/views/nav/navtest"
)

type screen struct {
	nav.Page
	keys      []ui.Key
	refreshes int
	closed    atomic.Bool
}

func newScreen(text string, keys ...ui.Key) *screen {
	return &screen{Page: nav.Page{Title: text, Body: &ui.Text{Render: func(int) string { return "body of " + text }}}, keys: keys}
}

func (s *screen) Keys() []ui.Key { return s.keys }
func (s *screen) Refresh()       { s.refreshes++ }
func (s *screen) Close()         { s.closed.Store(true) }

func run(t *testing.T, screens ...*screen) *navtest.App {
	host := nav.NewHost(t.Context())
	for _, s := range screens {
		host.Add(nav.Tab{Title: s.Title, Root: s})
	}
	return navtest.Run(t, host)
}

func TestEachTabKeepsItsStack(t *testing.T) {
	one, inner := newScreen("One"), newScreen("Inner")
	one.keys = []ui.Key{ui.Bind("enter", "open", func() { one.Push(inner) })}
	app := run(t, one, newScreen("Two")).Press("enter").See("One › Inner").Press("2").See("body of Two")
	app.Press("tab").See("body of Inner").Click("Two").See("body of Two").Press("shift+tab", "esc").See("body of One")
	app.Until("Close", inner.closed.Load)
	if one.refreshes != 2 {
		t.Errorf("refreshed %d times", one.refreshes)
	}
}

func TestTheActiveTabShowsInANarrowWindow(t *testing.T) {
	var screens []*screen
	for _, title := range strings.Fields("Connectors Discover Connections Roles Skills Plugins Keys Activity Clients") {
		screens = append(screens, newScreen(title))
	}
	app := run(t, screens...)
	for _, s := range screens {
		for width := 24; width < 130; width++ {
			if bar, _, _ := strings.Cut(app.Resize(width, 20).Text(), "\n"); !strings.Contains(bar, s.Title) || strings.Contains(bar, "…") {
				t.Fatalf("at width %d on %s: %s", width, s.Title, bar)
			}
		}
		app.Press("tab")
	}
}

func TestOneKeyFeedsFooterHelpAndPalette(t *testing.T) {
	var did []string
	do := func(name string) func() { return func() { did = append(did, name) } }
	app := run(t,
		newScreen("One", ui.Bind("a", "add", do("add")), ui.Bind("d", "drop", do("drop")).Unless(true, "nothing to drop")),
		newScreen("Two", ui.Bind("i", "import", do("import")).Global(), ui.Bind("x", "expel", do("expel"))))
	app.Gone("drop").Click("a add").Press("d").See("Nothing to drop").Press("down")
	if strings.Contains(app.Text(), "Nothing to drop") {
		t.Error("a notice outlasts the next key")
	}
	app.Press("?").See("add", "drop", "1-2", "find any action").CheckSizes().Press("esc")
	app.Press("ctrl+p").Gone("Expel").Type("imp").CheckSizes().Press("enter").See("body of Two")
	if got := strings.Join(did, " "); got != "add import" {
		t.Errorf("did %q", got)
	}
}

func TestWithNoColourHintsAreDimOnAnyBackground(t *testing.T) {
	defer theme.Use(theme.Unknown)
	defer theme.Colourless(false)
	app := run(t, newScreen("One", ui.Bind("a", "add", nil)))
	app.Send(tea.ColorProfileMsg{Profile: colorprofile.ASCII}).Send(tea.BackgroundColorMsg{Color: color.Black})
	if frame := app.Host.View().Content; !strings.Contains(frame, "\x1b[2madd") {
		t.Errorf("got %q", frame)
	}
}

func TestAPasteIsNoShortcut(t *testing.T) {
	fired := false
	run(t, newScreen("One", ui.Bind("k d", "drop", func() { fired = true }))).Paste("d").Paste("qkkk\r\n").See("body of One")
	if fired {
		t.Error("a key fired")
	}
}

func TestConfirmStartsOnNo(t *testing.T) {
	done := 0
	one := newScreen("One")
	one.keys = []ui.Key{ui.Bind("d", "drop", func() { one.Confirm("Drop it?", navtest.WideText(), "Drop", func() { done++ }) })}
	app := run(t, one).Press("d").CheckSizes().Press("enter", "d", "esc", "d", "n").Gone("Drop it?")
	if done != 0 {
		t.Fatal("it was done without a yes")
	}
	if app.Press("d", "y", "d", "left", "enter", "d").Click("y Drop"); done != 3 {
		t.Errorf("done %d times", done)
	}
}

func TestEscCancelsWorkAndItsAnswerIsDropped(t *testing.T) {
	var ended atomic.Bool
	one := newScreen("One")
	one.keys = []ui.Key{ui.Bind("s", "start", func() {
		one.Run("Cloning", func(ctx context.Context) error {
			one.Progress("Cloning, 40%")
			<-ctx.Done()
			ended.Store(true)
			return ctx.Err()
		}, nil)
	}), ui.Bind("f", "fail", func() {
		one.Run("Trying", func(context.Context) error { return model.Errorf(model.NoKey, "no luck").WithFix("ask nicely") }, nil)
	})}
	app := run(t, one).Press("s").See("Cloning, 40%", "esc cancel")
	app.Hasty = true
	app.Press("f", "esc").Until("the end", ended.Load)
	app.Press("f").See("no luck", "ask nicely").Press("enter").Gone("That did not work")
}

func TestOnlyTheLatestLoadCounts(t *testing.T) {
	one, release := newScreen("One"), make(chan struct{})
	var got []int
	var posted bool
	one.keys = []ui.Key{ui.Bind("r", "load", func() {
		keep := func(n int, _ error) { got = append(got, n) }
		nav.Load(one, func(context.Context) (int, error) {
			<-release
			defer one.Post(func() { posted = true })
			return 1, nil
		}, keep)
		nav.Load(one, func(context.Context) (int, error) { return 2, nil }, keep)
	})}
	app := run(t, one).Press("r").Until("the second", func() bool { return len(got) == 1 })
	close(release)
	app.Until("the first", func() bool { return posted }).Host.Shutdown()
	if len(got) != 1 || got[0] != 2 {
		t.Errorf("got %v", got)
	}
}

func TestBackgroundWorkCanAsk(t *testing.T) {
	app := run(t, newScreen("One"))
	answers := make(chan string, 1)
	ask := func() {
		values, err := app.Host.Ask(t.Context(), nav.Prompt{Title: "Who?", Fields: []ui.Field{{Label: "Name"}}, Forget: true,
			Work: func(_ context.Context, values []string) error {
				if values[0] != "me" {
					return errors.New("not you")
				}
				return nil
			}})
		if err != nil {
			values = []string{err.Error()}
		}
		answers <- values[0]
	}
	answered := func() bool { return len(answers) > 0 }
	go ask()
	app.See("Who?").Type("you").Press("enter").See("not you").Type("me").Press("enter").Until("an answer", answered)
	if got := <-answers; got != "me" {
		t.Errorf("got %q", got)
	}
	go ask()
	app.See("Who?").Press("esc").Until("a refusal", answered)
	if got := <-answers; got != context.Canceled.Error() {
		t.Errorf("got %q", got)
	}
}

func TestAnOfferStaysUntilTaken(t *testing.T) {
	app := run(t, newScreen("One"), newScreen("Two"))
	app.Host.Offer(nav.Offer{Text: "3 servers found", Help: "move them", Take: func(on *nav.Page) { on.Copy("it", "moved") }})
	app.See("3 servers found").Press("2").See("3 servers found").CheckSizes().Press("ctrl+o").Gone("3 servers found")
	app.Until("the copy", func() bool { return app.Copied == "moved" })
}

// waitThen is a tab whose key s waits for release, and then runs next unless the work has failed.
func waitThen(t *testing.T, release chan error, next func(on *screen)) *navtest.App {
	one := newScreen("One")
	one.keys = []ui.Key{ui.Bind("s", "start", func() {
		one.Run("Saving", func(context.Context) error { return <-release }, func() { next(one) })
	})}
	app := run(t, one, newScreen("Two")).Press("s").See("Saving")
	app.Hasty = true
	return app
}

func TestTextTypedDuringAWaitReachesTheNextForm(t *testing.T) {
	release, submitted := make(chan error, 1), false
	app := waitThen(t, release, func(on *screen) {
		on.Ask(nav.Prompt{Title: "Who?", Fields: []ui.Field{{Label: "Name"}}, Done: func([]string) { submitted = true }})
	})
	app.Type("aq2x").Press("backspace").Paste("-pasted").Press("enter").Type("lost")
	release <- nil
	if app.See("Who?", "aq2-pasted"); submitted || app.Quit || strings.Contains(app.Text(), "lost") {
		t.Errorf("submitted %v, quit %v, on:\n%s", submitted, app.Quit, app.Text())
	}
}

func TestAKeyTypedDuringAWaitAnswersNoQuestion(t *testing.T) {
	for _, keys := range [][]string{{"y"}, {"left", "enter"}} {
		release, dropped := make(chan error, 1), false
		app := waitThen(t, release, func(on *screen) { on.Confirm("Drop it?", "", "Drop", func() { dropped = true }) }).Press(keys...)
		release <- nil
		if app.See("Drop it?").Press("enter").Gone("Drop it?"); dropped {
			t.Errorf("%v answered", keys)
		}
	}
}

func TestAFilterCanBeginBeforeTheItemsCome(t *testing.T) {
	list := &ui.List[string]{Row: func(name string) ui.Row { return ui.Row{Title: name} }}
	one := newScreen("One", ui.Bind("d", "drop", func() { t.Error("a letter of the filter was taken for a key") }))
	one.Body = list
	app := run(t, one).Type("/qd").See("/ qd", "Loading").CheckSizes()
	list.SetItems([]string{"memory", "qdrant"})
	if app.See("1 of 2", "qdrant"); app.Quit {
		t.Error("the app quit")
	}
}
