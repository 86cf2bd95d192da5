package card

import (
	"cmp"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

// Steps shows how far a connector has come up. The zero value has not begun.
type Steps struct {
	steps [model.StepTools + 1]struct {
		model.Step
		begun bool
	}
}

// Update takes in a report. A stage that begins again, as after a restart, resets those after it.
func (s *Steps) Update(step model.Step) {
	s.steps[step.Kind].Step, s.steps[step.Kind].begun = step, true
	clear(s.steps[step.Kind+1:])
}

// Fail ends the stages that still run.
func (s *Steps) Fail(err error) {
	for i := range s.steps {
		if step := &s.steps[i]; step.begun && !step.Done {
			step.Done, step.Err = true, err
		}
	}
}

// render draws one stage. Brief leaves out what a glance does not need.
func (s *Steps) render(kind model.StepKind, brief bool) string {
	step := s.steps[kind]
	name := [...]string{"keys", "start", "protocol", "tools"}[kind]
	switch {
	case !step.begun:
		return theme.Faint.Render(theme.Ring) + " " + theme.Muted.Render(name)
	case step.Err != nil:
		name = theme.Failed(name)
	case !step.Done:
		return theme.Spinner() + " " + name
	case kind == model.StepStart:
		name = theme.Done("") + " started"
	case kind == model.StepKeys && brief:
		name = theme.Done("") + " " + name
	default:
		name = theme.Done("") + " " + cmp.Or(line(step.Detail), name)
	}
	if kind == model.StepStart || step.Took >= noticeable || !brief && step.Took >= time.Millisecond {
		name += " " + theme.Muted.Render(plain.Duration(step.Took))
	}
	return name
}

const noticeable = 100 * time.Millisecond

// Render draws the stages side by side: in full, or briefly if that saves a row.
func (s *Steps) Render(width int) []string {
	full, brief := s.rows(width, false), s.rows(width, true)
	if len(brief) < len(full) {
		return brief
	}
	return full
}

func (s *Steps) rows(width int, brief bool) []string {
	const gap = "   "
	var rows []string
	for kind := range model.StepTools + 1 {
		step, last := plain.Cut(s.render(kind, brief), width), len(rows)-1
		if last >= 0 && ui.Width(rows[last]+gap+step) <= width {
			rows[last] += gap + step
		} else {
			rows = append(rows, step)
		}
	}
	return rows
}

// Starting fills the wait for a connector with what its server last said, such as a download's progress.
func Starting(id string, began time.Time, said string, width int) string {
	return ui.Sections(
		theme.Spinner()+" Starting "+theme.Strong.Render(line(id))+" "+since(began),
		theme.Muted.Render(plain.Cut(line(said), width-4)))
}

// since is the time that something has been running, in steps that the eye can follow.
func since(began time.Time) string {
	const step = 100 * time.Millisecond
	return theme.Muted.Render(plain.Duration(max(time.Since(began), step).Truncate(step)))
}
