// Package nav runs screens: tabs, a stack of screens on each, dialogs, keys and work in the background.
package nav

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/ui"
)

// Screen is a pointer to a struct that embeds Page, which gives every method a default.
// All but Close run on the app's goroutine and must not block.
type Screen interface {
	ui.Widget
	// Init runs once, when the screen first comes up. A constructor does no I/O and calls nothing on Page.
	Init()
	// Refresh runs after Init, whenever the screen comes back to the front, and when the org or the vault changes under it.
	Refresh()
	// Hide runs when another tab is chosen.
	Hide()
	// Close runs in the background when the screen is gone. The app waits for it before it exits.
	Close()
	// Header and Status are drawn above and below View.
	Header(width int) string
	Status(width int) string

	page() *Page
}

// Page is a screen's place in the app.
type Page struct {
	// Title names the screen in the trail under the tabs, or in a dialog's frame.
	Title string
	// Body gets View, Update and Typing unless the screen has its own. Its keys join the screen's.
	Body ui.Widget
	// Float makes the screen a dialog of at most this width. It is as tall as what View returns.
	Float int

	host   *Host
	tab    *tab
	self   Screen
	ctx    context.Context
	cancel context.CancelFunc
	busy   *busy
	loads  int
}

func (p *Page) page() *Page { return p }

// PageOf is the Page that a screen embeds.
func PageOf(screen Screen) *Page { return screen.page() }

// Init implements Screen.
func (p *Page) Init() {}

// Refresh implements Screen.
func (p *Page) Refresh() {}

// Hide implements Screen.
func (p *Page) Hide() {}

// Close implements Screen.
func (p *Page) Close() {}

// Header implements Screen.
func (p *Page) Header(int) string { return "" }

// Status implements Screen.
func (p *Page) Status(int) string { return "" }

// Keys implements Screen.
func (p *Page) Keys() []ui.Key { return nil }

// View implements Screen.
func (p *Page) View(width, height int) string {
	if p.Body == nil {
		return ""
	}
	return p.Body.View(width, height)
}

// Update implements Screen.
func (p *Page) Update(msg tea.Msg) {
	if p.Body != nil {
		p.Body.Update(msg)
	}
}

// Typing implements Screen.
func (p *Page) Typing() bool { return p.Body != nil && p.Body.Typing() }

// Context ends when the screen is gone.
func (p *Page) Context() context.Context { return p.ctx }

// Push opens a screen on top of this one's tab.
func (p *Page) Push(screen Screen) { p.host.push(p.tab, screen) }

// Pop closes this screen and all above it. The screen may still push, toast and fail afterwards.
func (p *Page) Pop() {
	if at := slices.Index(p.tab.stack, p.self); at > 0 {
		p.host.popTo(p.tab, at)
	}
}

// PopAbove closes the screens above this one.
func (p *Page) PopAbove() {
	if at := slices.Index(p.tab.stack, p.self); at >= 0 {
		p.host.popTo(p.tab, at+1)
	}
}

// Replace closes this screen and opens another in its place.
func (p *Page) Replace(screen Screen) {
	p.Pop()
	p.Push(screen)
}

// GoTo shows the tab with this title, and the row with this id if the tab's Body is a list.
func (p *Page) GoTo(title, id string) {
	if at := slices.IndexFunc(p.host.tabs, func(t *tab) bool { return t.Title == title }); at >= 0 {
		p.host.show(at)
		t := p.host.tabs[at]
		if list, ok := t.Root.page().Body.(interface{ Select(id string) }); ok && id != "" {
			p.host.popTo(t, 1)
			list.Select(id)
		}
	}
}

// Cmd hands Bubble Tea a command. A message that it returns goes to the screen in front.
func (p *Page) Cmd(cmd tea.Cmd) { p.host.cmds = append(p.host.cmds, cmd) }

// Changed refreshes the screen in front, even after this one is gone. Any goroutine may call it.
func (p *Page) Changed() { p.host.Changed() }

// Post runs do on the app's goroutine, in order, unless the screen is gone by then.
// Any goroutine may call it, and it never blocks.
func (p *Page) Post(do func()) {
	p.host.Post(func() {
		if p.ctx.Err() == nil {
			do()
		}
	})
}
