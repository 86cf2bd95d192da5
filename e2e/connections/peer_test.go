//go:build interop

package connections

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

const (
	password = "reference-password-1"
	owner    = "owner@example.test"
)

// peer is a scratch user of one reference server.
type peer struct {
	*harness.Home
	t     *testing.T
	api   string
	flags []string
}

func newPeer(t *testing.T, flags ...string) *peer {
	t.Helper()
	api, _ := harness.WorkspaceRef(t, flags...)
	return (&peer{api: api, flags: flags}).another(t)
}

// another is a second user of the same server. The variable keeps every command from the hosted service.
func (p *peer) another(t *testing.T) *peer {
	next := &peer{Home: harness.New(t), t: t, api: p.api, flags: p.flags}
	next.Env["MASHEEV_API_BASE_URL"] = p.api
	return next
}

func (p *peer) has(flag string) bool { return slices.Contains(p.flags, flag) }

// run runs patchbay, again if it reports a rate limit, as a person would.
func (p *peer) run(stdin string, args ...string) (result harness.Result) {
	p.t.Helper()
	harness.Eventually(p.t, "the rate limit to pass", func() bool {
		result = p.RunInput(stdin, args...)
		limited := p.has("--rate-limit") && strings.Contains(result.Stderr, "429")
		if limited {
			time.Sleep(time.Second)
		}
		return !limited
	})
	return result
}

func (p *peer) ok(stdin string, args ...string) string {
	p.t.Helper()
	result := p.run(stdin, args...)
	if result.Code != 0 {
		p.t.Fatalf("%v: %+v", args, result)
	}
	return result.Stdout
}

func (p *peer) fails(args []string, wants ...string) string {
	p.t.Helper()
	return failed(p.t, p.run("", args...), wants...)
}

func (p *peer) login(email string) {
	p.t.Helper()
	args := []string{"workspace", "login", "--email", email, "--password-stdin"}
	switch {
	case p.has("--no-password"):
		failed(p.t, p.run(password, args...), "connections link", "connections import", "--cookie")
		p.ok(p.browser(email).cookies(), "workspace", "login", "--cookie")
	case p.has("--two-factor"):
		failed(p.t, p.run(password, args...), "--code")
		failed(p.t, p.run(password+"\nzzzzz-00000\n", args...), "second factor was refused")
		p.ok(password+"\r\naaaaa-11111\r\n", args...)
		p.ok(password, append(args, "--code", authenticatorCode())...)
	case p.has("--trusted-origin"):
		failed(p.t, p.run(password, append(args, "--dashboard", "https://untrusted.example.test")...), "does not trust", "--dashboard")
		p.ok(password, append(args, "--dashboard", p.flags[1])...)
	default:
		p.ok(password+"\n", args...)
	}
}

func (p *peer) list(workspace string) (list []model.Connection) {
	p.t.Helper()
	decode(p.t, p.ok("", "connections", "list", "--workspace", workspace, "--json"), &list)
	return list
}

func authenticatorCode() string {
	mac := hmac.New(sha1.New, []byte("12345678901234567890"))
	_ = binary.Write(mac, binary.BigEndian, time.Now().Unix()/30)
	sum := mac.Sum(nil)
	return fmt.Sprintf("%06d", binary.BigEndian.Uint32(sum[sum[len(sum)-1]&15:])&0x7fffffff%1e6)
}

// browser is a person's browser, signed in to the reference server.
type browser struct {
	*peer
	client *http.Client
}

func (p *peer) browser(email string) *browser {
	p.t.Helper()
	jar, _ := cookiejar.New(nil)
	b := &browser{p, &http.Client{Jar: jar}}
	b.visit(p.api+"/login", url.Values{"email": {email}, "password": {password}, "code": {authenticatorCode()}})
	return b
}

// visit gets a page or posts a form, and returns where the redirects end and what is there.
func (b *browser) visit(address string, form url.Values) (string, string) {
	b.t.Helper()
	method, body := http.MethodGet, io.Reader(nil)
	if form != nil {
		method, body = http.MethodPost, strings.NewReader(form.Encode())
	}
	return b.send(method, address, "application/x-www-form-urlencoded", body)
}

func (b *browser) post(path, body string) string {
	b.t.Helper()
	_, answer := b.send(http.MethodPost, b.api+path, "application/json", strings.NewReader(body))
	return answer
}

func (b *browser) send(method, address, kind string, body io.Reader) (string, string) {
	b.t.Helper()
	request, _ := http.NewRequestWithContext(b.t.Context(), method, address, body)
	request.Header.Set("Content-Type", kind)
	request.Header.Set("Origin", b.api)
	response, err := b.client.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		b.t.Fatalf("%s: %s %s", address, response.Status, page)
	}
	return response.Request.URL.String(), string(page)
}

func (b *browser) cookies() string {
	address, _ := url.Parse(b.api)
	var pairs []string
	for _, cookie := range b.client.Jar.Cookies(address) {
		pairs = append(pairs, cookie.String())
	}
	return strings.Join(pairs, "; ")
}

// consent answers the consent screen behind an authorization address for acme, and returns that screen.
func (b *browser) consent(address string, writes ...string) string {
	b.t.Helper()
	form := url.Values{"decision": {"allow"}, "orgId": {"org_acme"}, "procedures": writes}
	if len(writes) > 0 {
		form.Set("mode", "write")
	}
	screen, page := b.visit(address, nil)
	b.visit(screen, form)
	return page
}

// link runs `connections link` to its end, and returns what it told the person and the address that it printed.
func (b *browser) link(args []string, writes ...string) (string, *url.URL) {
	b.t.Helper()
	link := harness.Start(b.t, b.Command(append([]string{"connections", "link", "--no-browser"}, args...)...))
	address := link.WaitFor(`(http://\S+/authorize\?\S+)\s`)
	b.consent(address, writes...)
	result := link.Wait()
	if result.Code != 0 {
		b.t.Fatalf("link: %+v", result)
	}
	parsed, _ := url.Parse(address)
	return result.Stderr, parsed
}
