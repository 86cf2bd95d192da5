package integration

import (
	"cmp"
	"fmt"
	"slices"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/client/higgsfield"
	"patchbay/core/plugin"
	"patchbay/core/reason"
)

// The ids of the actions that do more than open an address or copy a command.
const (
	ActionLogin      = "login"
	ActionConnectKey = "connect_key"
	ActionUseJev     = "use_jev"
	ActionRoutingOn  = "routing_on"
	ActionRoutingOff = "routing_off"
)

// The plugins that can be named, beside plugin.HiggsfieldID.
const (
	GitHubID   = "github"
	TypeSafeID = "typesafe"
)

const (
	// NoMode is the effective mode while neither way to Higgsfield can generate.
	NoMode         = "none"
	higgsfieldSite = "https://higgsfield.ai"
)

func (s survey) plugins() []model.Plugin {
	return []model.Plugin{s.higgsfield(), s.gitHub(), s.telegram(), s.typeSafe()}
}

// check shows a probe. One that gave no verdict passes only with trusting.
func (s survey) check(label string, id probeID, trusting bool) model.PluginCheck {
	f, done := s.found[id]
	unsure := f.verdict == notChecked
	return model.PluginCheck{
		Label: label, OK: f.verdict == passed || unsure && trusting, Detail: plain.Line(f.detail),
		Running: !done, Unsure: unsure, Broken: done && f.verdict == failed,
	}
}

func (s survey) state(checks []model.PluginCheck, keyNames []string, actions []model.PluginAction, brings model.Brings) model.PluginState {
	state := model.PluginState{Status: model.PluginPartial, Checks: checks, Keys: []model.KeyPresence{}, Actions: actions, Brings: brings}
	if !slices.ContainsFunc(checks, func(c model.PluginCheck) bool { return !c.OK }) {
		state.Status = model.PluginReady
	} else if !slices.ContainsFunc(checks, func(c model.PluginCheck) bool { return c.OK }) {
		state.Status = model.PluginOff
	}
	for _, name := range keyNames {
		state.Keys = append(state.Keys, model.KeyPresence{Name: name, Present: s.present(name)})
	}
	// These two are lists in JSON also when they are empty.
	state.Brings.Connectors = append([]string{}, brings.Connectors...)
	state.Brings.Skills = append([]string{}, brings.Skills...)
	return state
}

func link(id, label, address string) model.PluginAction {
	return model.PluginAction{ID: id, Label: label, Href: address}
}

func (s survey) loggedIn() bool {
	return s.found[higgsfieldCLI].verdict == passed && s.found[higgsfieldLogin].verdict == passed
}

// modes gives the mode that a task gets, and whether that one can generate.
func (s survey) modes() (active string, choice model.ModeChoice) {
	active = plugin.ModeFor(s.settings.HiggsfieldMode, s.present(higgsfieldKey))
	choice = model.ModeChoice{Configured: s.settings.HiggsfieldMode, Effective: NoMode}
	if active == plugin.ModeAPI && s.present(higgsfieldKey) || active == plugin.ModeAccount && s.loggedIn() {
		choice.Effective = active
	}
	return active, choice
}

func (s survey) higgsfield() model.Plugin {
	active, choice := s.modes()
	row := model.Plugin{
		ID: plugin.HiggsfieldID, Name: "Higgsfield", Description: "Generate images, video and audio.",
		Modes: []model.PluginMode{s.higgsfieldAccount(), s.higgsfieldAPI()}, Mode: &choice,
	}
	for i, mode := range row.Modes {
		if mode.ID == active {
			row.Modes[i].Active, row.PluginState = true, mode.PluginState
		}
	}
	return row
}

func (s survey) higgsfieldAccount() model.PluginMode {
	installed, login := s.check("CLI installed", higgsfieldCLI, false), s.check("Logged in", higgsfieldLogin, false)
	if !installed.OK {
		login = model.PluginCheck{Label: login.Label, Running: installed.Running}
	}
	server := model.PluginCheck{Label: "MCP reachable", Running: login.Running}
	if reach := s.found[higgsfieldLogin].reach; login.OK {
		server.OK, server.Detail, server.Running = reach == model.ReachOK, string(reach), reach == ""
		server.Broken = !server.OK && !server.Running
	}
	ids := []string{plugin.HiggsfieldID}
	return model.PluginMode{
		ID: plugin.ModeAccount, Name: "Account", Billing: "plan credits",
		Description: "Higgsfield's MCP server, through its CLI's login. Billed to the account's plan credits.",
		PluginState: s.state([]model.PluginCheck{installed, login, server}, nil, []model.PluginAction{
			{ID: "install", Label: "Install command", Command: higgsfield.InstallCommand},
			link(ActionLogin, "Log in", "/integrations/higgsfield/login"),
			link("signup", "Create account", s.settings.HiggsfieldSignupURL),
			link("open", "Open Higgsfield", higgsfieldSite),
		}, model.Brings{Connectors: ids, Skills: ids, Builtin: ids}),
	}
}

func (s survey) higgsfieldAPI() model.PluginMode {
	connect := "Connect API key"
	if s.present(higgsfieldKey) {
		connect = "Manage API key"
	}
	skills := []string{plugin.HiggsfieldID, "higgsfield-app"}
	return model.PluginMode{
		ID: plugin.ModeAPI, Name: "API", Billing: "developer account",
		Description: "Four tools over Higgsfield's API, with a developer key. Billed to the developer account.",
		PluginState: s.state(
			[]model.PluginCheck{{Label: "API key saved", OK: s.present(higgsfieldKey)}, s.check("API key valid", higgsfieldAPI, false)},
			[]string{higgsfieldKey},
			[]model.PluginAction{link(ActionConnectKey, connect, plugin.KeysPage), link("docs", "API docs", "https://docs.higgsfield.ai/docs")},
			model.Brings{Skills: skills, Builtin: skills, Tools: []string{plugin.GenerateTool, plugin.StatusTool, plugin.CancelTool, plugin.UploadTool}}),
	}
}

// gitHubKey is the token that gh would use.
func (s survey) gitHubKey() string {
	if !s.present(ghToken) && s.present(gitHubToken) {
		return gitHubToken
	}
	return ghToken
}

func (s survey) gitHub() model.Plugin {
	token := s.check("Token (GH_TOKEN or GITHUB_TOKEN)", gitHubUser, true)
	if token.OK && s.gitHubKey() != ghToken {
		token.Detail += "; the github connector reads only GH_TOKEN"
	}
	return model.Plugin{
		ID: GitHubID, Name: "GitHub", Description: "Repositories, issues and pull requests, through gh and a token.",
		PluginState: s.state([]model.PluginCheck{s.check("gh installed", ghProgram, false), token}, []string{ghToken, gitHubToken}, []model.PluginAction{
			link("install", "Install gh", "https://cli.github.com"),
			link("token", "Create a token", "https://github.com/settings/personal-access-tokens/new"),
			link("docs", "GitHub CLI docs", "https://cli.github.com/manual"),
		}, model.Brings{Connectors: []string{GitHubID}}),
	}
}

func (s survey) telegram() model.Plugin {
	key := s.settings.TelegramTokenKey
	return model.Plugin{
		ID: "telegram", Name: "Telegram", Description: "A bot's token, for the connectors that name it in env_keys.",
		PluginState: s.state([]model.PluginCheck{s.check("Bot token ("+key+")", telegramBot, true)}, []string{key}, []model.PluginAction{
			link("botfather", "Create a bot", "https://t.me/BotFather"),
			link("docs", "Bot API docs", "https://core.telegram.org/bots/api"),
		}, model.Brings{}),
	}
}

func (s survey) typeSafe() model.Plugin {
	decides := model.PluginCheck{Label: "Jev decides", OK: s.models.JevDecides(), Detail: s.models.Tiers[reason.Decision]}
	routes := model.PluginCheck{Label: "Jev routes requests", OK: s.models.JevRoutes(), Detail: "no request yet"}
	checks := model.PluginCheck{Label: "Jev runs checks", OK: decides.OK}
	noKey := ""
	if !s.present(typeSafeKey) {
		noKey = "needs " + typeSafeKey
	}
	switch llm := s.models.DecidingLLM(); {
	case s.modelsErr != nil:
		decides.Detail, decides.Broken = plain.Line(s.modelsErr.Error()), true
	case llm != "":
		decides.Detail = plain.Line(llm) + " decides instead"
	case !decides.OK:
		decides.Detail = cmp.Or(noKey, "tiers.decision is not set")
	}
	switch last, routed := s.models.LastRoute(); {
	case routes.OK && routed:
		routes.Detail = fmt.Sprintf("last: %s %.2f", plain.Line(last.Intent), last.Confidence)
	case !routes.OK && s.models.Routing.Jev != nil:
		routes.Detail = cmp.Or(noKey, "routing.jev is false")
	case !routes.OK:
		routes.Detail = cmp.Or(noKey, "off while Jev does not decide")
	}
	if !checks.OK {
		checks.Detail = cmp.Or(noKey, "needs Jev to decide")
	}

	var actions []model.PluginAction
	if noKey == "" && !decides.OK {
		actions = append(actions, model.PluginAction{ID: ActionUseJev, Label: "Use Jev for decisions"})
	}
	if routes.OK {
		actions = append(actions, model.PluginAction{ID: ActionRoutingOff, Label: "Stop routing requests"})
	} else if noKey == "" {
		actions = append(actions, model.PluginAction{ID: ActionRoutingOn, Label: "Route requests with Jev"})
	}
	return model.Plugin{
		ID: TypeSafeID, Name: "TypeSafe / Jev", Description: "A typed model that decides, checks and routes for a fraction of a cent.",
		PluginState: s.state([]model.PluginCheck{s.check("API key ("+typeSafeKey+")", typeSafeAPI, true), decides, routes, checks}, []string{typeSafeKey},
			append(actions, link("docs", "TypeSafe docs", "https://docs.typesafe.ai")), model.Brings{Skills: []string{"typesafe-ai"}}),
	}
}
