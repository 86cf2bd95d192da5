package connections

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// configurationScreen shows each agent client's entry for a key. It never has the key.
type configurationScreen struct {
	nav.Page
	connections *connection.Connections
	key         model.Connection
	inWizard    bool

	names             []string // of the clients
	entries           [][2]entry
	client, transport int
	text              ui.Text
}

type entry struct {
	connection.Configuration
	err error
}

func transports() []string { return []string{"HTTP", "stdio"} }

func newConfiguration(connections *connection.Connections, key model.Connection, inWizard bool) *configurationScreen {
	s := &configurationScreen{Page: nav.Page{Title: key.Name}, connections: connections, key: key, inWizard: inWizard}
	if inWizard {
		s.Title = wizardTitle
	}
	s.text = ui.Text{Render: s.render}
	s.Body = &s.text
	return s
}

func (s *configurationScreen) Init() {
	nav.Do(s, func(context.Context) (entries [][2]entry, _ error) {
		for _, client := range connection.ConfigurationClients() {
			var pair [2]entry
			for i := range pair {
				pair[i].Configuration, pair[i].err = s.connections.Configuration(s.key, client, transports()[i] == "stdio")
			}
			entries = append(entries, pair)
		}
		return entries, nil
	}, func(entries [][2]entry, _ error) {
		s.entries = entries
		for _, pair := range entries {
			s.names = append(s.names, pair[0].Client)
		}
	})
}

func (s *configurationScreen) Header(width int) string {
	if !s.inWizard {
		return ""
	}
	return stepsView(stepConnect, width)
}

func (s *configurationScreen) choose(client, transport int) {
	if count := len(s.entries); count > 0 {
		s.client, s.transport = (client+count)%count, transport%len(transports())
		s.text.Reset()
	}
}

func (s *configurationScreen) Keys() []ui.Key {
	return []ui.Key{
		ui.Bind("c", "copy", func() { s.Copy("the configuration", s.entries[s.client][s.transport].Text) }).
			Unless(s.entries == nil || s.entries[s.client][s.transport].err != nil, "there is nothing to copy"),
		ui.Bind("right", "next client", func() { s.choose(s.client+1, s.transport) }),
		ui.Bind("left", "previous client", func() { s.choose(s.client-1, s.transport) }).Motion(),
		ui.Bind("t space", "HTTP or stdio", func() { s.choose(s.client, s.transport+1) }),
		ui.Bind("enter", "done", s.Pop),
	}
}

func (s *configurationScreen) Update(msg tea.Msg) {
	if click, ok := msg.(tea.MouseClickMsg); ok && click.Y == 0 {
		s.choose(optionAt(s.names, click.X), s.transport)
	} else if ok && click.Y == 1 {
		s.choose(s.client, optionAt(transports(), click.X))
	}
	s.text.Update(msg)
}

// optionAt is the option of a ui.Radio that is drawn at x, or the last.
func optionAt(options []string, x int) int {
	for i := range options {
		if x <= ui.Width(ui.Radio(options[:i+1], 0)) {
			return i
		}
	}
	return len(options) - 1
}

func (s *configurationScreen) View(width, height int) string {
	if s.entries == nil {
		return ui.Center(theme.Spinner(), width, height)
	}
	current := s.entries[s.client][s.transport]
	var steps []string
	for _, step := range current.Steps {
		steps = append(steps, ui.Hang(theme.Info.Render("→ "), plain.Line(step), width))
	}
	top, bottom := ui.Lines(ui.Radio(s.names, s.client), ui.Radio(transports(), s.transport)), ui.Lines(steps...)
	width = min(width, 110)
	body := s.text.View(max(width-4, 2), height-ui.Height(top)-ui.Height(bottom)-2)
	box := ui.Box{Title: theme.Strong.Render(plain.Line(current.File))}.Render(body, width, ui.Height(body)+2)
	return ui.Fit(ui.Lines(top, box, bottom), width, height)
}

// render lights the variable, which is all that stands for the key.
func (s *configurationScreen) render(width int) string {
	current := s.entries[s.client][s.transport]
	if current.err != nil {
		return ui.Problem(current.err, width)
	}
	text := ansi.Hardwrap(strings.TrimRight(plain.Text(current.Text), "\n"), width, true)
	if current.Variable == "" {
		return text
	}
	return strings.ReplaceAll(text, current.Variable, theme.Accent.Render(current.Variable))
}
