package nav

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"patchbay/theme"
	"patchbay/ui"
)

// exitWait bounds how long quitting waits for cancelled work and for screens to close.
const exitWait = 8 * time.Second

// Tab is a title and the screen at the bottom of its stack.
type Tab struct {
	Title string
	Root  Screen
	About string // what is done there, so that the palette finds the way to actions that need a row
}

type tab struct {
	Tab
	stack []Screen // empty until the tab is first shown
}

// Host is the Bubble Tea model that runs the tabs.
type Host struct {
	ctx    context.Context
	cancel context.CancelFunc
	tabs   []*tab
	active int
	front  Screen // the one that was last refreshed
	stale  bool
	cmds   []tea.Cmd

	width, height int
	knowsEmoji    bool // the terminal measures whole characters, as we do
	toast         string
	toastIsNotice bool // so the next key ends it
	toastUntil    time.Time
	actions       []ui.Key // of no tab
	offer         *Offer
	drawn         drawn
	redrawDue     atomic.Bool

	mu     sync.Mutex
	posted []func()
	wake   chan struct{}

	working sync.RWMutex // read-held by each piece of work
	closing sync.WaitGroup
}

type wakeMsg struct{}

// NewHost makes a host with no tabs yet.
func NewHost(ctx context.Context) *Host {
	ctx, cancel := context.WithCancel(ctx)
	return &Host{ctx: ctx, cancel: cancel, wake: make(chan struct{}, 1)}
}

// Add appends a tab. All are added before the host runs.
func (h *Host) Add(t Tab) { h.tabs = append(h.tabs, &tab{Tab: t}) }

// Post runs do on the app's goroutine, in order. Any goroutine may call it, and it never blocks.
func (h *Host) Post(do func()) {
	h.mu.Lock()
	h.posted = append(h.posted, do)
	h.mu.Unlock()
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// Changed refreshes the screen in front. Any goroutine may call it.
func (h *Host) Changed() { h.Post(func() { h.stale = true }) }

func (h *Host) listen() tea.Msg {
	select {
	case <-h.wake:
		return wakeMsg{}
	case <-h.ctx.Done():
		return nil
	}
}

// Init implements tea.Model.
func (h *Host) Init() tea.Cmd {
	h.cmds = append(h.cmds, h.listen)
	if theme.Current() == theme.Unknown {
		h.cmds = append(h.cmds, tea.RequestBackgroundColor)
	}
	h.show(0)
	return h.settle()
}

// Update implements tea.Model.
func (h *Host) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case wakeMsg:
		h.mu.Lock()
		posted := h.posted
		h.posted = nil
		h.mu.Unlock()
		for _, do := range posted {
			do()
		}
		h.cmds = append(h.cmds, h.listen)
	case tea.WindowSizeMsg:
		h.width, h.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		theme.Tint(msg.Profile == colorprofile.TrueColor)
		theme.Colourless(msg.Profile <= colorprofile.ASCII)
	case tea.BackgroundColorMsg:
		if msg.IsDark() {
			theme.Use(theme.Dark)
		} else {
			theme.Use(theme.Light)
		}
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore {
			h.knowsEmoji = msg.Value.IsSet() || msg.Value == ansi.ModeReset
		}
	case tea.KeyPressMsg:
		h.press(msg)
	case tea.MouseClickMsg:
		h.click(msg)
	default:
		h.deliver(ui.Shift(msg, h.drawn.bodyX, h.drawn.bodyY))
	}
	return h, h.settle()
}

// settle refreshes the screen in front if it is new there or out of date, and hands over the commands that screens asked for.
func (h *Host) settle() tea.Cmd {
	for top := h.top(); top != h.front || h.stale; top = h.top() {
		if h.stale && top.page().Float > 0 {
			h.base().Refresh()
		}
		h.front, h.stale = top, false
		top.Refresh()
	}
	cmds := h.cmds
	h.cmds = nil
	return tea.Batch(cmds...)
}

func (h *Host) top() Screen {
	stack := h.tabs[h.active].stack
	return stack[len(stack)-1]
}

// base is the topmost screen that is not a dialog.
func (h *Host) base() Screen {
	stack := h.tabs[h.active].stack
	for _, screen := range slices.Backward(stack) {
		if screen.page().Float == 0 {
			return screen
		}
	}
	return stack[0]
}

func (h *Host) show(at int) {
	if at != h.active {
		h.toast = ""
		for _, screen := range h.tabs[h.active].stack {
			screen.Hide()
		}
	}
	h.active = at
	if t := h.tabs[at]; len(t.stack) == 0 {
		h.push(t, t.Root)
	}
}

func (h *Host) push(t *tab, screen Screen) {
	p := screen.page()
	p.host, p.tab, p.self, p.busy = h, t, screen, nil
	p.ctx, p.cancel = context.WithCancel(h.ctx)
	t.stack = append(t.stack, screen)
	screen.Init()
}

func (h *Host) popTo(t *tab, size int) {
	for len(t.stack) > size {
		h.remove(t.stack[len(t.stack)-1])
	}
}

// remove closes one screen, wherever in its stack it is.
func (h *Host) remove(screen Screen) {
	p := screen.page()
	if at := slices.Index(p.tab.stack, screen); at >= 0 {
		p.tab.stack = slices.Delete(p.tab.stack, at, at+1)
		p.cancel()
		h.closing.Go(screen.Close)
	}
}

// Shutdown closes every screen and waits for their work to end. Call it after the program has stopped.
func (h *Host) Shutdown() {
	h.cancel()
	for _, t := range h.tabs {
		h.popTo(t, 0)
	}
	done := make(chan struct{})
	go func() {
		h.closing.Wait()
		h.working.Lock()
		defer h.working.Unlock()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(exitWait):
	}
}
