//go:build interop

package connections

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

func TestEveryFlowUnderEachFault(t *testing.T) {
	t.Parallel()
	// This one mostly waits, so it runs beside the others without taking a turn from them.
	var limited sync.WaitGroup
	defer limited.Wait()
	limited.Go(func() { t.Run("--rate-limit", func(t *testing.T) { newPeer(t, "--rate-limit").runsEveryFlow() }) })
	t.Run("flags", func(t *testing.T) {
		for _, flags := range []string{
			"", "--alt-shapes", "--many-keys", "--many-keys --stock-list-cap", "--two-factor", "--no-password",
			"--secure-cookies", "--access-ttl 2", "--lose-first-key", "--pending-approval", "--trusted-origin https://dashboard.example.test",
		} {
			t.Run(cmp.Or(flags, "none"), func(t *testing.T) {
				t.Parallel()
				newPeer(t, strings.Fields(flags)...).runsEveryFlow()
			})
		}
	})
}

func (p *peer) runsEveryFlow() {
	p.login(owner)
	holds(p.t, p.ok("", "workspace", "list"), "local", "acme", "owner", "globex", "admin", "initech", "member")
	p.ok("", "workspace", "use", "acme")
	issued := p.issuesAKey()
	p.listsItsKeys(issued)
	p.runsOperations(issued.Key)
	p.servesTheAdapter(issued.Key)
	p.importsAndRevokes(issued)
	p.linksAndRevokes()
	holds(p.t, p.ok("", "workspace", "logout"), "now local")
	p.fails(words("connections list --workspace acme"), "not signed in", "workspace login")
	for _, secret := range []string{password, issued.Key} {
		if files := p.FilesHolding(secret); len(files) > 0 {
			p.t.Errorf("a secret is in %v", files)
		}
	}
}

func (p *peer) issuesAKey() (issued model.IssuedKey) {
	create := words("connections create setup --write knowledge.create --write tags.create --read messages.list --expires 30d --consent --json")
	if p.has("--lose-first-key") {
		told := p.fails(create, "its answer was lost", "connections revoke")
		orphans := p.list("acme")
		if len(orphans) != 1 || !strings.Contains(told, orphans[0].ID) {
			p.t.Fatalf("after %q the keys are %+v", told, orphans)
		}
		p.ok("", "connections", "revoke", orphans[0].ID)
	}
	decode(p.t, p.ok("", create...), &issued)
	if days := time.Until(issued.ExpiresAt).Hours() / 24; issued.Key == "" || days < 29 || days > 30 {
		p.t.Fatalf("issued %+v", issued)
	}
	return issued
}

func (p *peer) listsItsKeys(issued model.IssuedKey) {
	result := p.run("", "connections", "list", "--json")
	var list []model.Connection
	decode(p.t, result.Stdout, &list)
	if first := list[0]; first.ID != issued.ID || first.Workspace != "org_acme" || len(first.Reads) != 10 || !slices.Equal(first.Writes, words("knowledge.create tags.create")) {
		p.t.Errorf("the new key is listed as %+v", first)
	}
	switch {
	case p.has("--stock-list-cap"):
		holds(p.t, result.Stderr, "some may be missing")
		if len(list) < 150 {
			p.t.Errorf("only %d keys: the oldest were not merged in", len(list))
		}
	case p.has("--many-keys") && (len(list) != 201 || len(p.list("globex")) != 50), !p.has("--many-keys") && len(list)+len(p.list("globex")) != 1:
		p.t.Errorf("acme lists %d keys", len(list))
	}
}

func (p *peer) runsOperations(key string) {
	agent := p.another(p.t)
	agent.Env["MASHEEV_API_TOKEN"] = key
	holds(p.t, agent.ok("", "workspace", "guide"), "# Working in a workspace")
	operations := agent.ok("", "workspace", "ops")
	holds(p.t, operations, "billing.topup", "Payment needs a person", "write, after approval")
	holds(p.t, agent.ok("", "workspace", "schema", "knowledge.create"), `"required":["name","type"]`)
	created := agent.run("", "workspace", "exec", "knowledge.create", "--input", `{"name":"FAQ","type":"text"}`, "--json")
	holds(p.t, created.Stdout+created.Stderr, `"status":"processing"`, "onboarding.agentGuide lists the steps")
	agent.fails(words("workspace exec contacts.list"), "403", "allowlist")
	messages := words(`workspace exec messages.list --input {"conversationId":"conv_1"}`)
	if p.has("--pending-approval") {
		agent.fails(messages, "awaits approval", "approval gate")
	} else if text := agent.ok("", messages...); !strings.Contains(text, "Sunday") || strings.Contains(text, "\x1b") {
		p.t.Errorf("a message prints as %q", text)
	}
}

func (p *peer) servesTheAdapter(key string) {
	agent := p.another(p.t)
	maps.Copy(agent.Env, map[string]string{"MASHEEV_API_TOKEN": key, "MASHEEV_ENABLE_LEGACY_TOOLS": "true", "MASHEEV_LEGACY_API_KEY": "reference-org-key-acme"})
	session := connect(p.t, agent.Home, "workspace", "mcp")
	if names := toolNames(p.t, session); len(names) != 12 || !slices.Equal(names[:4], genericTools) {
		p.t.Errorf("tools = %v", names)
	}
	holds(p.t, call(p.t, session, "list_operations", `{"query":"know"}`), "knowledge.create")
	holds(p.t, call(p.t, session, "execute_operation", `{"operationId":"knowledge.list"}`), "FAQ")
	holds(p.t, call(p.t, session, "api__inboxes_list", `{"limit":1}`), `"items"`)
}

func (p *peer) importsAndRevokes(issued model.IssuedKey) {
	failed(p.t, p.run("reference-org-key-acme", "connections", "import", "wrong"), "401", "organization key")
	var imported model.Connection
	decode(p.t, p.ok("\ufeff"+issued.Key+"\r\n", "connections", "import", "mine", "--json"), &imported)
	if imported.ID != issued.ID || imported.SavedAs != "MASHEEV_TOKEN_MINE" {
		p.t.Fatalf("imported %+v", imported)
	}
	var connector model.ConnectorRow
	decode(p.t, p.ok("", words("connections connector mine --role assistant --json")...), &connector)
	if !slices.Contains(connector.Tools, "knowledge__create") || slices.Contains(connector.Tools, "knowledge__delete") {
		p.t.Errorf("the connector allows %v", connector.Tools)
	}
	holds(p.t, p.ok("", words("workspace exec masheev-mine.knowledge__list --role assistant")...), "FAQ")

	var replaced model.IssuedKey
	decode(p.t, p.ok("", words("connections replace mine --consent --json")...), &replaced)
	p.isRefused(issued.Key)
	if now := p.list("acme")[0]; now.ID != replaced.ID || now.Mode != model.ReadMode || now.SavedAs != imported.SavedAs || now.Connector != connector.ID {
		p.t.Errorf("the replacement is %+v", now)
	}
	holds(p.t, p.run("", "connections", "revoke", "mine").Stderr, "Removed MASHEEV_TOKEN_MINE", "mcp rm masheev-mine")
	p.isRefused(replaced.Key)
	p.fails(words("mcp test masheev-mine"))
}

func (p *peer) isRefused(key string) {
	p.t.Helper()
	agent := p.another(p.t)
	agent.Env["MASHEEV_API_TOKEN"] = key
	agent.fails(words("workspace ops"), "401", "revoked")
}

func (p *peer) linksAndRevokes() {
	told, address := p.browser(owner).link(words("linked --scope email"), "onboarding.update")
	holds(p.t, told, "account identifier", "email address")
	if query := address.Query(); query.Get("scope") != "openid offline_access email" || query.Get("prompt") != "consent" {
		p.t.Errorf("the link asked for %v", query)
	}
	if p.has("--access-ttl") {
		time.Sleep(2 * time.Second) // so that the next call has to refresh
	}
	holds(p.t, p.ok("", words("workspace ops --connection linked")...), "onboarding.update")
	holds(p.t, p.ok("", words(`workspace exec onboarding.update --connection linked --input {"step":"one","done":true}`)...), `"one":true`)
	p.ok("", words("connections connector linked --role assistant")...)
	holds(p.t, p.ok("", words("workspace exec masheev-linked.onboarding__getState --role assistant")...), `"one":true`)
	if first := p.list("acme")[0]; first.Kind != model.OAuthLink || first.Name != "linked" || first.Unlisted || (first.Workspace == "org_acme") != p.has("--alt-shapes") {
		p.t.Errorf("the link is listed as %+v", first)
	}
	if revoked := p.run("", "connections", "revoke", "linked"); revoked.Code != 0 || strings.Contains(revoked.Stderr, "may work") {
		p.t.Errorf("revoke: %+v", revoked)
	}
	if slices.ContainsFunc(p.list("acme"), func(one model.Connection) bool { return one.Kind == model.OAuthLink }) {
		p.t.Error("the link is still listed")
	}
	p.fails(words("workspace exec masheev-linked.onboarding__getState --role assistant"))
}

func TestWhatCanGoWrong(t *testing.T) {
	t.Parallel()
	server := newPeer(t)
	t.Run("who may not issue is told why", func(t *testing.T) {
		p := server.another(t)
		failed(t, p.run("wrong-password", "workspace", "login", "--email", owner, "--password-stdin"), "check the email address and the password")
		p.login(owner)
		p.fails(words("connections create x --workspace initech --consent"), "own or administer", "connections import")
		p.fails(words("connections create x --workspace demo --consent"), "demo workspace")
		p.fails(words("connections create x --workspace acme --write billing.topup --consent"), "not an eligible procedure", "connections link")
		p.fails(words("connections create x --workspace acme --write knowledge.create --read contacts.lst --consent"), "check the ids of the reads")
		disguised := p.run("", words("connections create x --workspace acme --write knowledge.create --read contacts.update --consent")...)
		if failed(t, disguised, "contacts.update is a write", "revoked unseen"); disguised.Stdout != "" || len(p.list("acme")) > 0 {
			t.Errorf("a write was granted as a read: %+v", disguised)
		}
		p.fails(words("connections create x --workspace acme"), "--consent")
		p.fails(words("connections list --workspace nowhere"), "choose one of local, acme")
		p.login("unverified@example.test")
		p.fails(words("connections create x --workspace org_acme --consent"), "Verify your email")
		if list := p.list("acme"); len(list) > 0 {
			t.Errorf("issued %+v", list)
		}
	})
	t.Run("with no session a key can be used, and is not called revoked", func(t *testing.T) {
		p := server.another(t)
		made := p.browser(owner).post("/api/agents/credentials", `{"orgId":"org_globex","name":"dash","mode":"read","consent":true}`)
		p.ok(gjson.Get(made, "key").Str, words("connections import dash --workspace globex")...)
		holds(t, p.ok("", words("workspace exec contacts.list --workspace globex")...), "org_globex")
		p.fails(words(`workspace exec contacts.list --connection dash --input {"orgId":"org_acme"}`), "another workspace", "binding")
		p.fails(words("connections revoke dash"), "may still work", "/orgs/globex/developers/connect-agent")
		p.fails(words("workspace ops --connection dash"), "no connection")
	})
	t.Run("a link ends with its browser's session, which a borrowed cookie does not end", func(t *testing.T) {
		p := server.another(t)
		b := p.browser("admin@example.test")
		b.link(nil)
		p.ok(b.cookies(), words("workspace login --cookie")...)
		holds(t, p.ok("", "workspace", "logout"), "browser stays signed in")
		p.ok("", words("workspace exec contacts.list --connection masheev")...)
		p.ok(b.cookies(), words("workspace login --cookie")...)
		b.post("/api/auth/sign-out", "{}")
		p.fails(words("workspace exec contacts.list --connection masheev"), "link has ended", "connections link")
		p.fails(words("connections list --workspace acme"), "session has ended")
		holds(t, p.run("", "workspace", "list").Stderr, "as last seen", "session has ended")
		p.ok("", "workspace", "use", "acme")
		term := p.Terminal(80, 24)
		term.WaitFor("Connectors")
		term.Press("3")
		term.WaitFor("1 connection", "session has ended")
		p.ok("", "connections", "revoke", "masheev")
	})
	t.Run("a call meant for one workspace never runs in another", func(t *testing.T) {
		p := server.another(t)
		p.login(owner)
		p.browser(owner).link(words("for-acme"), "contacts.create")
		create := `workspace exec contacts.create --input {"name":"Z"} --workspace `
		p.fails(words(create+"globex"), "another workspace")
		holds(t, p.ok("", words(create+"acme")...), "org_acme")
		p.ok("", words("connections revoke for-acme")...)
		p.Env["MASHEEV_API_TOKEN"] = p.ok("", words("connections create wide --workspace globex --write contacts.create --consent")...)
		p.fails(words(create+"acme"), "another workspace")
	})
	t.Run("a saved key serves an agent client that has no variable", func(t *testing.T) {
		p := server.another(t)
		p.login(owner)
		p.ok("", words("connections create kept --workspace globex --consent --save")...)
		holds(t, p.run("", words("connections config kept")...).Stderr, "choose stdio")
		var args []string
		decode(t, gjson.Get(p.ok("", words("connections config kept --stdio")...), "mcpServers.masheev.args").Raw, &args)
		p.ok("", "workspace", "logout")
		holds(t, call(t, connect(t, p.Home, args...), "execute_operation", `{"operationId":"contacts.list"}`), "org_globex")
	})
	t.Run("a key revoked in the dashboard is forgotten, and a local one is pointed to", func(t *testing.T) {
		p := server.another(t)
		p.login(owner)
		id := gjson.Get(p.ok("", words("connections create gone --workspace globex --consent --json")...), "id").Str
		p.browser(owner).post("/api/auth/api-key/delete", `{"configId":"agent","keyId":"`+id+`"}`)
		p.ok("", words("connections create gone --consent")...)
		p.fails(words("connections revoke gone --workspace globex"), "--workspace local")
		if files := p.FilesHolding(id); len(files) > 0 {
			t.Errorf("the key is still noted in %v", files)
		}
	})
	t.Run("another client's OAuth connection is revoked", func(t *testing.T) {
		client, person := server.another(t), server.another(t)
		client.browser(owner).link([]string{"theirs"})
		person.login(owner)
		holds(t, person.run("", "connections", "revoke", "patchbay: theirs", "--workspace", "acme").Stderr, "dashboard has the last word")
		client.fails(words("workspace ops --connection theirs"), "link has ended")
	})
	t.Run("each key opens its own transport only", func(t *testing.T) {
		p := server.another(t)
		p.Env["MASHEEV_API_KEY"] = "reference-org-key-acme"
		session := connect(t, p.Home, "workspace", "mcp")
		if names := toolNames(t, session); len(names) != 8 || slices.Contains(names, "execute_operation") {
			t.Errorf("tools = %v", names)
		}
		holds(t, call(t, session, "api__contacts_update", `{"id":"con_1","body":{"name":"Z"}}`), `"name":"Z"`)
		p.Env["MASHEEV_API_TOKEN"] = "not-a-key"
		if names := toolNames(t, connect(t, p.Home, "workspace", "mcp")); !slices.Equal(names, genericTools) {
			t.Errorf("with an agent key too, tools = %v", names)
		}
		p.Env["MASHEEV_ENABLE_LEGACY_TOOLS"] = "true"
		p.fails(words("workspace mcp"), "MASHEEV_LEGACY_API_KEY is not set")
	})
}

func TestTheCommandOffersToRevokeAnOrphan(t *testing.T) {
	t.Parallel()
	p := newPeer(t, "--lose-first-key")
	p.login(owner)
	term := p.Terminal(120, 30, words("connections create bot --workspace acme --consent")...)
	term.WaitFor("Revoke the orphan")
	term.Type("y\r")
	if result := term.Wait(); result.Code != 1 || len(p.list("acme")) > 0 {
		t.Errorf("result = %+v", result)
	}
}

func TestOnMasheevByKeys(t *testing.T) {
	t.Parallel()
	p := newPeer(t, "--two-factor", "--lose-first-key", "--alt-shapes")
	term := openTab(t, p.Home)
	term.Press("s")
	term.WaitFor("Password", p.api)
	term.Type("\r" + owner + "\r" + password + "\r")
	term.WaitFor("Code from your authenticator")
	term.Type("bbbbb-22222\r")
	term.WaitFor("initech", "╭─ Workspace")
	term.Type("acme\r")
	term.WaitFor("No connections in acme")

	term.Press("l")
	term.WaitFor("Identity to share")
	term.Press("ctrl+s")
	term.WaitFor("not your name")
	term.Press("o")
	harness.Eventually(t, "the browser", func() bool { return len(p.Opened()) > 0 })
	p.browser(owner).consent(p.Opened()[0])
	term.WaitFor("OAuth connection", "linked from here")

	name(term, "Masheev issues the key", "setup")
	term.Press("space")
	// The link's list of tools is where the further actions come from.
	term.WaitFor("0 of 6 ticked", "0 of 25 ticked", "may be partial", "onboarding.agentGuide")
	term.Press("space", "/")
	term.Type("tg del")
	term.WaitFor("tags.delete")
	term.Press("tab", "enter", "enter")
	term.WaitFor("Writes 2", "[ ] I consent")
	term.Press("space", "enter")
	term.WaitFor("The key was lost on the way")
	term.Press("y")
	term.WaitFor("Revoked the orphan", "[ ] I consent")
	term.Press("space", "enter")
	term.WaitFor("Issued setup")
	term.Press("s")
	term.WaitFor("in the vault as MASHEEV_TOKEN_SETUP")
	term.Press("v")
	key := regexp.MustCompile(`ref_agent_\w+`).FindString(term.WaitFor("ref_agent_"))
	term.Press("enter")
	term.WaitFor("${MASHEEV_API_TOKEN}")
	term.Press("enter")
	term.WaitFor("2 connections", "MASHEEV_TOKEN_SETUP")
	term.Press("n")
	term.WaitFor("Added the connector masheev-setup", "[ ] assistant")
	term.Press("esc")
	term.WaitFor("2 connections")
	if list := p.list("acme"); len(list) != 2 || !slices.Equal(list[0].Writes, words("onboarding.setBusiness tags.delete")) {
		t.Fatalf("list = %+v", list)
	}
	term.Press("d")
	term.WaitFor("Revoke setup?")
	term.Press("y")
	term.WaitFor("Revoked setup", "mcp rm masheev-setup")
	p.isRefused(key)

	term.Press("enter", "i")
	term.WaitFor("Import a Masheev key")
	term.Type("dash\r\r")
	term.Paste(p.ok("", words("connections create dash --consent")...))
	term.Press("enter")
	term.WaitFor("Saved as MASHEEV_TOKEN_DASH", "2 connections")
}
