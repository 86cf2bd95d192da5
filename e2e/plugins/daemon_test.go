//go:build unix

package plugins

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"patchbay/e2e/harness"
	"patchbay/e2e/services"
)

// send gives the status and the body, or the error.
func send(method, address, key, body string) string {
	request, _ := http.NewRequest(method, address, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(answer)
}

func TestHiggsfieldThroughTheDaemon(t *testing.T) {
	const generate = `{"operationId":"higgsfield.higgsfield_api_generate","input":` + foxArgs + `}`
	h := newHome(t)
	api := h.higgsfield()
	api.Script("/requests/"+id+"/status", services.Times(100, services.Job("queued", ""))...)
	api.Script("/cancel", services.Reply(400, `{"detail":"already processing"}`))
	h.account(api)
	h.Env["PATCHBAY_DAEMON_TOKEN"] = "daemon-token-0123456789abcdef0123456789"
	key := func(args ...string) string {
		return strings.TrimSpace(h.OK(append([]string{"connections", "create", "--consent"}, args...)...))
	}
	reader, writer := key("reader"), key("writer", "--write", "higgsfield.higgsfield_api_generate")
	daemon := harness.Start(t, h.Command("daemon", "--listen", "127.0.0.1:0"))
	base := daemon.WaitFor(`listening on (http://\S+)\n`)
	agents := base + "/api/agents/"

	wantAll(t, send("POST", agents+"execute", reader, generate), "403")
	wantAll(t, send("GET", agents+"catalog", writer, ""), `"id":"higgsfield.higgsfield_api_status"`)
	wantAll(t, send("PUT", base+"/integrations/higgsfield", h.Env["PATCHBAY_DAEMON_TOKEN"], `{"mode":"account"}`), "200", `"mode":"account"`, `"valid":true`)
	if later := send("GET", agents+"catalog", key("later", "--write", "higgsfield.higgsfield_upload"), ""); !strings.Contains(later, "higgsfield.higgsfield_upload") || strings.Contains(later, "higgsfield_api") {
		t.Errorf("a new client got %s", later)
	}

	// The first client keeps the API, and its job is cancelled when the daemon stops.
	answer := make(chan string)
	go func() { answer <- send("POST", agents+"execute", writer, generate) }()
	harness.Eventually(t, "the request is in Activity", func() bool { return strings.Contains(h.OK("activity"), id) })
	daemon.Signal(syscall.SIGTERM)
	daemon.Wait()
	got := <-answer
	if wantAll(t, got, "503", id, "be billed"); len(api.Calls(submits)) != 1 || len(api.Calls("/cancel")) != 1 {
		t.Errorf("answered %s after %v", got, api.Calls("POST"))
	}
}
