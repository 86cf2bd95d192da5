package card

import (
	"cmp"

	"github.com/charmbracelet/x/ansi"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/theme"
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

func (s *Steps) render(kind model.StepKind) string {
	step := s.steps[kind]
	name := [...]string{"keys", "start", "protocol", "tools"}[kind]
	switch {
	case !step.begun:
		return theme.Faint.Render(theme.Ring) + " " + theme.Muted.Render(name)
	case step.Err != nil:
		name = theme.Failed(name)
	case !step.Done:
		return theme.Spinner() + " " + name
	default:
		name = theme.Done("") + " " + cmp.Or(line(step.Detail), [...]string{"keys", "started", "protocol", "tools"}[kind])
	}
	if step.Took > 0 {
		name += " " + theme.Muted.Render(plain.Duration(step.Took))
	}
	return name
}

// Render draws the stages side by side, on as many rows as they need.
func (s *Steps) Render(width int) []string {
	const gap = "   "
	var rows []string
	for kind := range model.StepTools + 1 {
		step, last := plain.Cut(s.render(kind), width), len(rows)-1
		if last >= 0 && ansi.StringWidth(rows[last]+gap+step) <= width {
			rows[last] += gap + step
		} else {
			rows = append(rows, step)
		}
	}
	return rows
}
