// Package app is the terminal app: it puts the tabs together and runs them over one org.
package app

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/views/clients"
	"patchbay/views/doctor"
	"patchbay/views/nav"
)

// frameRate is the most that Bubble Tea allows. An idle app draws nothing.
const frameRate = 120

// headStart is how long the first frame has the processor and the disk to itself, without the garbage collector too.
const headStart = 50 * time.Millisecond

func newHost(ctx context.Context, o *org.Org) *nav.Host {
	host := nav.NewHost(ctx)
	o.Keys.AskWith((&passphraseAsker{host: host}).ask)
	for _, tab := range tabs(o) {
		host.Add(tab)
	}
	host.AddAction("connect an agent client", func(on *nav.Page) { on.Push(clients.New(o)) })
	host.AddAction("move in: import your agents' servers", func(on *nav.Page) { on.Push(clients.Move(o, "")) })
	host.AddAction("doctor: check the setup", func(on *nav.Page) { on.Push(doctor.New(o)) })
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
	collecting := debug.SetGCPercent(-1)
	defer time.AfterFunc(headStart, func() {
		debug.SetGCPercent(collecting)
		go clients.Offer(o, host)
		follow(ctx, o, host)
	}).Stop()
	_, err := tea.NewProgram(host, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithFPS(frameRate)).Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

// follow refreshes the screen when an editor, a pull or another patchbay changes the org or the vault.
func follow(ctx context.Context, o *org.Org, host *nav.Host) {
	// An org that does not load is reported by the tab that shows it.
	if from, err := o.Load(); err == nil {
		host.Changed() // the screen read the org a moment earlier
		o.Follow(ctx, from, func(*org.Snapshot) { host.Changed() })
	}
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
