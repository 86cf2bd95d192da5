//go:build interop

package signin_test

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/e2e/harness"
)

// picturesVariable names a folder for pictures of the pages on which the browser lands.
const picturesVariable = "PATCHBAY_TEST_PICTURES"

func TestChromiumLandsOnOurPage(t *testing.T) {
	t.Parallel()
	api, _ := harness.WorkspaceRef(t)
	h := harness.New(t)
	h.OK("mcp", "add", "acme", "--url", api+"/api/agents/mcp")
	tab := openChromium(t, h)
	for i, round := range []struct{ decision, page string }{{"deny", "Not signed in to acme"}, {"allow", "Signed in to acme"}} {
		process := harness.Start(t, h.Command("mcp", "login", "acme", "--no-browser"))
		tab.send("Page.navigate", fmt.Sprintf(`{"url":%q}`, process.WaitFor(addressLine)))
		if i == 0 {
			tab.when("input[name=password]", `e.value = "reference-password-1"; e.form.email.value = "owner@example.test"; e.form.requestSubmit()`)
		}
		tab.when("button[value="+round.decision+"]", `e.form.orgId.value = "org_acme"; e.click()`)
		if title := tab.when("main h1:has(~ footer)", "return e.textContent"); title != round.page {
			t.Errorf("the page says %q", title)
		}
		want(t, process.Wait(), 1-i, map[string]string{"deny": "access was denied", "allow": "signed in to acme"}[round.decision])
		if dir := os.Getenv(picturesVariable); dir != "" {
			tab.picture(filepath.Join(dir, round.decision))
		}
	}
	want(t, h.Run(listContacts...), 0, "con_1")
}

// tab speaks the DevTools protocol to one tab of a headless Chromium, over its pipe.
type tab struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	id       int64
}

func openChromium(t *testing.T, h *harness.Home) *tab {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v: run e2e/interop/install", err)
	}
	theirIn, ourOut, _ := os.Pipe()
	ourIn, theirOut, _ := os.Pipe()
	_ = ourIn.SetReadDeadline(time.Now().Add(5 * time.Minute))
	cmd := h.Program(chromium, "--headless", "--disable-gpu", "--remote-debugging-pipe", "--window-size=900,700",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+h.Mkdir("chromium"))
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // as root, Chromium starts no other way
	}
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	browser := harness.Start(t, cmd)
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		ourOut.Close()
		browser.Wait()
	})
	b := &tab{t: t, commands: ourOut, replies: bufio.NewReader(ourIn)}
	target := b.send("Target.createTarget", `{"url":"about:blank"}`).Get("targetId").Raw
	b.session = `,"sessionId":` + b.send("Target.attachToTarget", `{"flatten":true,"targetId":`+target+`}`).Get("sessionId").Raw
	return b
}

func (b *tab) send(method, params string) gjson.Result {
	b.id++
	fmt.Fprintf(b.commands, `{"id":%d,"method":%q,"params":%s%s}`+"\x00", b.id, method, params, b.session)
	for {
		reply, err := b.replies.ReadString(0)
		if err != nil {
			b.t.Fatalf("%s: %v", method, err)
		}
		if reply = strings.TrimSuffix(reply, "\x00"); gjson.Get(reply, "id").Int() == b.id {
			return gjson.Get(reply, "result")
		}
	}
}

// when waits for an element, runs script with it as e, and returns what that returns.
func (b *tab) when(selector, script string) string {
	b.t.Helper()
	expression := fmt.Sprintf(`(e => e && document.readyState == "complete" ? (() => { %s })() ?? "done" : "")(document.querySelector(%q))`, script, selector)
	var value string
	harness.Eventually(b.t, selector+" shows", func() bool {
		value = b.send("Runtime.evaluate", fmt.Sprintf(`{"expression":%q}`, expression)).Get("result.value").String()
		return value != ""
	})
	return value
}

func (b *tab) picture(stem string) {
	for _, scheme := range []string{"light", "dark"} {
		b.send("Emulation.setEmulatedMedia", fmt.Sprintf(`{"features":[{"name":"prefers-color-scheme","value":%q}]}`, scheme))
		png, _ := base64.StdEncoding.DecodeString(b.send("Page.captureScreenshot", "{}").Get("data").String())
		if err := os.WriteFile(stem+"-"+scheme+".png", png, 0o644); err != nil {
			b.t.Error(err)
		}
	}
}
