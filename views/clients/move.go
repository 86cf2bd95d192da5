package clients

import (
	"context"
	"errors"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/agents"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// move shows what a move will do, does it, and shows what it did.
type move struct {
	nav.Page
	agents  *agents.Agents
	request agents.ImportRequest
	text    ui.Text

	plan   *agents.Plan // nil while it is worked out, and once it is used
	report *model.ImportReport
	err    error
}

// Move is the screen that moves one client's servers in, or with "" every client's.
func Move(o *org.Org, client string) nav.Screen {
	m := &move{agents: agents.New(o), request: agents.ImportRequest{Client: client, Move: true}}
	m.text = ui.Text{Render: m.render, Static: true}
	m.Title, m.Body = "Move in", &m.text
	return m
}

func (m *move) Init() {
	request := m.request
	m.wait("Reading the clients' configs", func(ctx context.Context) (*agents.Plan, model.ImportReport, error) {
		plan, err := m.agents.Plan(ctx, request)
		if err != nil {
			return nil, model.ImportReport{}, err
		}
		return plan, plan.Report(), nil
	})
}

func (m *move) wait(label string, work func(context.Context) (*agents.Plan, model.ImportReport, error)) {
	type outcome struct {
		plan   *agents.Plan
		report model.ImportReport
	}
	m.plan = nil
	nav.Wait(m, label, func(ctx context.Context) (done outcome, err error) {
		done.plan, done.report, err = work(ctx)
		return done, err
	}, func(done outcome, err error) {
		m.plan, m.report, m.err = done.plan, &done.report, err
		m.text = ui.Text{Render: m.render, Static: true}
	})
}

func (m *move) apply() {
	plan := m.plan
	m.wait("Saving keys and connectors", func(ctx context.Context) (*agents.Plan, model.ImportReport, error) {
		report, err := plan.Apply(ctx, m.Progress)
		return nil, report, err
	})
}

func (m *move) count(is func(model.ImportedServer) bool) (n int) {
	for _, server := range m.report.Servers {
		if is(server) {
			n++
		}
	}
	return n
}

func (m *move) Keys() []ui.Key {
	if m.report != nil && m.err == nil && !m.report.DryRun {
		return []ui.Key{ui.Bind("enter", "done", m.Pop)}
	}
	if m.plan == nil {
		return []ui.Key{ui.Bind("r", "start again", m.Init)}
	}
	differ := m.count(func(s model.ImportedServer) bool { return s.Outcome == model.ImportDiffers })
	verb, other := "move in", "only import"
	if !m.request.Move {
		verb, other = "import", "move too"
	}
	return []ui.Key{
		ui.Bind("enter", verb, m.apply).Unless(len(m.report.Servers) == 0, "there is nothing to import"),
		ui.Bind("v", "view the diff", func() { m.Push(nav.Reader("Diff", m.diff)) }).Unless(m.report.Diff == "", "no config changes"),
		ui.Bind("i", other, func() { m.request.Move = !m.request.Move; m.Init() }),
		ui.Bind("w", "replace those that differ", func() { m.request.Replace = true; m.Init() }).Unless(differ == 0, "no connector differs"),
		ui.Bind("r", "reload", m.Init).Quiet(),
	}
}

func (m *move) render(width int) string {
	const sideBySide, gap = 120, 3
	switch {
	case m.report == nil:
		return ""
	case m.err != nil:
		return ui.Problem(m.err, width)
	case !m.report.DryRun || m.report.Diff == "":
		return m.summary(width)
	}
	if width < sideBySide {
		return ui.Sections(m.summary(width), m.diff(width))
	}
	half := (width - gap) / 2
	left, right := m.summary(half), m.diff(half)
	height := max(ui.Height(left), ui.Height(right))
	return ui.Beside(ui.Fit(left, half, height), gap, ui.Fit(right, half, height))
}

func (m *move) diff(width int) string {
	return ui.Section("Changes to the configs", ui.Diff(plain.Text(m.report.Diff), width))
}

func (m *move) summary(width int) string {
	parts := []string{m.headline(width)}
	for _, warning := range m.report.Warnings {
		parts = append(parts, ui.Hang(theme.Attention("")+" ", theme.Warn.Render(plain.Line(warning)), width))
	}
	for _, failure := range m.report.Errors {
		parts = append(parts, ui.Problem(errors.New(failure), width))
	}
	var next []string
	for _, step := range m.report.Next {
		client, action, _ := strings.Cut(plain.Line(step), ": ")
		next = append(next, client, action)
	}
	if next != nil {
		parts = append(parts, ui.Section("Next", ui.Facts(width, next...)))
	}
	// What needs the user comes first.
	var held, rest []model.ImportedServer
	for _, server := range m.report.Servers {
		if m.request.Move && !server.Moved {
			server.Source = "Staying in " + server.Source
			held = append(held, server)
		} else {
			rest = append(rest, server)
		}
	}
	parts = append(parts, m.servers(append(held, rest...), width)...)
	var roles []string
	for _, role := range m.report.Roles {
		roles = append(roles, plain.Line(role.ID), plain.Line(role.Summary()))
	}
	if roles != nil {
		parts = append(parts, ui.Section("Roles", ui.Facts(width, roles...)))
	}
	return ui.Sections(parts...)
}

func (m *move) headline(width int) string {
	moved := plain.Count(m.count(func(s model.ImportedServer) bool { return s.Moved }), "server")
	imported := plain.Count(m.count(func(s model.ImportedServer) bool { return s.Connector != "" }), "server")
	keys := plain.Count(len(m.report.Keys), "secret")
	var title, text string
	switch {
	case len(m.report.Servers) == 0:
		title, text = "Nothing to move", "No agent client has servers of its own."
	case m.report.DryRun && m.request.Move:
		title = "Move " + moved + " behind the gateway, and " + keys + " to the vault"
		text = "Each client keeps exactly the servers that it has. One that does not start stays where it is, and the move can be undone."
	case m.report.DryRun:
		title, text = "Import "+imported+" and "+keys, "The clients' configs stay as they are, secrets included."
	case m.request.Move:
		title = "Moved " + moved + ", and saved " + keys + " in the vault"
		if n := m.count(func(s model.ImportedServer) bool { return !s.Moved }); n > 0 {
			text = plain.Count(n, "server") + " stayed, for the reasons below."
		}
	default:
		title = "Imported " + imported + " and " + keys
	}
	return ui.Lines(ui.Wrap(theme.Strong.Render(title), width), ui.Wrap(theme.Muted.Render(text), width))
}

// servers gives a section for each config.
func (m *move) servers(rest []model.ImportedServer, width int) (sections []string) {
	for len(rest) > 0 {
		end := slices.IndexFunc(rest, func(s model.ImportedServer) bool { return s.Source != rest[0].Source })
		if end < 0 {
			end = len(rest)
		}
		var nameWidth int
		for _, server := range rest[:end] {
			nameWidth = min(max(nameWidth, ui.Width(plain.Line(server.Name))), width/3)
		}
		var lines []string
		for _, server := range rest[:end] {
			mark := theme.Done("")
			if server.Reason != "" {
				mark = theme.Attention("")
			} else if m.report.DryRun {
				mark = theme.Accent.Render(theme.Dot)
			}
			name := mark + " " + ui.Pad(plain.Cut(plain.Line(server.Name), nameWidth), nameWidth) + "  "
			lines = append(lines, ui.Hang(name, theme.Muted.Render(plain.Line(server.Summary(m.report.DryRun))), width))
			for _, remark := range server.Remarks(m.request.Move) {
				lines = append(lines, ui.Hang(ui.Pad("", ui.Width(name)), theme.Warn.Render(plain.Line(remark)), width))
			}
		}
		sections, rest = append(sections, ui.Section(plain.Cut(plain.Line(rest[0].Source), width), ui.Lines(lines...))), rest[end:]
	}
	return sections
}
