package connections

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// reviewStep shows exactly what will be granted, and issues the key once the person has ticked the consent box.
type reviewStep struct {
	step
	wizard    *wizard
	review    connection.Review
	text      ui.Text
	consent   bool
	consentAt int // the line of its box, as last drawn
	// giveUp is set while the key is being issued. Unlike other work, its answer is awaited even then: there may be an orphan.
	giveUp context.CancelFunc
}

func newReviewStep(w *wizard, review connection.Review) *reviewStep {
	s := &reviewStep{step: newStep(stepReview), wizard: w, review: review}
	s.text = ui.Text{Static: true, Render: s.render}
	s.Body = &s.text
	return s
}

func (s *reviewStep) render(width int) string {
	grant, days := s.review.Connection, s.review.Days
	warnings := s.wizard.offer.Warnings
	if len(s.review.Further) > 0 {
		warnings = append([]string{"Masheev may refuse to put " + strings.Join(s.review.Further, ", ") + " on a key."}, warnings...)
	}
	var lines []string
	for _, warning := range warnings {
		lines = append(lines, ui.Hang(theme.Attention("")+" ", plain.Line(warning), width))
	}
	// The reads come last, since there can be hundreds.
	writes, reads := grantView(grant, len(grant.Reads)+len(grant.Writes), width)
	return ui.Sections(
		ui.Wrap(ui.Dotted(theme.Strong.Render(plain.Line(grant.Name)), s.wizard.place(),
			"expires in "+plain.Count(days, "day")+theme.Muted.Render(", on "+date(time.Now().AddDate(0, 0, days)))), width),
		ui.Lines(lines...),
		writes,
		ui.Section("Who receives the data", ui.Wrap(s.review.Sharing(), min(width, 100))),
		reads,
	)
}

func (s *reviewStep) View(width, height int) string {
	view := strings.TrimRight(s.text.View(width, height-2), " \n")
	s.consentAt = ui.Height(view) + 1
	consent := ui.Checkbox(s.consent) + theme.Strong.Render(" I consent to this grant, and to sharing its data")
	if s.giveUp != nil {
		consent = theme.Spinner() + " Issuing the key"
	}
	return ui.Fit(ui.Sections(view, consent), width, height)
}

func (s *reviewStep) Keys() []ui.Key {
	if s.giveUp != nil {
		return []ui.Key{ui.Bind("esc", "cancel", s.giveUp)}
	}
	return []ui.Key{
		ui.Bind("space", "consent", func() { s.consent = !s.consent }),
		ui.Bind("enter", "issue the key", s.issue).Unless(!s.consent, "tick the consent box first, with space"),
	}
}

func (s *reviewStep) Update(msg tea.Msg) {
	if click, ok := msg.(tea.MouseClickMsg); ok && click.Y == s.consentAt && s.giveUp == nil {
		s.consent = !s.consent
	}
	s.text.Update(msg)
}

func (s *reviewStep) issue() {
	t, consent, shown := s.wizard.tab, s.consent, s.wizard.tab.workspace
	ctx, giveUp := context.WithCancel(s.Context())
	s.giveUp = giveUp
	nav.Do(s, func(context.Context) (*connection.Issued, error) {
		issued, err := t.connections.Issue(ctx, s.review, consent)
		if err == nil && issued.Workspace.ID != shown.ID {
			// Failing to show the new key's workspace is no reason to lose the key.
			_ = t.connections.Workspaces.Use(ctx, issued.Workspace)
		}
		return issued, err
	}, func(issued *connection.Issued, err error) {
		giveUp()
		s.giveUp, s.consent, t.fresh = nil, false, false
		if err != nil {
			s.failed(err)
			return
		}
		s.wizard.first.Pop()
		t.changed(issued.ID)
		t.Push(newKeyStep(t, issued))
	})
}

func (s *reviewStep) failed(err error) {
	t, w := s.wizard.tab, s.review.Workspace
	lost, isLost := errors.AsType[*connection.LostError](err)
	switch {
	case isLost && len(lost.Orphans) > 0:
		s.Choose("The key was lost on the way", plain.Line(lost.Error())+". Nobody has that key, and nothing was sent again. Revoke it before you issue another.",
			nav.Choice{Key: "y", Label: "Revoke the orphan", Do: func() { s.revokeOrphans(lost.Orphans) }},
			nav.Choice{Key: "n", Label: "Leave it"})
	case errors.Is(err, context.Canceled) && !isLost:
		s.Notice("No key was issued")
	case model.Is(err, model.NeedsLogin):
		s.Fail(err, nav.Choice{Key: "s", Label: "Sign in", Do: t.signIn})
	case w.Local() || isLost:
		s.Fail(err)
	default:
		s.Fail(err,
			nav.Choice{Key: "o", Label: "Open the dashboard", Do: func() { s.Browse(t.overview.KeyPage(w)) }},
			nav.Choice{Key: "l", Label: "Link by OAuth", Do: s.wizard.linkInstead})
	}
}

func (s *reviewStep) revokeOrphans(orphans []model.Connection) {
	s.Run("Revoking", func(ctx context.Context) error {
		for _, orphan := range orphans {
			if _, err := s.wizard.tab.connections.Revoke(ctx, s.review.Workspace, orphan); err != nil {
				return err
			}
		}
		return nil
	}, func() { s.Toast("Revoked the orphan. Consent again to issue a key") })
}
