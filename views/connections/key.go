package connections

import (
	"context"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// keyStep is the only screen that has the key, and it has it only until the person leaves.
type keyStep struct {
	step
	tab                 *Tab
	issued              connection.Issued
	shown, seen, copied bool
}

func newKeyStep(t *Tab, issued *connection.Issued) *keyStep {
	return &keyStep{step: newStep(stepKey), tab: t, issued: *issued}
}

// Hide implements nav.Screen.
func (s *keyStep) Hide() {
	s.issued.Key, s.shown = "", false
	// The host is walking the stack just now.
	s.Post(func() {
		s.next()
		s.Notice("The key of " + s.issued.Connection.Name + " was dropped from the screen")
	})
}

func (s *keyStep) Keys() []ui.Key {
	show := "show"
	if s.shown {
		show = "hide"
	}
	return []ui.Key{
		ui.Bind("c", "copy", func() {
			s.copied = true
			s.Copy("the key", s.issued.Key)
		}),
		ui.Bind("v", show, func() { s.shown, s.seen = !s.shown, true }),
		ui.Bind("s", "save to the vault", s.save).Unless(s.issued.Connection.SavedAs != "", "it is saved already"),
		ui.Bind("enter", "next", func() { s.leave(s.next) }),
		ui.Bind("esc", "done", func() { s.leave(s.Pop) }).Quiet(),
	}
}

func (s *keyStep) save() {
	issued := s.issued
	s.tab.fresh = false
	nav.Wait(s, "Saving", func(ctx context.Context) (string, error) { return s.tab.connections.Save(ctx, &issued) }, func(name string, err error) {
		s.tab.fresh = false // again, since a list may have been fetched meanwhile
		if s.issued.Connection.SavedAs = name; err != nil {
			s.Fail(err)
		}
	})
}

func (s *keyStep) leave(to func()) {
	drop := func() {
		s.issued.Key = ""
		to()
	}
	if s.seen || s.copied || s.issued.Connection.SavedAs != "" {
		drop()
		return
	}
	body := "You have not copied, shown or saved it, and it cannot be shown again."
	if s.issued.Workspace.Local() {
		body += " An agent client on this machine needs no key over stdio."
	}
	s.Confirm("Leave without the key?", body, "Leave", drop)
}

func (s *keyStep) next() { s.Replace(newConfiguration(s.tab.connections, s.issued.Connection, true)) }

func (s *keyStep) View(width, height int) string {
	one := s.issued.Connection
	key := theme.Muted.Render(strings.Repeat("•", min(40, width-2)))
	if s.shown {
		key = theme.Strong.Render(ansi.Hardwrap(plain.Line(s.issued.Key), max(width-2, 2), true))
	}
	// No frame stands beside the key, so that selecting it with the mouse takes nothing else.
	rule := theme.Accent.Render(strings.Repeat("─", min(width, max(len(s.issued.Key), 40)+4)))
	action := func(key, help string, done bool, outcome string) string {
		if done {
			return ui.Hang(theme.Done("")+" ", outcome, width)
		}
		return ui.Hang(theme.Accent.Render(key)+" ", help, width)
	}
	return ui.Fit(ui.Sections(
		ui.Wrap(ui.Dotted(theme.Done("Issued")+" "+theme.Strong.Render(plain.Line(one.Name)), one.Permissions(), "expires "+date(one.ExpiresAt)), width),
		ui.Lines(rule, "  "+strings.ReplaceAll(key, "\n", "\n  "), rule),
		ui.Lines(
			action("c", "copy it, also over SSH", s.copied, "sent to the clipboard"+theme.Muted.Render("; if your terminal denies that, show it with v")),
			action("v", "show or hide it", false, ""),
			action("s", "save it to the vault", one.SavedAs != "", "in the vault as "+theme.Strong.Render(one.SavedAs)+theme.Muted.Render(", which never shows it"))),
		ui.Wrap(theme.Muted.Render("Leaving this screen drops the key for good. Never put it into a chat, a URL or a repository."), min(width, 80)),
	), width, height)
}
