//go:build unix

package integration

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/e2e/services"
	"patchbay/store/vault/vaulttest"
)

const (
	telegramKey = "PATCHBAY_TELEGRAM_TOKEN"
	// loggedIn is Higgsfield's program, which logs each call.
	loggedIn = `echo "$1" >> "$HOME/calls"
case "$1" in
version) echo "higgsfield v1.1.20 (abc) built today";;
account) echo '{"credits": 3.5, "email": "a@b.c", "subscription_plan_type": "plus"}';;
auth) echo "refreshing"; echo account-token;;
esac`
	loggedOut = `[ "$1" = version ] && echo "higgsfield 1.1.20" && exit; echo "Error: No workspace selected"; echo "Hint: hf" >&2; exit 3`
)

type rig struct {
	*Board
	t       *testing.T
	home    string
	clock   *services.Clock
	servers map[string]*services.Server // by the name of the key that each takes
}

var goodKeys = map[string]string{
	higgsfieldKey: services.HiggsfieldKey, ghToken: services.GitHubToken, telegramKey: services.TelegramToken, typeSafeKey: services.TypeSafeKey,
}

// newRig has no keys. Its higgsfield and gh stand before any real ones on the PATH.
func newRig(t *testing.T, higgsfield string) *rig {
	vaulttest.Use(t)
	r := &rig{t: t, home: t.TempDir(), clock: &services.Clock{}, servers: map[string]*services.Server{
		higgsfieldKey: services.Higgsfield(t), ghToken: services.GitHub(t), telegramKey: services.Telegram(t), typeSafeKey: services.TypeSafe(t),
	}}
	for name, value := range map[string]string{
		"HOME": r.home, "PATH": r.home + ":/usr/bin:/bin", higgsfieldKey: "", ghToken: "", gitHubToken: "", telegramKey: "", typeSafeKey: "",
		"PATCHBAY_HIGGSFIELD_API_BASE": r.servers[higgsfieldKey].URL, "PATCHBAY_HIGGSFIELD_MCP_URL": r.servers[higgsfieldKey].URL + "/mcp",
		"PATCHBAY_GITHUB_API_BASE": r.servers[ghToken].URL, "PATCHBAY_TELEGRAM_API_BASE": r.servers[telegramKey].URL,
		"PATCHBAY_JEV_BASE_URL": r.servers[typeSafeKey].URL,
	} {
		t.Setenv(name, value)
	}
	r.write(filepath.Join(r.home, "higgsfield"), "#!/bin/sh\n"+higgsfield)
	r.write(filepath.Join(r.home, "gh"), "#!/bin/sh\n")
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	r.must(err)
	r.Board = New(o)
	r.Board.clock = r.clock
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(path, text string) { r.must(os.WriteFile(path, []byte(text), 0o755)) }

// cards is each plugin's status, checks and actions, as lines.
func (r *rig) cards() string {
	r.t.Helper()
	all, err := r.Check(r.t.Context(), nil)
	r.must(err)
	if encoded := string(model.JSON(all)); strings.Contains(encoded, "canary") || strings.Contains(encoded, "null") {
		r.t.Errorf("a key or a null shows in %s", encoded)
	}
	var text strings.Builder
	for _, p := range all {
		fmt.Fprintln(&text, p.ID, p.Status, p.Mode)
		for _, mode := range append(p.Modes, model.PluginMode{ID: p.ID, PluginState: p.PluginState}) {
			fmt.Fprintln(&text, mode.ID, "active:", mode.Active)
			for _, check := range mode.Checks {
				fmt.Fprintf(&text, "%v %s (%s)\n", check.OK, check.Label, check.Detail)
			}
			for _, action := range mode.Actions {
				fmt.Fprint(&text, action.ID, ",")
			}
		}
	}
	return text.String()
}

func (r *rig) want(parts ...string) {
	r.t.Helper()
	cards := r.cards()
	for _, part := range parts {
		if !strings.Contains(cards, part) {
			r.t.Errorf("%q is not in:\n%s", part, cards)
		}
	}
}

func TestWithNoKeysNothingIsCalled(t *testing.T) {
	r := newRig(t, "exit 1")
	r.want("higgsfield off mode auto → none", "github partial", "telegram off", "typesafe off", "false API key valid (no key)", "(needs TYPESAFE_API_KEY)\ndocs,")
	for _, server := range r.servers {
		if calls := server.Calls(""); len(calls) > 0 {
			t.Errorf("called %v", calls)
		}
	}
}

func TestChecksRunSideBySideAndAreKept(t *testing.T) {
	r := newRig(t, loggedIn)
	r.must(r.org.Keys.SetAll(t.Context(), goodKeys))
	// No service answers until all four have been asked, and the first cards have been shown.
	var asked sync.WaitGroup
	asked.Add(len(r.servers) + 1)
	for _, server := range r.servers {
		server.Script("GET", func(w http.ResponseWriter, request *http.Request) {
			asked.Done()
			asked.Wait()
			services.Reply(http.StatusUnauthorized, `{"ok":false}`)(w, request)
		})
	}
	shown := sync.OnceFunc(asked.Done)
	_, err := r.Check(t.Context(), func([]model.Plugin) { shown() })
	r.must(err)
	r.want("false API key valid (rejected by Higgsfield (401))", "rejected by GitHub (401)", "rejected by Telegram (401)", "rejected by TypeSafe (401)")

	r.must(r.org.Keys.Set(t.Context(), higgsfieldKey, "other:key"))
	r.must(r.org.Keys.Set(t.Context(), higgsfieldKey, services.HiggsfieldKey))
	r.want("true API key valid (accepted)", "rejected by GitHub")
	if calls, _ := os.ReadFile(filepath.Join(r.home, "calls")); len(strings.Fields(string(calls))) != 3 {
		t.Errorf("three checks ran higgsfield as %q", calls)
	}
	r.must(r.clock.Sleep(t.Context(), time.Minute))
	r.want("higgsfield ready", "github ready", "telegram ready", "typesafe partial",
		"true CLI installed (1.1.20)", "true Logged in (a@b.c · plus · 3.5 credits)", "true MCP reachable (ok)", "(@octocat)", "(@demo_bot)")
}

func TestKeyVerdicts(t *testing.T) {
	const (
		hf = " API key valid ("
		gh = " Token (GH_TOKEN or GITHUB_TOKEN) ("
		tg = " Bot token (PATCHBAY_TELEGRAM_TOKEN) ("
		ts = " API key (TYPESAFE_API_KEY) ("
	)
	for _, c := range []struct {
		key, value string
		answer     http.HandlerFunc
		want       string
	}{
		{higgsfieldKey, "", services.Drop, "false" + hf + "not checked)"},
		{higgsfieldKey, "", services.Reply(500, ""), "false" + hf + "not checked)"},
		{higgsfieldKey, "", services.Reply(403, ""), "false" + hf + "not checked (403: credits?))"},
		{higgsfieldKey, "canary", nil, "false" + hf + "malformed"},
		{ghToken, "", services.Drop, "true" + gh + "not checked)"},
		{ghToken, "", services.Reply(403, "", "x-ratelimit-remaining", "0"), "true" + gh + "not checked)"},
		{ghToken, "", services.Reply(429, ""), "true" + gh + "not checked)"},
		{ghToken, "a canary", nil, "false" + gh + "malformed)"},
		{gitHubToken, services.GitHubToken, nil, "true" + gh + "@octocat; the github connector reads only GH_TOKEN)"},
		{telegramKey, "", services.Drop, "true" + tg + "not checked)"},
		{telegramKey, "", services.Reply(429, `{"ok":false}`), "true" + tg + "not checked)"},
		{telegramKey, "", services.Reply(404, "<html>"), "true" + tg + "not checked)"},
		{telegramKey, "", services.Reply(404, `{"ok":false}`), "false" + tg + "rejected by Telegram (404))"},
		{telegramKey, "", services.Reply(421, `{"ok":false}`), "false" + tg + "rejected by Telegram (421))"},
		{telegramKey, "1:canary/getUpdates?", nil, "false" + tg + "malformed)"},
		{typeSafeKey, "", services.Drop, "true" + ts + "not checked)"},
	} {
		r := newRig(t, "exit 1")
		t.Setenv(c.key, cmp.Or(c.value, goodKeys[c.key]))
		if c.answer != nil {
			r.servers[c.key].Script("GET", c.answer)
		}
		r.want(c.want)
		if strings.Contains(c.want, "malformed") && len(r.servers[c.key].Calls("")) > 0 {
			t.Errorf("a malformed %s was sent", c.key)
		}
	}
}

func TestHiggsfieldModes(t *testing.T) {
	for _, c := range []struct{ mode, key, program, effective, active string }{
		{"auto", "a:b", loggedIn, "api", "api"}, {"auto", "", loggedIn, "account", "account"}, {"auto", "", loggedOut, "none", "account"},
		{"account", "a:b", loggedIn, "account", "account"}, {"account", "a:b", loggedOut, "none", "account"},
		{"api", "a:b", loggedOut, "api", "api"}, {"api", "", loggedIn, "none", "api"},
	} {
		r := newRig(t, c.program)
		t.Setenv(higgsfieldKey, c.key)
		r.must(r.org.SetHiggsfieldMode(t.Context(), c.mode))
		r.want("mode "+c.mode+" → "+c.effective, c.active+" active: true")
		h, err := r.Higgsfield(t.Context())
		if err != nil || h.Effective != c.effective || h.LoggedIn != (c.program == loggedIn) || h.API.KeySet != (h.API.Valid != nil) || h.CLI.Version != "1.1.20" {
			t.Errorf("%+v gave %s, %v", c, model.JSON(h), err)
		}
	}
}

func TestLogin(t *testing.T) {
	r := newRig(t, loggedOut)
	r.want("false Logged in (No workspace selected)")
	if calls := r.servers[higgsfieldKey].Calls(""); len(calls) > 0 {
		t.Errorf("with no login, Higgsfield got %v", calls)
	}
	r.write(filepath.Join(r.home, "higgsfield"), "#!/bin/sh\n"+`[ "$2" = login ] && echo "Open https://login.example/x?s=1 now" >&2 && exit`+"\n"+loggedIn)
	started, err := r.StartLogin(t.Context())
	if err != nil || !started.Started || started.URL != "https://login.example/x?s=1" {
		t.Errorf("got %+v, %v", started, err)
	}
	r.servers[higgsfieldKey].Script("/mcp", services.Reply(403, ""), services.Drop)
	r.want("true Logged in", "false MCP reachable (unauthorized)")
	r.want("false MCP reachable (unreachable)")
}

func TestTheBrowserOutlivesTheLogin(t *testing.T) {
	// The browser removes the file once it is there, and gives up by itself.
	r := newRig(t, `(for i in $(seq 300); do rm "$HOME/ping" && exit; sleep 0.1; done) >/dev/null 2>&1 &`)
	r.must(r.Login(t.Context(), func(_, _ string) {}))
	ping := filepath.Join(r.home, "ping")
	r.must(os.WriteFile(ping, nil, 0o600))
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ping); err != nil {
			return
		}
	}
	t.Error("the browser was ended with the login")
}

func TestTypeSafeActionsEditModelsWithoutLoss(t *testing.T) {
	r := newRig(t, "exit 1")
	file := filepath.Join(r.org.Dir, "models.yaml")
	const before = "# ours\r\ntiers:\r\n  decision: openrouter/typesafe/jev-router # old\r\n\r\nfuture: 1\r\n"
	r.write(file, before)
	act := func(action string) error {
		_, err := Act(t.Context(), r.org, TypeSafeID, action)
		return err
	}
	if !model.Is(act(ActionUseJev), model.NoKey) || !model.Is(act(ActionRoutingOn), model.NoKey) || !model.Is(act("docs"), model.NotFound) {
		t.Error("an action ran with no key, or with an unknown name")
	}
	t.Setenv(typeSafeKey, services.TypeSafeKey)
	r.want("typesafe partial", "false Jev decides (openrouter/typesafe/jev-router decides instead)", "use_jev,routing_on,docs,")
	r.must(act(ActionUseJev))
	r.want("typesafe ready", "true Jev decides (jev-latest)", "true Jev runs checks ()\nrouting_off,docs,")
	r.must(act(ActionRoutingOff))
	r.want("typesafe partial", "false Jev routes requests (routing.jev is false)", "\nrouting_on,docs,")
	r.must(act(ActionRoutingOn))
	after, _ := os.ReadFile(file)
	if !strings.HasPrefix(string(after), strings.Replace(before, "openrouter/typesafe/jev-router", "jev-latest", 1)) || !strings.Contains(string(after), "jev: true") {
		t.Errorf("models.yaml is %q", after)
	}

	r.write(file, "tiers: [")
	r.want("github partial", "models.yaml")
}
