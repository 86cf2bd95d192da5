// Package app is the terminal app: it puts the tabs together and runs them over one org.
package app

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/views/nav"
)

// frameRate is the most that Bubble Tea allows. An idle app draws nothing.
const frameRate = 120

// headStart is how long the first frame has the processor and the disk to itself.
const headStart = 50 * time.Millisecond

var order = []string{"Connectors", "Discover", "Connections", "Roles", "Skills", "Plugins", "Keys", "Activity"}

type tabMaker struct {
	title string
	build func(*org.Org) nav.Screen
}

var (
	makers   []tabMaker
	starters []func(context.Context, *org.Org, *nav.Host)
)

// register adds a tab. Its place comes from order.
func register(title string, build func(*org.Org) nav.Screen) {
	makers = append(makers, tabMaker{title, build})
}

// atStart adds work that runs in the background once the app is up.
func atStart(start func(context.Context, *org.Org, *nav.Host)) { starters = append(starters, start) }

func tabs(o *org.Org) []nav.Tab {
	all := make([]nav.Tab, len(makers))
	for i, maker := range makers {
		all[i] = nav.Tab{Title: maker.title, Root: maker.build(o)}
	}
	slices.SortFunc(all, func(a, b nav.Tab) int { return slices.Index(order, a.Title) - slices.Index(order, b.Title) })
	return all
}

func newHost(ctx context.Context, o *org.Org) *nav.Host {
	host := nav.NewHost(ctx)
	o.Keys.AskWith((&passphraseAsker{host: host}).ask)
	for _, tab := range tabs(o) {
		host.Add(tab)
	}
	return host
}

// Run shows the app until the person quits or ctx ends.
func Run(ctx context.Context, o *org.Org, in io.Reader, out io.Writer) error {
	if err := chooseTheme(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	host := newHost(ctx, o)
	defer host.Shutdown()
	for _, start := range starters {
		defer time.AfterFunc(headStart, func() { start(ctx, o, host) }).Stop()
	}
	_, err := tea.NewProgram(host, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithFPS(frameRate)).Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

// chooseTheme is for terminals that do not say what their background is.
func chooseTheme() error {
	switch name := strings.ToLower(strings.TrimSpace(os.Getenv("PATCHBAY_THEME"))); name {
	case "", "auto":
	case "dark":
		theme.Use(theme.Dark)
	case "light":
		theme.Use(theme.Light)
	default:
		return model.Errorf(model.Usage, "PATCHBAY_THEME is %q", name).WithFix("set it to dark, light or auto")
	}
	return nil
}
