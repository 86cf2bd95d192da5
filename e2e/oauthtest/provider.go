// Package oauthtest is a strict little OAuth provider in front of an MCP server, on loopback.
// It matches redirect addresses exactly, demands PKCE and resource, rotates refresh
// tokens, and ends every login when one is reused. Its consent page always says yes.
package oauthtest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// Config shapes a Provider. The zero value is a well-behaved one.
type Config struct {
	// MCP gets the requests that carry a good token. By default it is a server with one tool, echo.
	MCP http.Handler
	// Origin is the address under which clients reach the provider, if that is not its own.
	Origin string
	// IssuerPath, such as /t1, and MetadataPath place the authorization server's metadata.
	IssuerPath, MetadataPath string
	ChallengeScope           string
	ResourceScopes           []string
	TTL                      time.Duration // of an access token; an hour by default
	NoRefresh                bool
	OnlyLocalhost            bool // registers no redirect address with another host
	// Clients are registered by hand: the secret by id. They may use any redirect address.
	Clients map[string]string
}

// Provider serves /mcp, the metadata, /register, /authorize, /token and /revoke.
type Provider struct {
	URL    string // of the MCP server
	Origin string

	config Config
	server *httptest.Server

	mu        sync.Mutex
	requests  map[string][]url.Values
	overrides map[string]http.HandlerFunc
	redirects map[string]string // by client id
	codes     map[string]url.Values
	access    map[string]grant
	refresh   map[string]grant
	needed    string
	issued    int
}

type grant struct {
	client, scope string
	expiry        time.Time
	spent         bool
}

// Start starts a provider. Close it when done.
func Start(config Config) *Provider {
	p := &Provider{
		config: config, requests: map[string][]url.Values{}, overrides: map[string]http.HandlerFunc{},
		redirects: map[string]string{}, codes: map[string]url.Values{}, access: map[string]grant{}, refresh: map[string]grant{},
	}
	if config.MCP == nil {
		p.config.MCP = http.HandlerFunc(serveEcho)
	}
	p.server = httptest.NewUnstartedServer(p)
	if p.Origin = config.Origin; p.Origin == "" {
		p.Origin = "http://" + p.server.Listener.Addr().String()
	}
	p.URL = p.Origin + "/mcp"
	p.server.Start()
	return p
}

// Close stops the provider.
func (p *Provider) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// Requests returns the parameters of each request to a path other than /mcp.
func (p *Provider) Requests(path string) []url.Values {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests[path])
}

// Refreshes counts the refresh requests.
func (p *Provider) Refreshes() int {
	return len(slices.DeleteFunc(p.Requests("/token"), func(form url.Values) bool { return form.Get("grant_type") != "refresh_token" }))
}

// Override answers a path with handler. Nil restores it.
func (p *Provider) Override(path string, handler http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.overrides[path] = handler
}

// Answer is a handler that always gives this JSON.
func Answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Expire ends every access token early.
func (p *Provider) Expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.access)
}

// EndLogins ends every token, as a person does on the provider's site.
func (p *Provider) EndLogins() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.access)
	clear(p.refresh)
}

// Require makes the MCP server want one more scope.
func (p *Provider) Require(scope string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.needed = scope
}

// Approve does a browser's part at the consent page, and returns the address it is sent on to.
func (p *Provider) Approve(address string) (string, error) {
	w := httptest.NewRecorder()
	p.ServeHTTP(w, httptest.NewRequest(http.MethodGet, address, nil))
	if w.Code != http.StatusFound {
		return "", fmt.Errorf("the consent page answered %d: %s", w.Code, w.Body)
	}
	return w.Header().Get("Location"), nil
}

// Browse is Approve that follows the redirect, and returns the page on which it lands.
func (p *Provider) Browse(address string) (string, error) {
	callback, err := p.Approve(address)
	if err != nil {
		return "", err
	}
	response, err := http.Get(callback)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	if r.URL.Path != "/mcp" {
		_ = r.ParseForm()
		p.requests[r.URL.Path] = append(p.requests[r.URL.Path], maps.Clone(r.Form))
	}
	next := p.overrides[r.URL.Path]
	if next == nil {
		next = p.route(r)
	}
	p.mu.Unlock()
	next(w, r)
}

// route does a request's work under the lock, and returns what writes the answer.
func (p *Provider) route(r *http.Request) http.HandlerFunc {
	metadataPath := p.config.MetadataPath
	if metadataPath == "" {
		metadataPath = "/.well-known/oauth-authorization-server" + p.config.IssuerPath
	}
	switch r.URL.Path {
	case "/mcp":
		return p.guard(r)
	case ResourcePath:
		return answer(http.StatusOK, object{"resource": p.URL, "authorization_servers": []string{p.issuer()}, "scopes_supported": append([]string{}, p.config.ResourceScopes...)})
	case metadataPath:
		return answer(http.StatusOK, object{
			"issuer": p.issuer(), "authorization_endpoint": p.Origin + "/authorize", "token_endpoint": p.Origin + "/token",
			"registration_endpoint": p.Origin + "/register", "revocation_endpoint": p.Origin + "/revoke",
			"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
		})
	case "/register":
		return p.register(r)
	case "/authorize":
		return p.authorize(r.Form)
	case "/token":
		return p.token(r)
	case "/revoke":
		delete(p.access, r.Form.Get("token"))
		delete(p.refresh, r.Form.Get("token"))
		return answer(http.StatusOK, object{})
	}
	return http.NotFound
}

// ResourcePath is where the MCP server's own metadata is.
const ResourcePath = "/.well-known/oauth-protected-resource/mcp"

func (p *Provider) issuer() string { return p.Origin + p.config.IssuerPath }

func (p *Provider) guard(r *http.Request) http.HandlerFunc {
	challenge := func(status int, more string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q%s", p.Origin+ResourcePath, more))
			w.WriteHeader(status)
		}
	}
	g := p.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	switch {
	case time.Now().After(g.expiry) && p.config.ChallengeScope != "":
		return challenge(http.StatusUnauthorized, fmt.Sprintf(", scope=%q", p.config.ChallengeScope))
	case time.Now().After(g.expiry):
		return challenge(http.StatusUnauthorized, "")
	case p.needed != "" && !slices.Contains(strings.Fields(g.scope), p.needed):
		return challenge(http.StatusForbidden, fmt.Sprintf(`, error="insufficient_scope", scope=%q`, p.needed))
	}
	return p.config.MCP.ServeHTTP
}

// object is JSON that is only written.
type object map[string]any

func answer(status int, body object) http.HandlerFunc {
	data, _ := json.Marshal(body)
	return Answer(status, string(data))
}

func serveEcho(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct{ Arguments json.RawMessage }
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	reply := object{"jsonrpc": "2.0", "id": request.ID}
	switch {
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	case request.Method == "initialize":
		reply["result"] = json.RawMessage(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`)
	case request.Method == "tools/list":
		reply["result"] = json.RawMessage(`{"tools":[{"name":"echo","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}`)
	case request.Method == "tools/call":
		reply["result"] = object{"content": []object{{"type": "text", "text": "echo " + string(request.Params.Arguments)}}}
	default:
		reply["error"] = object{"code": -32601, "message": "no such method"}
	}
	answer(http.StatusOK, reply)(w, r)
}
