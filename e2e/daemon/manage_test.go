package daemon

import (
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

func TestEveryRouteAnswersAsDescribed(t *testing.T) {
	t.Parallel()
	r, described := newRig(t).withServer("-delay=1ms").start(), readDescription(t)
	api := r.overSocket()
	api.check = described.check
	api.expect("GET /health", "", 200, model.Version, r.Org)
	api.expect("GET /nowhere", "", 404, `"not_found"`)
	api.expect("PATCH /mcp", "", 404, `"not_found"`)
	connectorRoutes(r, api)
	skillRoutes(r, api)
	keyAndPluginRoutes(r, api)

	agent := api.with("Authorization", "Bearer "+r.issue("agent"))
	agent.expect("GET /api/agents/guide", "", 200)
	agent.expect("GET /api/agents/catalog", "", 200, "t.echo")
	agent.expect(execute, operation("t.echo", `{}`), 200)
	agent.expect(mcpRoute, initialize, 200)
	if _, err := exec.LookPath("git"); err != nil {
		described.seen["GET /skills/discover"] = true
	} else {
		r.Write("repo/lint/SKILL.md", "Run the linter.")
		script := "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm skills"
		if out, err := r.Program("/bin/sh", "-c", "cd ../repo && "+script).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		api.expect("GET /skills/discover?repo="+url.QueryEscape(r.Path("repo")), "", 200, `"id":"lint"`)
	}
	for pattern := range described.routes {
		if !described.seen[pattern] {
			t.Errorf("%s is described, and was never seen to succeed", pattern)
		}
	}
}

func connectorRoutes(r *rig, api caller) {
	add := "POST /mcp" + r.inOrg
	body := func(id, more string) string {
		return `{"id":"` + id + `","description":"d","server":{"transport":"http","url":"https://docs.example/mcp","headers":{"Authorization":"Bearer ${DOCS}"}}` + more + `}`
	}
	r.Write(r.Org+"/catalog/taken.yaml", "id: crew\ntype: team\ndescription: d\n")
	api.expect("GET /mcp", "", 400, "org parameter")
	api.expect("GET /mcp?org="+url.QueryEscape(r.Path("none")), "", 404)
	api.expect(add, body("docs", `,"roles":["assistant"]`), 200, `"env_keys":["DOCS"]`, `"roles":["assistant"]`, `{"name":"DOCS","present":false}`)
	api.expect(add, body("docs", ""), 409, `"exists"`)
	api.expect(add, body("docs", `,"replace":true`), 200, `"roles":["assistant"]`)
	api.expect(add, body("docs", `,"replace":true,"roles":[]`), 200, `"roles":[]`)
	api.expect(add, body("crew", ""), 409, `"not_mcp"`)
	api.expect(add, body("taken", ""), 409, `"catalog_file_collision"`)
	api.expect(add, body("other", `,"roles":["nobody"]`), 400, "nobody")
	if got := api.expect(add, strings.Replace(body("other", ""), "${DOCS}", "canary", 1), 400, `"secret_in_header"`); strings.Contains(got.body, "canary") {
		r.t.Errorf("the refusal repeats the secret: %s", got.body)
	}
	api.expect(add, `{"id":`, 400, `"bad_json"`)
	api.expect(add, `{"id":7}`, 400, `"bad_request"`)
	api.expect(add, ``, 400, `"bad_request"`)
	api.expect(add, `{"description":"`+strings.Repeat("x", 1_000_000)+`"}`, 413, `"too_large"`)
	if got, cli := api.expect("GET /mcp"+r.inOrg, "", 200), r.OK("mcp", "list", "--json"); got.body+"\n" != cli {
		r.t.Errorf("the API gave %s\nand the command %s", got.body, cli)
	}

	api.expect("PUT /roles/assistant"+r.inOrg, `{"mcp":["t","docs"]}`, 200, `"mcp":["t","docs"]`)
	api.expect("PUT /roles/assistant"+r.inOrg, `{"mcp":["crew"]}`, 400, "crew")
	api.expect("PUT /roles/nobody"+r.inOrg, `{}`, 404)
	api.expect("POST /mcp/docs/test"+r.inOrg, "", 200, `"ok":false`, "needs DOCS in the vault")
	api.expect("POST /mcp/crew/test"+r.inOrg, "", 404)
	r.OK("mcp", "allow", "t", "--tool", "echo")
	if got := api.expect("POST /mcp/t/test"+r.inOrg, "", 200, `"ok":true`); got.get("tools.#.name") != `["echo"]` {
		r.t.Errorf("the test gave %s", got.body)
	}
	r.process.WaitFor(`\[mcp t\] fetching`)
	api.expect("DELETE /mcp/crew"+r.inOrg, "", 404)
	api.expect("DELETE /mcp/docs"+r.inOrg, "", 200, `{"removed":true}`)
	api.expect("GET /roles"+r.inOrg, "", 200, `"mcp":["t"]`)
	api.expect("GET /registry/connectors", "", 200, `"id":"playwright"`)
}

func skillRoutes(r *rig, api caller) {
	const inline = `{"source":"inline","id":"pdf","content":"Read PDFs."}`
	api.expect("GET /skills"+r.inOrg, "", 200, "[]")
	api.expect("POST /skills"+r.inOrg, inline, 200, `"description":"Read PDFs."`)
	api.expect("POST /skills"+r.inOrg, inline, 200, `"reason":"exists"`)
	api.expect("POST /skills"+r.inOrg, `{"source":"builtin","id":"none"}`, 404)
	api.expect("PUT /roles/assistant"+r.inOrg, `{"skills":["pdf"]}`, 200, `"mcp":["t"]`)
	api.expect("GET /skills"+r.inOrg, "", 200, `"roles":["assistant"]`)
	api.expect("GET /skills/pdf"+r.inOrg, "", 200, `"content":"Read PDFs.`)
	api.expect("GET /skills/none"+r.inOrg, "", 404)
	api.expect("DELETE /skills/pdf"+r.inOrg, "", 409, `"in_use"`, `,"roles":["assistant"]}`)
	api.expect("DELETE /skills/pdf"+r.inOrg+"&detach=1", "", 200)
	api.expect("DELETE /skills/pdf"+r.inOrg, "", 404)
	api.expect("GET /registry/skills", "", 200, "anthropics/skills")
}

func keyAndPluginRoutes(r *rig, api caller) {
	api.expect("POST /plugins/typesafe/actions/use_jev", "", 409, `"no_key"`)
	api.expect("PUT /keys/TYPESAFE_API_KEY", `{"value":"a-long-canary-value"}`, 200)
	api.expect("PUT /keys/lower", `{"value":"x"}`, 400)
	api.expect("PUT /keys/EMPTY", ``, 400)
	if got := api.expect("GET /keys", "", 200, `"source":"vault"`); strings.Contains(got.body, "canary") {
		r.t.Errorf("the list shows the key: %s", got.body)
	}
	api.expect("POST /plugins/typesafe/actions/use_jev", "", 200, `"decision":"jev-latest"`)
	api.expect("POST /plugins/typesafe/actions/routing_off", "", 200, `"routing":{"jev":false}`)
	api.expect("POST /plugins/typesafe/actions/dance", "", 404)
	api.expect("POST /plugins/github/actions/use_jev", "", 404)
	api.expect("DELETE /keys/TYPESAFE_API_KEY", "", 200, `"removed":true`)
	api.expect("DELETE /keys/TYPESAFE_API_KEY", "", 200, `"removed":false`)

	api.expect("GET /plugins", "", 200, `"id":"telegram"`)
	api.expect("PUT /integrations/higgsfield", `{"mode":"both"}`, 400)
	api.expect("PUT /integrations/higgsfield", `{"mode":"api"}`, 200, `"mode":"api"`)
	api.expect("GET /integrations/higgsfield", "", 200, `"mode":"api"`)
	if _, err := exec.LookPath("higgsfield"); err != nil {
		api.expect("POST /integrations/higgsfield/login", "", 409, `"no_cli"`)
	}
	r.Script("higgsfield", "echo 'Open https://login.example/device'")
	api.expect("POST /integrations/higgsfield/login", "", 200, `"started":true`)
}

func TestWhoMayManageOverTCP(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer().start("--allow-host", "proxy.example")
	list, owner := "GET /mcp"+r.inOrg, r.overTCP(daemonToken)
	r.overTCP("").expect(list, "", 401, "off over TCP")
	owner.expect(list, "", 401, "off over TCP")

	r.OK("keys", "set", "PATCHBAY_DAEMON_TOKEN", daemonToken)
	owner.expect(list, "", 200)
	owner.expect("PUT /roles/assistant"+r.inOrg, `{}`, 200)
	owner.expect("GET /api/agents/catalog", "", 401)
	r.overTCP("").expect("GET /health", "", 200, `{"version":"`+model.Version+`"}`)
	key, proxied := r.issue("agent"), owner.with("X-Forwarded-For", "192.0.2.1").with("Host", "proxy.example")
	for pattern, route := range readDescription(t).routes {
		if strings.Contains(pattern, "/api/agents/") {
			continue
		}
		request := strings.NewReplacer("{id}", "t", "{name}", "NAME", "{action}", "use_jev").Replace(pattern) + r.inOrg
		r.overTCP(key).expect(request, "", 401)
		if got := proxied.send(request, ""); route.Get("x-local").Bool() != (got.status == 403) {
			t.Errorf("through a proxy, %s gave %d %s", pattern, got.status, got.body)
		}
	}
	owner.with("Forwarded", "for=192.0.2.1").expect("GET /skills/discover?repo="+url.QueryEscape(r.Root), "", 403)

	for _, page := range [][2]string{{"Origin", "https://page.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Host", "rebound.example"}, {"Sec-Fetch-Site", "cross-site"}} {
		for _, route := range []string{"GET /health", list, "OPTIONS /mcp", "GET /api/agents/guide", mcpRoute} {
			if got := owner.with(page[0], page[1]).expect(route, "", 403); got.header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s lets a page read it", route)
			}
		}
	}

	r.OK("keys", "set", "PATCHBAY_DAEMON_TOKEN", "another-token")
	owner.expect(list, "", 401)
}

func TestOnlyTheLogSaysWhyTheTokenCannotBeRead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.OK("keys", "set", "PATCHBAY_DAEMON_TOKEN", daemonToken)
	r.Env["PATCHBAY_VAULT_IDENTITY_FILE"] = r.Path("moved-identity")
	if got := r.start().overTCP(daemonToken).expect("GET /keys", "", 503, "the daemon's log"); strings.Contains(got.body, "moved-identity") {
		t.Errorf("an unknown caller was told: %s", got.body)
	}
	r.process.WaitFor(`cannot read PATCHBAY_DAEMON_TOKEN: .*moved-identity`)
}

func TestOverTCPOnlyKnownOrgsAreStarted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Env["PATCHBAY_DAEMON_TOKEN"] = daemonToken
	r.Write(r.Settings, "projects: [../listed]\nprojects_dir: ../all\n")
	r.Mkdir("all/repository/.git")
	owner := r.start().overTCP(daemonToken)
	for project, status := range map[string]int{"listed": 200, "all/repository": 200, "all/plain": 403, "elsewhere": 403} {
		r.OK("init", "--org", r.Path(project+"/org"))
		inOrg := "?org=" + url.QueryEscape(r.Path(project+"/org"))
		owner.expect("GET /mcp"+inOrg, "", 200)
		owner.expect("POST /mcp/notes/test"+inOrg, "", status)
		r.overSocket().expect("POST /mcp/notes/test"+inOrg, "", 200, `"ok":true`)
	}
	owner.expect("POST /mcp/notes/test"+r.inOrg, "", 200, `"ok":true`)
}

func TestCommandsAskARemoteDaemon(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer()
	r.OK("keys", "set", "PATCHBAY_DAEMON_TOKEN", daemonToken)
	r.OK("skills", "add", "higgsfield", "--builtin")
	r.OK("mcp", "add", "missing", "--command", "no-such-program")
	r.start()
	laptop := harness.New(t)
	if got := laptop.Run("mcp", "list", "--daemon", r.url); got.Code != 1 || !strings.Contains(got.Stderr, "keys set PATCHBAY_DAEMON_TOKEN") {
		t.Errorf("with no token: %+v", got)
	}
	laptop.Env["PATCHBAY_DAEMON_TOKEN"] = daemonToken
	for _, command := range []string{"mcp list", "mcp list --json", "roles list", "skills list", "skills list --json", "mcp test t", "mcp test t --json", "mcp test missing", "plugins"} {
		args := strings.Fields(command)
		if remote, local := laptop.Run(append(args, "--daemon", r.url)...), r.Run(args...); remote.Stdout != local.Stdout || remote.Code != local.Code {
			t.Errorf("%s gave %+v\nand on the daemon's machine %+v", command, remote, local)
		}
	}
	if got := laptop.Run("mcp", "test", "notes", "--daemon", r.url, "--org", laptop.Org); got.Code != 1 || !strings.Contains(got.Stderr, "only the daemon's own org") {
		t.Errorf("in another org: %+v", got)
	}
	if got := laptop.Run("mcp", "list", "--daemon", r.url, "--org", "."); got.Code != 2 || !strings.Contains(got.Stderr, "--org is an absolute path") {
		t.Errorf("with a relative org: %+v", got)
	}
	if got := laptop.Run("mcp", "list", "--daemon", strings.TrimPrefix(r.url, "http://")); got.Code != 2 || !strings.Contains(got.Stderr, "--daemon takes") {
		t.Errorf("with no scheme: %+v", got)
	}
}
