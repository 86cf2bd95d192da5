// Package run is the screen on which a role carries out a task.
package run

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/core/run"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/views/nav"
)

// Start asks for a task, and runs it with the role on the direct runtime.
func Start(from nav.Screen, o *org.Org, role string) {
	on := nav.PageOf(from)
	ask(on, run.Options{Role: role, Dir: "."}, func(options run.Options) { on.Push(newScreen(o, options)) })
}

func ask(on *nav.Page, options run.Options, start func(run.Options)) {
	dir, _ := home.Abs(options.Dir)
	on.Ask(nav.Prompt{
		Title: "Run a task as " + options.Role, Action: "run",
		Fields: []ui.Field{
			{Label: "Task", Value: options.Task, Placeholder: "what the agent should do", Lines: 4, Required: true},
			{Label: "Model", Value: options.Model, Placeholder: "as in models.yaml", Help: "Written as provider/model, such as ollama/qwen3."},
			{Label: "Folder", Value: home.Short(dir), Help: "Where the connectors run.", Required: true},
		},
		Work: func(_ context.Context, values []string) (err error) {
			options.Task, options.Model = values[0], values[1]
			options.Dir, err = home.Abs(values[2])
			if info, statErr := os.Stat(options.Dir); err == nil && (statErr != nil || !info.IsDir()) {
				return model.Errorf(model.BadRequest, "%s is not a folder", options.Dir)
			}
			return err
		},
		Done: func([]string) { start(options) },
	})
}

type screen struct {
	nav.Page
	org     *org.Org
	options run.Options
	pane    ui.Text
	entries []*entry
	answer  *entry // the text that is coming now, if any
	whole   bool   // cards show more than a preview

	cancel     func()
	cancelling bool
	outcome    *run.Outcome // nil while it runs
	err        error
}

func newScreen(o *org.Org, options run.Options) *screen {
	s := &screen{Page: nav.Page{Title: options.Role + " " + theme.Crumb + " run"}, org: o, options: options}
	s.pane = ui.Text{Render: s.render, Follow: true}
	s.Body = &s.pane
	return s
}

func (s *screen) Init() {
	s.add(&entry{style: theme.Accent}).text.WriteString(theme.Pointer + " " + s.options.Task)
	// Cancelling through nav would drop the outcome, and with it what was spent.
	stopped, cancel := context.WithCancel(s.Context())
	s.cancel = cancel
	nav.Do(s, func(context.Context) (run.Outcome, error) {
		return run.Run(stopped, s.org, s.options, run.Watcher{Note: s.note, Text: s.text, Retract: s.retract, Call: s.call})
	}, func(outcome run.Outcome, err error) {
		s.outcome, s.err = &outcome, err
	})
}

func (s *screen) add(e *entry) *entry {
	s.entries = append(s.entries, e)
	return e
}

func (s *screen) note(text string) {
	s.Post(func() {
		last := s.entries[len(s.entries)-1]
		if last.style != theme.Muted {
			last = s.add(&entry{style: theme.Muted})
		}
		last.text.WriteString(text + "\n")
	})
}

func (s *screen) text(piece string) {
	s.Post(func() {
		if s.answer == nil {
			s.answer = s.add(&entry{markdown: true})
		}
		s.answer.text.WriteString(piece)
	})
}

func (s *screen) retract() {
	s.Post(func() {
		s.entries = slices.DeleteFunc(s.entries, func(e *entry) bool { return e == s.answer })
		s.answer = nil
	})
}

func (s *screen) call(tool string, args json.RawMessage, call func(model.Caller) (model.Result, error)) (model.Result, error) {
	c := card.Start(tool, args)
	s.Post(func() {
		s.add(&entry{card: c})
		s.answer = nil
	})
	result, err := call(model.Caller{OnProgress: func(p model.Progress) { s.Post(func() { c.Progress = &p }) }})
	end := card.End(result, err)
	s.Post(func() { c.Finish(end) })
	return result, err
}

func (s *screen) render(width int) string {
	blocks := make([]string, 0, len(s.entries)+1)
	for _, e := range s.entries {
		blocks = append(blocks, e.render(width, s.whole))
	}
	if s.err != nil && !errors.Is(s.err, context.Canceled) {
		blocks = append(blocks, ui.Problem(s.err, width))
	}
	return ui.Sections(blocks...)
}

func (s *screen) Status(width int) string {
	var state string
	switch {
	case s.outcome == nil && s.cancelling:
		return theme.Spinner() + " stopping"
	case s.outcome == nil:
		return theme.Spinner() + " working"
	case s.err == nil:
		state = theme.Done("done")
	case errors.Is(s.err, context.Canceled):
		state = theme.Stopped + " cancelled"
	default:
		state = theme.Failed("failed")
	}
	return ui.Hang(state+"  ", strings.Join(card.Wrap(theme.Muted, s.outcome.Summary(), max(width-ui.Width(state)-2, 1)), "\n"), width)
}

func (s *screen) Keys() []ui.Key {
	results := ui.Bind("f", "fuller results", func() { s.whole = !s.whole })
	if s.whole {
		results.Help = "shorter results"
	}
	if s.outcome == nil {
		return []ui.Key{ui.Bind("x esc", "cancel", func() {
			s.cancelling = true
			s.cancel()
		}), results}
	}
	return []ui.Key{
		ui.Bind("r", "run again", func() {
			ask(&s.Page, s.options, func(options run.Options) { s.Replace(newScreen(s.org, options)) })
		}),
		ui.Bind("c", "copy answer", func() { s.Copy("the answer", s.outcome.Text) }).Unless(s.outcome.Text == "", "there is no answer"),
		results,
	}
}
