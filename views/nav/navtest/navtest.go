// Package navtest drives a screen by keys, as the app would run it.
package navtest

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"patchbay/ui"
	"patchbay/views/nav"
)

const patience = 30 * time.Second

// WideText is hard to measure: a wide letter, an emoji of two code points and a combining accent, forty times.
func WideText() string { return strings.Repeat("表\u2699\ufe0fe\u0301", 40) }

// App is a running host. Its methods are for the test's goroutine, on which the screens run too.
type App struct {
	Host *nav.Host
	// Copied is what was last put on the clipboard.
	Copied string
	// Quit reports that the app asked to exit.
	Quit bool
	// Hasty has keys typed even while the screen waits for work. Otherwise all but esc wait with it.
	Hasty bool

	t             testing.TB
	messages      chan tea.Msg
	width, height int
}

// Open runs a screen as the only tab, at 80x24.
func Open(t testing.TB, screen nav.Screen) *App {
	host := nav.NewHost(t.Context())
	host.Add(nav.Tab{Title: "Test", Root: screen})
	return Run(t, host)
}

// Push runs a screen above a tab that shows "(closed)", so that it can pop itself.
func Push(t testing.TB, screen nav.Screen) *App {
	root := &nav.Page{Body: &ui.Text{Render: func(int) string { return "(closed)" }}}
	app := Open(t, root)
	root.Push(screen)
	return app.Resize(app.width, app.height)
}

// Run runs a host that has its tabs, at 80x24.
func Run(t testing.TB, host *nav.Host) *App {
	app := &App{Host: host, t: t, messages: make(chan tea.Msg)}
	t.Cleanup(host.Shutdown)
	app.start(host.Init())
	return app.Send(tea.ModeReportMsg{Mode: ansi.ModeUnicodeCore, Value: ansi.ModeSet}).Resize(80, 24)
}

func (a *App) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		select {
		case a.messages <- cmd():
		case <-a.t.Context().Done():
		}
	}()
}

// Send delivers a message and draws a frame.
func (a *App) Send(msg tea.Msg) *App {
	switch msg := msg.(type) {
	case nil:
	case tea.BatchMsg:
		for _, cmd := range msg {
			a.start(cmd)
		}
	case tea.QuitMsg:
		a.Quit = true
	default:
		// Bubble Tea does not export this message's type.
		if fmt.Sprintf("%T", msg) == fmt.Sprintf("%T", tea.SetClipboard("")()) {
			a.Copied = fmt.Sprint(msg)
		}
		_, cmd := a.Host.Update(msg)
		a.start(cmd)
		a.Host.View()
	}
	return a
}

// Resize changes the window.
func (a *App) Resize(width, height int) *App {
	a.width, a.height = width, height
	return a.Send(tea.WindowSizeMsg{Width: width, Height: height})
}

// Press presses keys by name, such as "a", "enter" and "ctrl+p".
func (a *App) Press(names ...string) *App {
	a.t.Helper()
	codes := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "space": tea.KeySpace, "backspace": tea.KeyBackspace,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "delete": tea.KeyDelete,
		"home": tea.KeyHome, "end": tea.KeyEnd, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "f1": tea.KeyF1,
	}
	for _, name := range names {
		var press tea.KeyPressMsg
		for prefix, mod := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "shift+": tea.ModShift, "alt+": tea.ModAlt} {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				name, press.Mod = rest, mod
			}
		}
		if press.Code = codes[name]; press.Code == 0 {
			if !ui.IsText(name) {
				a.t.Fatalf("no key is named %q", name)
			}
			press.Code, _ = utf8.DecodeRuneInString(name)
		}
		if press.Mod == 0 && ui.IsText(name) {
			press.Text = string(press.Code)
		}
		if name != "esc" {
			a.awaitKeys()
		}
		a.Send(press)
	}
	return a
}

// awaitKeys lets a wait end. What its work changed may show earlier, through a refresh that was under way.
func (a *App) awaitKeys() *App {
	a.t.Helper()
	return a.Until("the screen to take keys", func() bool { return a.Hasty || !a.Host.Waiting() })
}

// Type presses the keys of a text.
func (a *App) Type(text string) *App {
	for _, letter := range text {
		a.awaitKeys().Send(tea.KeyPressMsg{Code: letter, Text: string(letter)})
	}
	return a
}

// Paste pastes a text.
func (a *App) Paste(text string) *App { return a.awaitKeys().Send(tea.PasteMsg{Content: text}) }

// Click waits for a text and clicks where it first shows.
func (a *App) Click(text string) *App {
	a.t.Helper()
	before, _, _ := strings.Cut(a.See(text).awaitKeys().Text(), text)
	x, y := ui.Width(before[strings.LastIndex(before, "\n")+1:]), strings.Count(before, "\n")
	return a.Send(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
}

// Text is the frame without its styles.
func (a *App) Text() string { return ansi.Strip(a.Host.View().Content) }

// Until lets background work report until a condition holds.
func (a *App) Until(what string, holds func() bool) *App {
	a.t.Helper()
	deadline := time.Now().Add(patience)
	for !holds() {
		select {
		case msg := <-a.messages:
			a.Send(msg)
		case <-time.After(20 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			a.t.Fatalf("gave up waiting for %s on:\n%s", what, a.Text())
		}
	}
	return a
}

// See waits until each text has shown, in turn.
func (a *App) See(texts ...string) *App {
	a.t.Helper()
	for _, text := range texts {
		a.Until(fmt.Sprintf("%q", text), func() bool { return strings.Contains(a.Text(), text) })
	}
	return a
}

// Gone waits until a text does not show.
func (a *App) Gone(text string) *App {
	a.t.Helper()
	return a.Until(fmt.Sprintf("%q to go", text), func() bool { return !strings.Contains(a.Text(), text) })
}

// CheckSizes draws what is on screen at many sizes, down to none. It fails if the frame overflows,
// if a box is cut off, or if a cut splits a character of WideText. The size is put back afterwards.
func (a *App) CheckSizes() *App {
	a.t.Helper()
	width, height := a.width, a.height
	for _, size := range [][2]int{{140, 40}, {80, 24}, {60, 20}, {41, 20}, {40, 20}, {24, 8}, {20, 5}, {1, 1}, {0, 0}} {
		text := a.Resize(size[0], size[1]).Text()
		fail := func(problem string) { a.t.Errorf("at %dx%d %s:\n%s", size[0], size[1], problem, text) }
		if ui.Height(text) > size[1] {
			fail("the frame is too tall")
		}
		if strings.Count(text, "\u2699") != strings.Count(text, "\u2699\ufe0f") || strings.Count(text, "\u0301") != strings.Count(text, "e\u0301") {
			fail("a character is split")
		}
		for line := range strings.SplitSeq(text, "\n") {
			if ui.Width(line) > size[0] {
				fail("a line is too wide")
			}
			if size[0] >= 40 && strings.Count(line, "╭") > strings.Count(line, "╮") && strings.HasSuffix(strings.TrimSpace(line), "…") {
				fail("a box is cut off")
			}
		}
	}
	return a.Resize(width, height)
}
