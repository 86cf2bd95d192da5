// Package signin is the screen on which a connector signs in with OAuth.
package signin

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/auth"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// Screen runs one connector's sign-in, and closes itself when that has worked.
type Screen struct {
	nav.Page
	org       *org.Org
	connector model.Connector
	options   auth.Options
	done      func(model.SignIn)
	text      ui.Text

	visit    *auth.Visit // set once the person's turn has come
	answered bool        // a pasted address was taken
	notice   error
	failure  error
	// stop ends the running attempt, and stopped closes once its port is free.
	stop    func()
	stopped chan struct{}
}

// New makes the screen. done runs after it has closed with success.
func New(o *org.Org, c model.Connector, done func()) *Screen {
	return With(o, c, auth.Options{}, func(model.SignIn) { done() })
}

// With is New for a sign-in with options, such as chosen scopes.
func With(o *org.Org, c model.Connector, options auth.Options, done func(model.SignIn)) *Screen {
	options.Org = o.Dir
	s := &Screen{org: o, connector: c, options: options, done: done}
	s.Title = "Sign in"
	s.text.Render = s.render
	s.Body = &s.text
	return s
}

// Init implements nav.Screen.
func (s *Screen) Init() { s.start() }

func (s *Screen) start() {
	if s.stop != nil {
		s.stop()
	}
	s.visit, s.answered, s.notice, s.failure = nil, false, nil, nil
	previous, stopped := s.stopped, make(chan struct{})
	s.stopped = stopped
	post := func(do func()) {
		s.Post(func() {
			if s.stopped == stopped {
				do()
			}
		})
	}
	options := s.options
	options.Waiting = func(visit auth.Visit) { post(func() { s.visit = &visit }) }
	options.Notice = func(err error) { post(func() { s.notice = err }) }
	s.stop = nav.Do(s, func(ctx context.Context) (model.SignIn, error) {
		defer close(stopped)
		if previous != nil {
			<-previous
		}
		return s.org.Auth.Login(ctx, s.connector, options)
	}, func(status model.SignIn, err error) {
		if s.failure = err; err != nil {
			return
		}
		s.Pop()
		s.Toast("Signed in to " + s.connector.ID)
		s.done(status)
	})
}

func (s *Screen) waiting() bool { return s.visit != nil && s.failure == nil }

// Keys implements nav.Screen.
func (s *Screen) Keys() []ui.Key {
	own := ui.Bind("i", "own client", s.askClient)
	switch {
	case model.Is(s.failure, model.NeedsClient):
		own.Names = []string{"enter", "i"}
		return []ui.Key{own, ui.Bind("r", "try again", s.start)}
	case s.failure != nil:
		return []ui.Key{ui.Bind("enter r s", "try again", s.start), own}
	}
	const early = "the address is not ready yet"
	return []ui.Key{
		ui.Bind("o", "open", func() { s.Browse(s.visit.URL) }).Unless(!s.waiting(), early),
		ui.Bind("c", "copy", func() { s.Copy("the address", s.visit.URL) }).Unless(!s.waiting(), early),
		ui.Bind("p", "paste answer", s.askAddress).Unless(!s.waiting(), early),
		ui.Bind("r", "start over", s.start).Quiet(),
		own.Quiet(),
	}
}

// Update takes an address pasted straight onto the screen.
func (s *Screen) Update(msg tea.Msg) {
	if paste, ok := msg.(tea.PasteMsg); ok && s.waiting() {
		s.notice = s.visit.Paste(paste.Content)
		s.answered = s.answered || s.notice == nil
		return
	}
	s.text.Update(msg)
}

func (s *Screen) askAddress() {
	paste := s.visit.Paste
	s.Ask(nav.Prompt{
		Title:  "Paste the answer",
		Intro:  "A browser on another machine ends on a page that does not load. Copy that page's whole address.",
		Action: "sign in",
		Fields: []ui.Field{{Label: "Address", Placeholder: "http://127.0.0.1:…/callback?code=…", Required: true, Lines: 3}},
		Work:   func(_ context.Context, values []string) error { return paste(values[0]) },
		Done:   func([]string) { s.answered, s.notice = true, nil },
	})
}

func (s *Screen) render(width int) string {
	id := theme.Strong.Render(plain.Line(s.connector.ID))
	switch {
	case model.Is(s.failure, model.NeedsClient):
		return ui.Sections(ui.Problem(model.Errorf(model.NeedsClient, "%w", s.failure), width),
			ui.Wrap("Register an app on the provider's site, then give patchbay its client id.", width), ui.Hint("enter", "asks for it"))
	case s.failure != nil:
		return ui.Sections(ui.Wrap("Not signed in to "+id, width), ui.Problem(s.failure, width))
	case s.visit == nil:
		return ui.Hang(theme.Spinner()+" ", "Finding out how "+id+" signs in", width)
	case s.answered:
		return ui.Hang(theme.Spinner()+" ", "Finishing the sign-in to "+id, width)
	}
	notice := ""
	if s.notice != nil {
		e := model.AsError(s.notice)
		notice = ui.Hang(theme.Attention("")+" ", plain.Line(e.Message+": "+e.Fix), width)
	}
	return ui.Sections(
		ui.Lines(
			ui.Hang(theme.Spinner()+" ", "Allow "+id+" in your browser, at "+plain.Line(s.visit.Provider), width),
			ui.Facts(width, "  Scopes", plain.Line(strings.Join(s.visit.Scopes, ", "))),
			notice,
		),
		ui.Section("The address", link(s.visit.URL, width)),
		ui.Section("Browser on another machine?", ui.Wrap("It ends on a page that does not load. Paste that page's address here.", width)),
	)
}

// link shows an address whole, each of its lines a hyperlink to all of it.
func link(address string, width int) string {
	address = plain.Line(address)
	lines := strings.Split(ansi.Hardwrap(address, width, false), "\n")
	for i, line := range lines {
		lines[i] = ansi.SetHyperlink(address, "id=sign-in") + theme.Link.Render(line) + ansi.ResetHyperlink()
	}
	return strings.Join(lines, "\n")
}
