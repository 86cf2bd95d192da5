// Package clients shows the agent clients, connects them, and moves their servers in.
package clients

import (
	"context"
	"errors"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/agents"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// Screen lists the agent clients.
type Screen struct {
	nav.Page
	org     *org.Org
	agents  *agents.Agents
	list    ui.List[model.AgentClient]
	canUndo bool
}

// New makes the screen.
func New(o *org.Org) *Screen {
	s := &Screen{org: o, agents: agents.New(o)}
	s.list = ui.List[model.AgentClient]{Noun: "client", Row: row, Detail: detail}
	s.Title, s.Body = "Agent clients", &s.list
	return s
}

// Refresh reads the clients' configs again.
func (s *Screen) Refresh() {
	type state struct {
		clients []model.AgentClient
		canUndo bool
	}
	nav.Load(s, func(context.Context) (state, error) {
		all := s.agents.List()
		present := slices.DeleteFunc(slices.Clone(all), model.AgentClient.Absent)
		return state{append(present, slices.DeleteFunc(all, func(c model.AgentClient) bool { return !c.Absent() })...), s.agents.CanUndo()}, nil
	}, func(loaded state, _ error) {
		s.list.SetItems(loaded.clients)
		s.canUndo = loaded.canUndo
	})
}

func row(c model.AgentClient) ui.Row {
	r := ui.Row{ID: c.ID, Title: c.Name, Keywords: c.ID, Group: "On this machine", Mark: theme.Muted.Render(theme.Ring), Badge: theme.Muted.Render(plain.Line(c.State()))}
	faulty := slices.ContainsFunc(c.Configs, func(config model.ClientConfig) bool { return config.Error != "" || len(config.Faults) > 0 })
	switch {
	case c.Absent():
		r.Group, r.Mark, r.Badge = "Not installed", " ", ""
	case faulty:
		r.Mark, r.Badge = theme.Failed(""), theme.Bad.Render("needs repair")
	case c.Secrets > 0:
		r.Mark, r.Badge = theme.Attention(""), theme.Warn.Render(plain.Count(c.Secrets, "secret")+" in clear")
		if c.Connected {
			r.Note = c.State()
		}
	case c.Connected:
		r.Mark = theme.Done("")
	}
	return r
}

func detail(c model.AgentClient, width int) string {
	if c.Absent() {
		return ui.Sections(
			ui.Wrap(theme.Muted.Render("No config or program of it was found."), width),
			ui.Facts(width, "Config", path(c.File)),
			ui.Hint("enter", "connects it all the same"))
	}
	parts := []string{ui.Facts(width, "Gateway", plain.Line(c.State()), "Config", path(c.File))}
	for _, config := range c.Configs {
		parts = append(parts, configDetail(config, c.File, width))
	}
	switch {
	case c.Secrets > 0:
		parts = append(parts, ui.Hint("m", "moves its secrets to the vault"))
	case c.Servers > 0:
		parts = append(parts, ui.Hint("m", "moves its servers in"))
	case !c.Connected:
		parts = append(parts, ui.Hint("enter", "gives it a role's tools"))
	}
	return ui.Sections(parts...)
}

func configDetail(config model.ClientConfig, userFile string, width int) string {
	title, serves := "Its own servers", ""
	if config.Project != "" {
		title, serves = "In "+path(config.Project), plain.Line(config.Serves)
	} else if config.File != userFile {
		title = "In " + path(config.File)
	}
	var secrets string
	if config.Secrets > 0 {
		secrets = theme.Attention(plain.Count(config.Secrets, "secret") + " in clear")
	}
	lines := ui.Lines(ui.Facts(width, "Gateway", serves), ui.Wrap(plain.Line(strings.Join(config.Servers, ", ")), width), secrets)
	var problems []string
	if config.Error != "" {
		problems = append(problems, ui.Problem(errors.New(config.Error), width))
	}
	for _, fault := range config.Faults {
		problems = append(problems, ui.Problem(model.Errorf(model.Conflict, "%s", fault.Message).WithFix("connect it again"), width))
	}
	if lines != "" {
		lines = ui.Section(plain.Cut(title, width), lines)
	}
	return ui.Sections(append([]string{lines}, problems...)...)
}

func path(file string) string { return plain.Line(home.Short(file)) }

// Keys implements nav.Screen.
func (s *Screen) Keys() []ui.Key {
	selected, _ := s.list.Selected()
	anyServers := slices.ContainsFunc(s.list.Items(), func(c model.AgentClient) bool { return c.Servers > 0 })
	return []ui.Key{
		s.list.On("enter", "connect", func(c model.AgentClient) { s.pickRole(c, "") }).As("connect it to a role"),
		s.list.On("m", "move in", func(c model.AgentClient) { s.Push(Move(s.org, c.ID)) }).
			As("move its servers and secrets in").Unless(selected.Servers == 0, "it has no servers of its own"),
		ui.Bind("a", "move all in", func() { s.Push(Move(s.org, "")) }).
			As("move every client's servers and secrets in").Unless(!anyServers, "no client has servers of its own"),
		s.list.On("d", "disconnect", s.disconnect).Unless(!selected.Connected, "it is not connected"),
		ui.Bind("u", "undo move", s.undo).As("undo the last move").Unless(!s.canUndo, "there is no move to undo"),
		s.list.On("p", "connect a project", s.askProject).Quiet(),
		s.list.On("e", "edit its config", func(c model.AgentClient) { s.Edit(c.File, s.Refresh) }).Quiet(),
		ui.Bind("r", "reload", s.Refresh).Quiet(),
	}
}

func (s *Screen) undo() {
	s.Confirm("Undo the last move?", "The clients get their own servers back, with the secrets in clear. The connectors, roles and keys stay.", "Undo", func() {
		nav.Wait(s, "Putting the configs back", s.agents.Undo, func(restored []model.RestoredConfig, err error) {
			s.Refresh()
			var notes []string
			for _, config := range restored {
				notes = append(notes, config.Notes...)
			}
			switch done := "Put back " + plain.Count(len(restored), "config"); {
			case err != nil:
				s.Fail(err)
			case notes != nil:
				s.tell(done, notes...)
			default:
				s.Toast(done)
			}
		})
	})
}

func (s *Screen) tell(title string, paragraphs ...string) {
	s.Choose(title, plain.Text(ui.Sections(paragraphs...)), nav.Choice{Label: "Close"})
}
