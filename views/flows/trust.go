package flows

import (
	"context"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// trustScreen shows the outside changes that wait. It reads them once, so that y approves only what was on screen.
type trustScreen struct {
	nav.Page
	org     *org.Org
	done    func()
	changes []model.Change
	text    ui.Text
	drawn   bool // the changes have been on screen
}

// Trust is the screen on which changes to an org under git are approved. Done, which may be nil, runs once they are.
func Trust(o *org.Org, done func()) nav.Screen {
	s := &trustScreen{org: o, done: done}
	s.Title, s.Body = "Changes that wait for trust", &s.text
	s.text.Render, s.text.Static = s.render, true
	return s
}

func (s *trustScreen) Init() {
	nav.Load(s, func(context.Context) (*org.Snapshot, error) { return s.org.Load() }, func(snapshot *org.Snapshot, err error) {
		switch {
		case err != nil:
			s.Pop()
			s.Fail(err)
		case len(snapshot.Waiting) == 0:
			s.Pop()
			s.Toast("Nothing waits for trust")
		default:
			s.changes = snapshot.Waiting
			s.text.Reset()
		}
	})
}

func (s *trustScreen) render(width int) string {
	s.drawn = s.changes != nil
	blocks := []string{ui.Wrap(theme.Muted.Render("This org is under git, and these changes came from outside patchbay. "+
		"A connector is a command that gets your keys, so the last approved version runs until you trust them."), width)}
	for _, change := range s.changes {
		state := "changed"
		if change.New {
			state = "new"
		}
		diff := ui.Diff(change.Diff, width-4)
		box := ui.Box{Title: ui.Dotted(theme.Strong.Render(plain.Line(change.ID)), change.Kind, theme.Warn.Render(state))}
		blocks = append(blocks, box.Render(diff, width, ui.Height(diff)+2))
	}
	return ui.Sections(blocks...)
}

func (s *trustScreen) Keys() []ui.Key {
	changes := plain.Count(len(s.changes), "change")
	if !s.drawn || s.text.More() != "" {
		return []ui.Key{
			ui.Bind("space enter", "read on", s.text.Page),
			ui.Bind("y", "trust "+changes, nil).Unless(true, "read to the end first"),
		}
	}
	return []ui.Key{ui.Bind("y", "trust "+changes, func() {
		s.Run("Saving", func(ctx context.Context) error { return s.org.Trust(ctx, s.changes) }, func() {
			s.Pop()
			s.Toast("Trusted " + changes)
			if s.done != nil {
				s.done()
			}
		})
	}).As("trust what is shown")}
}

// TrustBanner is a tab's header while changes wait.
func TrustBanner(waiting int) string {
	if waiting == 0 {
		return ""
	}
	return theme.Attention("Waiting for trust: "+plain.Count(waiting, "change")) + "   " + ui.Hint("v", "review")
}

// TrustKey opens the changes that wait.
func TrustKey(from nav.Screen, o *org.Org, waiting int) ui.Key {
	return ui.Bind("v", "review changes", func() { nav.PageOf(from).Push(Trust(o, nil)) }).Quiet().Unless(waiting == 0, "nothing waits for trust")
}
