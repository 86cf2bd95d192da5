package clients

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/agents"
	"patchbay/core/org"
	"patchbay/ui"
	"patchbay/views/nav"
)

func (s *Screen) askProject(c model.AgentClient) {
	s.Ask(nav.Prompt{
		Title:  "Connect " + c.Name + " in a project",
		Fields: []ui.Field{{Label: "Folder", Value: ".", Required: true}},
		Done:   func(values []string) { s.pickRole(c, values[0]) },
	})
}

func (s *Screen) pickRole(c model.AgentClient, project string) {
	nav.Wait(s, "Reading the roles", func(context.Context) (*org.Snapshot, error) { return s.org.Runnable() }, func(snapshot *org.Snapshot, err error) {
		if err != nil {
			s.Fail(err)
			return
		}
		// Its present role comes first, so that enter alone takes nothing away.
		roles := slices.Clone(snapshot.Roles)
		if i := slices.IndexFunc(roles, func(role model.Role) bool { return role.ID == c.Role }); i > 0 {
			roles = slices.Concat(roles[i:i+1], roles[:i], roles[i+1:])
		}
		nav.Pick(s, "A role for "+c.Name, roles,
			func(role model.Role) ui.Row { return ui.Row{Title: role.ID, Note: strings.Join(role.MCP, ", ")} },
			func(role model.Role) {
				s.preview(c, agents.ConnectRequest{Client: c.ID, Project: project, Serving: agents.Serving{Role: role.ID}, Progress: s.Progress})
			})
	})
}

// preview shows the entry before anything is written.
func (s *Screen) preview(c model.AgentClient, request agents.ConnectRequest) {
	printed := request
	printed.Print = true
	s.connect(printed, func(result model.ClientConnection) {
		readOnly := request
		readOnly.ReadOnly = true
		write := func(request agents.ConnectRequest) func() {
			return func() { s.connect(request, func(result model.ClientConnection) { s.connected(c, result) }) }
		}
		text := "It gets the tools of the " + plain.Line(result.Serves) + ", through one entry in " + path(result.File) + ". Nothing else in that file changes."
		s.Choose("Connect "+c.Name+"?",
			plain.Text(ui.Sections(append([]string{text}, result.Warnings...)...)),
			nav.Choice{Key: "y", Label: "Connect", Do: write(request)},
			nav.Choice{Key: "r", Label: "Reads only", Do: write(readOnly)},
			nav.Choice{Key: "c", Label: "Copy the entry", Do: func() { s.Copy("the entry", result.Entry) }})
	})
}

func (s *Screen) connect(request agents.ConnectRequest, done func(model.ClientConnection)) {
	work := func(ctx context.Context) (model.ClientConnection, error) { return s.agents.Connect(ctx, request) }
	nav.Wait(s, "Connecting", work, func(result model.ClientConnection, err error) {
		if s.Refresh(); err != nil {
			s.Fail(err)
		} else {
			done(result)
		}
	})
}

func (s *Screen) connected(c model.AgentClient, result model.ClientConnection) {
	if !result.Proven {
		s.Fail(model.Errorf(model.StartFailed, "The entry is written, but %s", result.Failure))
		return
	}
	proof := "Started as " + c.Name + " will start it, the gateway offers " + plain.Count(result.Tools, "tool") + "."
	s.tell(c.Name+" is connected", slices.Concat([]string{proof}, result.Warnings, []string{"Next, in " + result.Next + "."})...)
}

func (s *Screen) disconnect(c model.AgentClient) {
	configs := slices.DeleteFunc(slices.Clone(c.Configs), func(config model.ClientConfig) bool { return config.Serves == "" })
	ask := func(config model.ClientConfig) {
		s.Confirm("Disconnect "+c.Name+"?", "It loses the tools of the "+plain.Line(config.Serves)+". The entry leaves "+path(config.File)+".", "Disconnect", func() {
			s.Run("Disconnecting", func(ctx context.Context) error {
				_, err := s.agents.Disconnect(ctx, c.ID, config.Project)
				return err
			}, func() { s.Toast("Disconnected " + c.Name) })
		})
	}
	if len(configs) == 1 {
		ask(configs[0])
		return
	}
	nav.Pick(s, "Disconnect where?", configs, func(config model.ClientConfig) ui.Row {
		return ui.Row{ID: config.File + config.Project, Title: cmp.Or(path(config.Project), "Outside projects"), Note: config.Serves}
	}, ask)
}
