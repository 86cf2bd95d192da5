package org

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/web"
	"patchbay/store/yamledit"
)

// MaxTimeoutMS is the longest timeout_ms: about 24 days.
const MaxTimeoutMS = math.MaxInt32

func parseFile(place Place, data []byte) *File {
	file := &File{Kind: place.Kind, Path: place.Path, Data: data}
	root := yamledit.Parse(place.Path, data)
	switch {
	case !root.Present():
	case place.Kind == CatalogFile:
		file.Connector = parseEntry(file, root)
	case place.Kind == RoleFile:
		file.Role = parseRole(file, root)
	default:
		file.Models = parseModels(root)
	}
	if file.Problem = root.Problem(); file.Problem != nil {
		file.Connector, file.Role, file.Models = nil, nil, nil
	}
	return file
}

func required(field yamledit.Value) string {
	text := strings.TrimSpace(field.Text())
	if text == "" {
		field.Fail("is required")
	}
	return text
}

func parseID(file *File, field yamledit.Value) {
	id := required(field)
	if model.CheckID(id) != nil {
		field.Fail("must be letters, digits, -, _ and :, starting with a letter or digit")
		return
	}
	file.ID, file.IDLine = id, field.Line()
}

// names reads a list of names, each once.
func names(field yamledit.Value) []string {
	seen := map[string]bool{}
	list := field.List()
	unique := list[:0]
	for _, name := range list {
		if name = strings.TrimSpace(name); name == "" {
			field.Fail("has an empty item")
		}
		if !seen[name] {
			unique, seen[name] = append(unique, name), true
		}
	}
	return unique
}

func parseEntry(file *File, root yamledit.Value) *model.Connector {
	parseID(file, root.Field("id"))
	required(root.Field("type"))
	file.Type = root.Field("type").Word("mcp", "team", "workflow", "skill", "plugin", "tool")
	if file.Type != "mcp" || !root.Field("server").Present() {
		return nil
	}
	connector := &model.Connector{
		ID:          file.ID,
		Description: strings.TrimSpace(root.Field("description").Text()),
		Source:      root.Field("source").Text(),
		Server:      parseServer(root.Field("server")),
	}
	if tags := root.Field("tags").List(); len(tags) > 0 {
		connector.Tags = tags
	}
	if connector.Server.Tools.All() {
		refuseStrayTools(root)
	}
	return connector
}

// refuseStrayTools fails a field that was meant as the tools list. Ignored like other unknown fields, it would allow every tool.
func refuseStrayTools(root yamledit.Value) {
	if stray := root.Field("tools"); stray.Present() {
		stray.Fail("limits nothing here: indent it under server")
	}
	for _, block := range []yamledit.Value{root.Field("server"), root} {
		for name, field := range block.Fields() {
			if name != "tools" && field.Present() && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), "s"), "tool") {
				field.Fail("limits nothing: list the allowed tools in server.tools")
			}
		}
	}
}

func parseServer(block yamledit.Value) model.Server {
	required(block.Field("transport"))
	server := model.Server{
		Transport:  model.Transport(block.Field("transport").Word(string(model.Stdio), string(model.HTTP))),
		Command:    strings.TrimSpace(block.Field("command").Text()),
		Args:       block.Field("args").List(),
		URL:        strings.TrimSpace(block.Field("url").Text()),
		Env:        block.Field("env").Map(),
		EnvKeys:    names(block.Field("env_keys")),
		Headers:    block.Field("headers").Map(),
		TimeoutMS:  cmp.Or(block.Field("timeout_ms").Int(1, MaxTimeoutMS), model.DefaultTimeoutMS),
		KeysInArgs: block.Field("keys_in_args").Bool(),
	}
	if tools := names(block.Field("tools")); len(tools) > 0 {
		server.Tools = tools
	}
	bearer := block.Field("bearer_command")
	if bearer.Present() {
		if server.BearerCommand = bearer.List(); len(server.BearerCommand) == 0 || slices.Contains(server.BearerCommand, "") {
			bearer.Fail("must list a program and its arguments, none of them empty")
		}
	}
	switch server.Transport {
	case model.Stdio:
		required(block.Field("command"))
		if bearer.Present() {
			bearer.Fail("is for http servers only")
		}
	case model.HTTP:
		if _, err := web.Parse(required(block.Field("url"))); err != nil {
			block.Field("url").Fail("must be an http:// or https:// URL")
		}
	}
	return server
}

func parseRole(file *File, root yamledit.Value) *model.Role {
	parseID(file, root.Field("role"))
	file.MCPLine, file.SkillsLine = root.Field("mcp").Line(), root.Field("skills").Line()
	return &model.Role{
		ID:           file.ID,
		Name:         file.ID,
		Description:  strings.TrimSpace(root.Field("description").Text()),
		Tools:        names(root.Field("tools")),
		MCP:          names(root.Field("mcp")),
		Skills:       names(root.Field("skills")),
		SystemPrompt: root.Field("system_prompt").Text(),
		ModelTier:    root.Field("model_tier").Word("strong", "cheap", "local", "decision"),
		Runtime:      root.Field("runtime").Text(),
		MaxSteps:     root.Field("max_steps").Int(1, math.MaxInt32),
		MaxTurns:     root.Field("max_turns").Int(1, math.MaxInt32),
		Protected:    root.Field("permissions").Field("protected").List(),
	}
}

func parseModels(root yamledit.Value) *model.Models {
	models := &model.Models{
		Tiers:     root.Field("tiers").Map(),
		Gates:     root.Field("gates").Map(),
		Roles:     map[string]model.RoleModel{},
		Providers: map[string]model.ProviderOverride{},
	}
	for id, role := range root.Field("roles").Fields() {
		models.Roles[id] = model.RoleModel{Model: role.Field("model").Text(), Runtime: role.Field("runtime").Text()}
	}
	for id, provider := range root.Field("providers").Fields() {
		models.Providers[id] = model.ProviderOverride{APIKeyEnv: provider.Field("api_key_env").Text(), BaseURL: provider.Field("base_url").Text()}
	}
	routing := root.Field("routing")
	if jev := routing.Field("jev"); jev.Present() {
		models.Routing.Jev = new(jev.Bool())
	}
	if least := routing.Field("cheap_min_confidence"); least.Present() {
		models.Routing.CheapMinConfidence = new(least.Float(0, 1))
	}
	return models
}

// InfoPath is where org.yaml is.
func (d *Dir) InfoPath() string { return filepath.Join(d.Path, infoFile) }

// Info reads org.yaml. Without one, the org is named after its folder.
func (d *Dir) Info() (model.OrgInfo, error) {
	root := yamledit.Load(d.InfoPath())
	info := model.OrgInfo{
		Organization: cmp.Or(root.Field("organization").Text(), filepath.Base(d.Path)),
		Adapter:      root.Field("adapter").Text(),
		PerRunUSD:    root.Field("budgets").Field("per_run_usd").Float(0, math.MaxFloat64),
	}
	if problem := root.Problem(); problem != nil {
		return info, problem.Err()
	}
	return info, nil
}

// FilesNaming lists the teams and workflows that name a role. Shibaox does not load an org in which it is missing.
func (d *Dir) FilesNaming(role string) []string {
	var paths []string
	for _, path := range yamlFiles(filepath.Join(d.Path, "teams")) {
		if team := yamledit.Load(path); team.Field("lead").Text() == role || slices.Contains(team.Field("roles").List(), role) {
			paths = append(paths, path)
		}
	}
	for _, path := range yamlFiles(filepath.Join(d.Path, "workflows")) {
		for _, node := range yamledit.Load(path).Field("nodes").Fields() {
			if node.Field("role").Text() == role {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths
}
