package flows

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/schema"
	"patchbay/core/activity"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/views/nav"
)

// toolsScreen lists a connector's tools, starting it if it has to, and lets the person tick those that agents get.
type toolsScreen struct {
	nav.Page
	org    *org.Org
	id     string
	wizard *wizard // nil when the connector is not new

	steps   card.Steps
	began   time.Time
	stderr  string // the server's last line, which shows that a download is under way
	listing listing
	err     error
	ready   bool
	led     bool // to the sign-in, which happens unasked only once

	list  ui.Checklist[model.Tool]
	every bool // future tools too
	tally tally
}

// listing is what the checklist starts from.
type listing struct {
	connector model.Connector
	tools     []model.Tool
	usage     map[string]model.ToolUsage
}

// tally sums up the ticked tools.
type tally struct{ reads, writes, destructive, tokens int }

// Tools is the checklist of a connector's tools.
func Tools(o *org.Org, id string) nav.Screen { return newToolsScreen(o, id, nil) }

func newToolsScreen(o *org.Org, id string, w *wizard) *toolsScreen {
	s := &toolsScreen{org: o, id: id, wizard: w}
	if s.Title = "Tools of " + id; w != nil {
		s.Title = w.title
	}
	s.list.List = ui.List[model.Tool]{Noun: "tool", Row: s.row, Detail: s.detail, Empty: "This server offers no tools."}
	s.list.Changed = func() {
		s.every = false
		s.count()
	}
	return s
}

func (s *toolsScreen) Init() { s.start(s.wizard != nil) }

// start lists the tools: from the cache if it has them, unless fresh is set.
func (s *toolsScreen) start(fresh bool) {
	s.steps, s.began, s.stderr, s.err, s.ready = card.Steps{}, time.Now(), "", nil, false
	s.Body = &ui.Text{Render: s.failure}
	observer := model.Observer{
		Step:   func(step model.Step) { s.Post(func() { s.steps.Update(step) }) },
		Stderr: func(line string) { s.Post(func() { s.stderr = line }) },
	}
	nav.Load(s, func(ctx context.Context) (found listing, err error) {
		if found.connector, err = s.org.Connector(s.id); err != nil {
			return found, err
		}
		var cached bool
		if found.tools, cached = s.org.Pool("").Cached(found.connector); fresh || !cached {
			report := s.org.Test(ctx, found.connector, observer)
			if found.tools = report.Tools; report.Err != nil {
				return found, report.Err
			}
		}
		found.usage, err = activity.Open(s.org.Home).Usage(s.id)
		return found, err
	}, func(found listing, err error) {
		if s.listing, s.err = found, err; err == nil {
			s.offer()
		} else {
			s.steps.Fail(err)
		}
		if s.wizard != nil && !s.led && model.Is(err, model.NeedsSignIn) {
			s.led = true
			s.troubleKeys()[0].Do()
		}
	})
}

// offer ticks what is allowed now, or the reads if nothing has been chosen.
func (s *toolsScreen) offer() {
	allowed := s.listing.connector.Server.Tools
	tools := slices.Clone(s.listing.tools)
	for _, name := range allowed.Absent(tools) {
		tools = append(tools, model.Tool{Name: name})
	}
	s.list.SetItems(tools)
	s.ready, s.Body = true, &s.list
	if allowed.None() {
		s.tickOnly(isRead)
		return
	}
	matches := allowed.Matcher()
	s.tickOnly(func(tool model.Tool) bool { return matches(tool.Name) })
	s.every = allowed.All()
}

func isRead(tool model.Tool) bool { return tool.Read }

// isGone is true of a name in the tools list that the server does not offer now.
func isGone(tool model.Tool) bool { return tool.Raw == nil }

func (s *toolsScreen) tickOnly(keep func(model.Tool) bool) {
	s.list.TickOnly(keep)
	s.list.Changed()
}

func (s *toolsScreen) count() {
	s.tally = tally{}
	for _, tool := range s.list.Ticked() {
		s.tally.tokens += tool.Tokens()
		switch {
		case tool.Read:
			s.tally.reads++
		case tool.Destructive:
			s.tally.destructive++
			fallthrough
		case !isGone(tool):
			s.tally.writes++
		}
	}
}

func (s *toolsScreen) Header(width int) string {
	step := stepTest
	if s.ready {
		step = stepTools
	}
	steps := ""
	if s.steps != (card.Steps{}) {
		steps = strings.Join(s.steps.Render(width), "\n") + "\n"
	}
	return ui.Lines(s.wizard.header(step, width), steps)
}

func (s *toolsScreen) View(width, height int) string {
	if !s.ready && s.err == nil {
		return ui.Center(card.Starting(s.id, s.began, s.stderr, width), width, height)
	}
	return s.Body.View(width, height)
}

func (s *toolsScreen) failure(width int) string {
	saved := ""
	if s.wizard != nil {
		saved = theme.Muted.Render(s.id + " is saved, with no tool allowed. You can also finish this later in Connectors.")
	}
	return ui.Sections(Trouble(s.err, s.troubleKeys()[0], width), ui.Wrap(saved, width))
}

func (s *toolsScreen) Status(width int) string {
	if !s.ready {
		return ""
	}
	kinds := ui.ReadsAndWrites(s.tally.reads, s.tally.writes)
	if s.tally.destructive > 0 {
		kinds += theme.Bad.Render(" (" + plain.Number(s.tally.destructive) + " destructive)")
	}
	sum := ui.Dotted(kinds, theme.Muted.Render(plain.Tokens(s.tally.tokens)))
	every := ui.Checkbox(s.every) + " " + ui.Hint("f", "every tool, future ones too")
	if ui.Width(sum+every)+5 > width {
		return "  " + sum + "\n  " + every
	}
	return ui.Spread("  "+sum, every, width)
}

func (s *toolsScreen) row(tool model.Tool) ui.Row {
	row := ui.Row{Title: tool.Name, Note: tool.Description, Badge: theme.Kind(tool)}
	if isGone(tool) {
		row.Badge = theme.Muted.Render("gone")
	}
	if calls := s.listing.usage[tool.Name].Calls; calls > 0 {
		row.Badge = theme.Muted.Render(plain.Number(calls)+"× ") + row.Badge
	}
	return row
}

func (s *toolsScreen) detail(tool model.Tool, width int) string {
	if isGone(tool) {
		return ui.Wrap("The tools list names it, but the server does not offer it now.", width)
	}
	used := ""
	if s.wizard == nil {
		used = theme.Muted.Render("not in the last 90 days")
	}
	if usage := s.listing.usage[tool.Name]; usage.Calls > 0 {
		used = plain.Count(usage.Calls, "time") + ", last " + humanize.Time(usage.Last)
	}
	const longest = 8000
	description, _ := plain.Head(tool.Description, longest)
	return ui.Sections(
		ui.Facts(width, "Kind", theme.Kind(tool), "Used", used, "Cost", plain.Tokens(tool.Tokens())),
		ui.Wrap(plain.Text(description), width),
		ui.Section("Takes", ui.Wrap(plain.Line(schema.Parse(tool.InputSchema()).Signature()), width)))
}

func (s *toolsScreen) Keys() []ui.Key {
	if !s.ready {
		return s.troubleKeys()
	}
	action := "save"
	if s.wizard != nil {
		action = "continue"
	}
	return []ui.Key{
		ui.Bind("enter", action, s.save),
		ui.Bind("u", "used only", func() {
			s.tickOnly(func(tool model.Tool) bool { return s.listing.usage[tool.Name].Calls > 0 })
		}).Unless(len(s.listing.usage) == 0, "no agent has used these tools yet"),
		ui.Bind("r", "reads only", func() { s.tickOnly(isRead) }),
		ui.Bind("f", "every tool, future ones too", func() {
			every := !s.every
			s.tickOnly(func(tool model.Tool) bool { return !isGone(tool) })
			s.every = every
		}).Quiet(),
		ui.Bind("t", "list the tools afresh", func() { s.start(true) }).Quiet(),
	}
}

func (s *toolsScreen) troubleKeys() []ui.Key {
	if s.err == nil {
		return nil
	}
	retry := func() { s.start(true) }
	fix := Fix(s, s.org, s.id, s.err, retry)
	if WaitsFor(s.err) != "" {
		fix.Names = append([]string{"enter"}, fix.Names...)
	}
	keys := []ui.Key{fix, ui.Bind("r enter", "try again", retry)}
	if s.wizard != nil {
		keys = append(keys, ui.Bind("l", "finish later", func() { s.wizard.finish(s.id, "Added "+s.id+", with no tool allowed yet") }))
	}
	return keys
}

func (s *toolsScreen) save() {
	allowed := model.Only(model.ToolNames(s.list.Ticked(), func(model.Tool) bool { return true }))
	if s.every {
		allowed = nil
	}
	s.Run("Saving", func(ctx context.Context) error { return s.org.Allow(ctx, s.id, allowed) }, func() {
		if s.wizard != nil {
			roles := connectorRoles(s.org, s.id)
			roles.wizard, roles.Title = s.wizard, s.Title
			s.Push(roles)
			return
		}
		s.Pop()
		s.Toast("Saved the tools of " + s.id)
	})
}
