package connections

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

func TestCreatingNeedsConsentAndAFittingRequest(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{words("bot"), 2, "--consent"},
		{words("bot --consent --expires 2d"), 2, "1d, 7d or 30d"},
		{[]string{"  ", "--consent"}, 2, "1 to 32 characters"},
		{[]string{strings.Repeat("😀", 17), "--consent"}, 2, "this one has 34"},
		{words("bot --consent --write notes.wrte"), 1, "did you mean notes.write_note?"},
		{words("bot --consent --write notes.read_note"), 1, "is a read"},
		{words("bot --consent --role nobody"), 1, "nobody"},
		{words("bot --consent --workspace acme"), 1, "workspace login"},
	} {
		result := h.Run(append(words("connections create"), c.args...)...)
		if result.Code != c.code || result.Stdout != "" || !strings.Contains(result.Stderr, c.want) {
			t.Errorf("%q: %+v", c.args, result)
		}
	}
	if list := h.OK("connections", "list", "--json"); list != "[]\n" {
		t.Errorf("list = %s", list)
	}
}

func TestAKeyFromCreationToRevocation(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	printed := h.OK("connections", "create", " my bot ", "--write", "notes.write_note", "--consent", "--save")
	key := strings.TrimSuffix(printed, "\n")
	if !regexp.MustCompile(`^\w+$`).MatchString(key) || len(h.FilesHolding(key)) > 0 {
		t.Fatalf("printed %q, which is in %v", printed, h.FilesHolding(key))
	}
	failed(t, h.Run("connections", "create", "My Bot", "--consent"), "exists")
	holds(t, h.OK("connections", "list"), "my bot", "1 write", "7 days left", "never used", "PATCHBAY_AGENT_KEY_MY_BOT")
	for _, client := range words("claude-code codex openclaw") {
		overHTTP, overStdio := h.OK("connections", "config", "my bot", "--client", client), h.OK("connections", "config", "my bot", "--client", client, "--stdio")
		holds(t, overHTTP, "PATCHBAY_AGENT_KEY", "http://127.0.0.1:7433/api/agents/mcp")
		if holds(t, overStdio, `"--connection"`, `"my bot"`); strings.Contains(overHTTP+overStdio, key) {
			t.Errorf("the configuration of %s holds the key", client)
		}
	}

	session := connect(t, h, "serve", "--connection", "my bot")
	if names := toolNames(t, session); !slices.Contains(names, "notes__write_note") || slices.Contains(names, "notes__delete_note") {
		t.Errorf("tools = %v", names)
	}
	holds(t, call(t, session, "notes__delete_note", `{"title":"x"}`), "not in this connection's grant")
	harness.Eventually(t, "the last use", func() bool { return !strings.Contains(h.OK("connections", "list"), "never used") })

	holds(t, h.Run("connections", "revoke", "MY BOT").Stderr, "Removed PATCHBAY_AGENT_KEY_MY_BOT")
	if answer := call(t, session, "get_agent_guide", `{}`); strings.Contains(answer, "# Working") {
		t.Errorf("a revoked connection is answered with %s", answer)
	}
	if keys := h.OK("keys", "list"); strings.Contains(keys, "MY_BOT") {
		t.Errorf("keys = %s", keys)
	}
	failed(t, h.Run("serve", "--connection", "my bot"), "no connection")
}

func TestAReplacementKeepsTheLifetimeAndNoWrite(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK(words("connections create ${BOT} --write notes.write_note --expires 1d --consent")...)
	holds(t, h.Run(words("connections replace ${BOT} --consent")...).Stderr, "could also run notes.write_note", "in 1 day")
	holds(t, h.OK("connections", "list"), "read only", "24 h left")
	// An agent client would take this name for a variable.
	holds(t, h.OK(words("connections config ${BOT} --stdio")...), `"con_`)
	failed(t, h.Run(words("workspace exec notes.nothing")...), "has no operation", "workspace ops")
}

func TestAKeyThatCannotBePrintedIsAFailure(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	readOnly, err := os.Open(h.Write("key.txt", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	create := h.Command(words("connections create bot --consent")...)
	create.Stdout = readOnly
	failed(t, harness.Start(t, create).Wait(), "could not be printed", "connections revoke con_")
}

func TestAPluginsOwnToolsCanBeGranted(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	higgsfield := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status":"queued","request_id":"r1"}`)
	}))
	defer higgsfield.Close()
	h.Env["PATCHBAY_HIGGSFIELD_API_BASE"], h.Env["HIGGSFIELD_API_KEY"] = higgsfield.URL, "sample-id:sample-secret"
	h.OK(words("connections create before --consent")...)
	h.OK(words("roles set assistant --add-mcp higgsfield")...)
	h.OK(words("connections create after --consent")...)
	const input = ` --input {"request_id":"r1"} --connection `
	holds(t, h.OK(words("workspace exec higgsfield.higgsfield_api_status"+input+"after")...), "queued")
	failed(t, h.Run(words("workspace exec higgsfield.higgsfield_api_cancel"+input+"after")...), "not in this connection's grant")
	failed(t, h.Run(words("workspace exec higgsfield.higgsfield_api_status"+input+"before")...), "has no operation")
}

func TestTheAdapterWithNoKeyOffersTheGuideAndNoRole(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	daemon := harness.Start(t, h.Command("daemon", "--listen", "127.0.0.1:0", "--json"))
	h.Env["MASHEEV_API_BASE_URL"] = daemon.WaitFor(`"url": ?"([^"]+)"`)
	session := connect(t, h, "workspace", "mcp")
	if names := toolNames(t, session); !slices.Equal(names, genericTools) {
		t.Errorf("tools = %v", names)
	}
	holds(t, call(t, session, "get_agent_guide", `{}`), "# Working in this workspace")
	holds(t, call(t, session, "list_operations", `{}`), "MASHEEV_API_TOKEN")

	// The agent's own narrow key wins over a wider one of the same name in the vault.
	h.RunInput(h.OK(words("connections create wide --write notes.delete_note --consent")...), "keys", "set", "MASHEEV_API_TOKEN")
	h.Env["MASHEEV_API_TOKEN"] = strings.TrimSpace(h.OK(words("connections create narrow --consent")...))
	holds(t, call(t, connect(t, h, "workspace", "mcp"), "execute_operation", `{"operationId":"notes.delete_note"}`), "403")
	if told := failed(t, h.Run(words("workspace exec notes.delete_note")...), "grant, HTTP 403\nfix: a grant never grows"); strings.Count(told, "fix:") != 1 {
		t.Errorf("the daemon's refusal reads %q", told)
	}
}

func TestCreateAndRevokeByKeys(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	term := openTab(t, h)
	name(term, "The key reaches this role", "scribe")
	term.Press("/")
	term.Type("apnd")
	term.WaitFor("1 of 3", "[ ] notes.append_note")
	term.Press("tab", "esc")
	term.WaitFor("[x] notes.append_note", "[ ] notes.delete_note", "1 write, plus 3 reads")
	term.Press("enter")
	term.WaitFor("Who receives the data", "[ ] I consent")
	term.Press("enter")
	term.WaitFor("Tick the consent box")
	term.Press("space", "enter")
	if screen := term.WaitFor("Issued scribe"); strings.Contains(screen, "pb_agent_") {
		t.Errorf("the key shows unasked:\n%s", screen)
	}
	term.Press("c", "s")
	term.WaitFor("in the vault as PATCHBAY_AGENT_KEY_SCRIBE")
	term.Press("v")
	key := regexp.MustCompile(`pb_agent_\w+`).FindString(term.WaitFor("pb_agent_"))
	holds(t, term.Raw.String(), "\x1b]52;c;"+base64.StdEncoding.EncodeToString([]byte(key)))
	term.Press("enter")
	term.WaitFor("Bearer ${PATCHBAY_AGENT_KEY}")
	term.Press("enter")
	term.WaitFor("1 connection", "7 days left")

	var list []model.Connection
	if h.JSON(&list, "connections", "list"); len(list) != 1 || !slices.Equal(list[0].Writes, words("notes.append_note")) {
		t.Fatalf("list = %+v", list)
	}
	term.Press("d")
	term.WaitFor("Revoke scribe?")
	term.Press("y")
	term.WaitFor("Removed PATCHBAY_AGENT_KEY_SCRIBE")
	if h.JSON(&list, "connections", "list"); len(list) != 0 {
		t.Errorf("list = %+v", list)
	}
}

func TestConsentAtThePrompt(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for _, c := range []struct{ answer, want string }{{"\r", "no key was issued"}, {"y\r", "pb_agent_"}} {
		term := h.Terminal(100, 30, "connections", "create", "bot")
		term.WaitFor("none: read only", "[y/N]")
		term.Type(c.answer)
		holds(t, term.Wait().Stdout, c.want)
	}
}
