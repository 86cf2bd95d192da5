package org

import (
	"slices"

	"patchbay/base/model"
	"patchbay/store/yamledit"
)

// longestFlowList is the most tools that a new list has on one line.
const longestFlowList = 4

// Draft is a file's next version, checked but not yet written, and the step that writes it.
type Draft struct {
	Next *File
	Step Step
}

func (f *File) edit(patch yamledit.Patch) (Draft, error) {
	if f.Problem != nil && f.Data == nil {
		return Draft{}, f.Problem.Err()
	}
	data, err := yamledit.Apply(f.Path, f.Data, patch)
	if err != nil {
		return Draft{}, err
	}
	next := parseFile(Place{f.Kind, f.Path}, data)
	if next.Problem != nil {
		return Draft{}, next.Problem.Err()
	}
	return Draft{next, Step{Path: f.Path, Before: hash(f.Data), Data: data}}, nil
}

// WithConnector makes the file describe c. Tags stay as they are if c has none.
func (f *File) WithConnector(c model.Connector) (Draft, error) {
	patch := yamledit.Patch{{Name: "id", Value: c.ID}, {Name: "type", Value: "mcp"}, {Name: "description", Value: c.Description}}
	if c.Tags != nil {
		patch = append(patch, yamledit.Field{Name: "tags", Value: c.Tags})
	}
	var old *model.Server
	if f.Connector != nil {
		old = &f.Connector.Server
	}
	return f.edit(append(patch,
		yamledit.Field{Name: "source", Value: unless(c.Source == "", c.Source)},
		yamledit.Field{Name: "server", Value: serverPatch(c.Server, old)}))
}

// WithTools gives a connector's file a new tools list.
func (f *File) WithTools(tools model.Allowlist) (Draft, error) {
	return f.edit(yamledit.Set(toolsValue(tools), "server", "tools"))
}

// WithRole makes the file describe a role's description and lists. What has not changed stays as it was typed.
func (f *File) WithRole(role model.Role) (Draft, error) {
	old := model.Role{}
	patch := yamledit.Set(role.ID, "role")
	if f.Role != nil {
		old, patch = *f.Role, nil
	}
	if role.Description != old.Description {
		patch = append(patch, yamledit.Field{Name: "description", Value: unless(role.Description == "", role.Description)})
	}
	for _, list := range []struct {
		name      string
		next, old []string
	}{{"mcp", role.MCP, old.MCP}, {"skills", role.Skills, old.Skills}} {
		if f.Role == nil || !slices.Equal(list.next, list.old) {
			patch = append(patch, yamledit.Field{Name: list.name, Value: list.next})
		}
	}
	return f.edit(patch)
}

// WithTier gives a tier in models.yaml a model.
func (f *File) WithTier(tier, name string) (Draft, error) {
	return f.edit(yamledit.Set(name, "tiers", tier))
}

// WithJevRouting sets routing.jev in models.yaml.
func (f *File) WithJevRouting(on bool) (Draft, error) {
	return f.edit(yamledit.Set(on, "routing", "jev"))
}

// ServerText is a server block as patchbay would write it.
func ServerText(server model.Server) string { return yamledit.Render(serverPatch(server, nil)) }

// serverPatch leaves out what is empty or the default, except where the old block already meant just that.
func serverPatch(s model.Server, old *model.Server) yamledit.Patch {
	patch := yamledit.Patch{
		{Name: "transport", Value: string(s.Transport)},
		{Name: "command", Value: unless(s.Command == "", s.Command)},
		{Name: "args", Value: unless(len(s.Args) == 0, s.Args)},
		{Name: "url", Value: unless(s.URL == "", s.URL)},
		{Name: "env", Value: unless(len(s.Env) == 0, s.Env)},
		{Name: "env_keys", Value: unless(len(s.EnvKeys) == 0, s.EnvKeys)},
		{Name: "headers", Value: unless(len(s.Headers) == 0, s.Headers)},
		{Name: "bearer_command", Value: unless(len(s.BearerCommand) == 0, s.BearerCommand)},
		{Name: "tools", Value: toolsValue(s.Tools)},
		{Name: "timeout_ms", Value: unless(s.TimeoutMS == 0 || s.TimeoutMS == model.DefaultTimeoutMS, s.TimeoutMS)},
		{Name: "keys_in_args", Value: unless(!s.KeysInArgs, true)},
	}
	if old == nil {
		return patch
	}
	changes := patch[:0]
	for i, before := range serverPatch(*old, nil) {
		if patch[i].Value != nil || before.Value != nil {
			changes = append(changes, patch[i])
		}
	}
	return changes
}

// toolsValue omits the field for "every tool": Shibaox reads an empty list as no tool.
func toolsValue(tools model.Allowlist) any {
	if len(tools) > longestFlowList {
		return yamledit.Lines(tools)
	}
	return unless(tools.All(), []string(tools))
}

func unless(absent bool, value any) any {
	if absent {
		return nil
	}
	return value
}
