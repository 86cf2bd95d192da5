package org

import (
	"strings"
	"testing"

	"patchbay/base/model"
)

func withEnv(name, value string) model.Connector {
	c := stdio("acme", "x")
	c.Server.Env = map[string]string{name: value}
	return c
}

func TestSecretsAreLiftedWhereverTheyAre(t *testing.T) {
	f := newFixture(t)
	token := "ghp_" + strings.Repeat("a1", 18)
	pem := "-----BEGIN PRIVATE KEY-----\ncanary\n-----END PRIVATE KEY-----"
	for _, c := range []struct {
		connector      model.Connector
		value, becomes string
	}{
		{remote("acme", "https://x", map[string]string{"Authorization": "Bearer canary"}), "canary", `"Authorization":"Bearer ${ACME_TOKEN}"`},
		{remote("acme", "https://x", map[string]string{"Cookie": "a=canary"}), "a=canary", `"Cookie":"${ACME_COOKIE}"`},
		{remote("acme", "https://x", map[string]string{"X-Who": token}), token, `"X-Who":"${ACME_TOKEN}"`},
		{remote("exa", "https://x/mcp?exaApiKey=canary-41", nil), "canary-41", `"url":"https://x/mcp","env":null,"env_keys":null,"headers":{"x-api-key":"${EXA_API_KEY}"}`},
		{remote("acme", "https://x/?a=1&api_key=can%2Bary&b", nil), "can%2Bary", `https://x/?a=1&api_key=${ACME_API_KEY}&b`},
		{remote("acme", "https://x/"+token+"/mcp", nil), token, `https://x/${ACME_TOKEN}/mcp`},
		{remote("acme", "https://me:canary@x/mcp", nil), "bWU6Y2FuYXJ5", `"Authorization":"Basic ${ACME_LOGIN}"`},
		{remote("acme", "https://x/mcp/3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93/sse", nil), "3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93", `https://x/mcp/${ACME_TOKEN}/sse`},
		{remote("acme", "https://x/tenants/3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93/9a4d4e7fb6a10c5d2e8f7a93", nil), "9a4d4e7fb6a10c5d2e8f7a93", `7a93/${ACME_TOKEN}"`},
		{remote("acme", "https://x/teams/ZjM4NTk2YTItOWQ3Ny00YjFh", nil), "ZjM4NTk2YTItOWQ3Ny00YjFh", `https://x/teams/${ACME_TOKEN}`},
		{stdio("acme", "mcp-remote", "https://x/s/ZjM4NTk2YTItOWQ3Ny00YjFh==/mcp"), "ZjM4NTk2YTItOWQ3Ny00YjFh==", `https://x/s/${ACME_TOKEN}/mcp`},
		{withEnv("SENTRY_DSN", "https://0123456789abcdef01234567@o1.example/1"), "https://0123456789abcdef01234567@o1.example/1", `"${SENTRY_DSN}"`},
		{withEnv("DB_DSN", "me:canary@tcp(db)/x"), "me:canary@tcp(db)/x", `"${DB_DSN}"`},
		{withEnv("MYSQL_PWD", "canary"), "canary", `"${MYSQL_PWD}"`},
		{withEnv("SENTRY_ACCESS_TOKEN", "canary-41"), "canary-41", `"${SENTRY_ACCESS_TOKEN}"`},
		{withEnv("SIGNER", pem), pem, `"${ACME_SIGNER}"`},
		{withEnv("SLACK", "xoxc-1234567890-abcdefghij"), "xoxc-1234567890-abcdefghij", `"${ACME_SLACK}"`},
		{stdio("acme", "x", "https://hooks.slack.com/services/T0/B0/abcdefghijklmnopqrstuvwX"), "abcdefghijklmnopqrstuvwX", `B0/${ACME_TOKEN}`},
		{withEnv("PGPASSWORD", "hunter2"), "hunter2", `"${ACME_PGPASSWORD}"`},
		{withEnv("DATABASE_URL", "postgres://me:canary@db/x"), "postgres://me:canary@db/x", `"${DATABASE_URL}"`},
		{withEnv("MCP_HEADERS", `{"Authorization": "Bearer canary"}`), `{"Authorization": "Bearer canary"}`, `"${MCP_HEADERS}"`},
		{stdio("acme", "x", "--api-key", "canary"), "canary", `["--api-key","${ACME_API_KEY}"]`},
		{stdio("acme", "x", "--access-token=canary"), "canary", `["--access-token=${ACME_ACCESS_TOKEN}"]`},
		{stdio("acme", "docker", "-e", "GH_PAT=canary"), "canary", `"GH_PAT=${GH_PAT}"`},
		{stdio("acme", "x", "--header", "Authorization: Bearer canary"), "canary", `"Authorization: Bearer ${ACME_TOKEN}"`},
		{stdio("acme", "sh", "-c", "serve --token canary; true"), "canary", `"serve --token ${ACME_TOKEN}; true"`},
		{stdio("acme", "x", "postgres://me:canary@db/x"), "canary", `"keys_in_args":true`},
	} {
		lifted, secrets := LiftSecrets(c.connector, nil)
		if got := string(model.JSON(lifted)); len(secrets) != 1 || secrets[0].Value != c.value || !strings.Contains(got, c.becomes) {
			t.Errorf("got %+v and %s, want %s", secrets, got, c.becomes)
			continue
		}
		refusal := Check(c.connector)
		shown := model.Explain(refusal) + string(model.JSON(f.row(c.connector, nil)))
		if !model.Is(refusal, model.SecretInHeader) || Check(lifted) != nil || strings.Contains(shown, secrets[0].written) {
			t.Errorf("%s; once lifted: %v", shown, Check(lifted))
		}
	}
}

func TestOrdinarySettingsAreNoSecrets(t *testing.T) {
	for _, c := range []model.Connector{
		Notes(), Playwright(), Higgsfield(),
		withEnv("GIT_AUTHOR_NAME", "Sam"), withEnv("MAX_TOKENS", "100000"), withEnv("AUTH_MODE", "device"), withEnv("USE_AUTH", "1"),
		withEnv("TOKEN_FILE", "token"), withEnv("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json"), withEnv("KEYBOARD", "dvorak"),
		withEnv("API_KEY", "${WORK_KEY}"), withEnv("API_KEY", ""), withEnv("DATABASE_URL", "postgres://me:${PASSWORD}@db/x"),
		stdio("a", "docker", "run", "-e", "GITHUB_PERSONAL_ACCESS_TOKEN", "ghcr.io/github/github-mcp-server:v1"),
		stdio("a", "uvx", "git+https://code.example/a/b@3f2b8c1e9a4d4e7fb6a10c5d2e8f7a933f2b8c1e", "https://github.com/a/b/tree/3f2b8c1e9a4d4e7fb6a10c5d2e8f7a933f2b8c1e"),
		remote("a", "https://x/agents/tenants/3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93/servers/mail", nil),
		remote("a", "https://x/v4/accounts/3f2b8c1e9a4d4e7fb6a10c5d2e8f7a93/mcp", nil),
		withEnv("AUTHORITY", "https://login.microsoftonline.com/3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93/v2.0"),
		withEnv("PWD", "work"), withEnv("DB_DSN", "file:app.db"), remote("a", "https://x/servers/my-s3-server-v2-2025-01-01/getRepositorySecurityAdvisories", nil),
		stdio("a", "x", "--auth", "--port", "80"), stdio("a", "x", "--no-auth", "serve"), stdio("a", "x", "--key", "./id.pem"),
		stdio("a", "sh", "-c", "serve --token $MY_TOKEN"), stdio("a", "npx", "-y", "@auth0/auth0-mcp-server", "task-master-ai-server-with-a-long-name"),
		stdio("a", "x", "--header", "Authorization: Bearer ${TOKEN}"), stdio("a", "x", "https://auth:8080/mcp"),
		remote("a", "https://auth.example:8443/mcp?project_ref=abcdefghijklmnopqrst&read_only=true&token=${T}", map[string]string{"Accept": "text/plain"}),
	} {
		if secrets := FindSecrets(c); len(secrets) > 0 {
			t.Errorf("%+v: found %+v", c.Server, secrets)
		}
	}
}

func TestMovingASecretOverwritesNoOtherKey(t *testing.T) {
	f := newFixture(t)
	for _, step := range [][2]string{{"first", "SENTRY_TOKEN"}, {"second", "SENTRY_TOKEN_2"}, {"first", "SENTRY_TOKEN"}} {
		moved, _, err := f.MoveSecrets(t.Context(), AddRequest{Connector: withEnv("SENTRY_TOKEN", step[0])})
		f.must(err)
		f.equal(moved.Server.Env["SENTRY_TOKEN"], "${"+step[1]+"}")
		stored, err := f.Keys.Resolve(t.Context(), moved.Server.Keys())
		f.must(err)
		f.equal(stored[0].Value, step[0])
	}
}

func TestNoSecretIsStoredForARefusedEntry(t *testing.T) {
	f := newFixture(t)
	_, _, err := f.MoveSecrets(t.Context(), AddRequest{Connector: withEnv("SENTRY_TOKEN", "canary"), Roles: []string{"nobody"}})
	if err == nil || f.Keys.InVault("SENTRY_TOKEN") {
		t.Errorf("got %v; in the vault: %t", err, f.Keys.InVault("SENTRY_TOKEN"))
	}
}
