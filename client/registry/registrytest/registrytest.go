// Package registrytest is an MCP registry on loopback, for tests.
package registrytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Schema is the $schema of the servers that this package makes.
const Schema = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"

// Registry keeps every version of its servers. Its clock moves an hour with each change.
type Registry struct {
	URL string

	mu        sync.Mutex
	releases  []*release
	isSorted  bool
	latest    map[string]*release
	now       time.Time
	queries   []url.Values
	intercept func(w http.ResponseWriter, r *http.Request) (answered bool)
}

type release struct {
	Server json.RawMessage `json:"server"`
	Meta   struct {
		Official struct {
			Status      string    `json:"status"`
			PublishedAt time.Time `json:"publishedAt"`
			UpdatedAt   time.Time `json:"updatedAt"`
			IsLatest    bool      `json:"isLatest"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`

	name, version string
}

func (r *release) cursor() string { return r.name + ":" + r.version }

// Start runs a registry with these server.json documents until the test ends.
func Start(t testing.TB, servers ...string) *Registry {
	r := &Registry{latest: map[string]*release{}, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v0.1/servers", r.list)
	mux.HandleFunc("GET /v0.1/servers/{name}/versions/latest", r.getLatest)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.URL = server.URL
	r.Publish(servers...)
	return r
}

// Server is a server.json with these members added.
func Server(name, version, description, members string) string {
	return fmt.Sprintf(`{"$schema":%q,"name":%q,"version":%q,"description":%q%s}`, Schema, name, version, description, strings.TrimSuffix(","+members, ","))
}

// NPM is a server.json with one npm package, which has these members added.
func NPM(name, version, members string) string {
	_, short, _ := strings.Cut(name, "/")
	return Server(name, version, "The "+short+" server", fmt.Sprintf(
		`"packages":[{"registryType":"npm","identifier":%q,"version":%q,"transport":{"type":"stdio"}%s}]`, short, version, strings.TrimSuffix(","+members, ",")))
}

// Many makes n servers, with names and descriptions about as long and as varied as real ones.
func Many(n int) []string {
	words := strings.Fields("postgres weather github search browser invoice calendar kubernetes image ledger travel audio " +
		"crypto legal docs vector shipping recipe monitor translate sports health quiz map")
	servers := make([]string, n)
	for i := range servers {
		a, b, c := words[i%len(words)], words[i/7%len(words)], words[i/131%len(words)]
		short := fmt.Sprintf("%s-%s-mcp-%d", a, b, i)
		servers[i] = Server(fmt.Sprintf("io.github.publisher%d/%s", i%9973, short), "1.2.3",
			fmt.Sprintf("Query %s records, follow %s changes and manage %s items from any agent.", a, b, c),
			fmt.Sprintf(`"repository":{"url":"https://example.com/%[1]s","source":"github"},"packages":[{"registryType":"npm","identifier":%[1]q,`+
				`"version":"1.2.3","transport":{"type":"stdio"},"environmentVariables":[{"name":"API_KEY","isSecret":true,"isRequired":true,`+
				`"description":"The key from the service's dashboard, under settings"},{"name":"REGION","default":"eu","description":"Where the data lives"}]}]`, short))
	}
	return servers
}

// Publish adds versions, each of which becomes its server's latest.
func (r *Registry) Publish(servers ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, server := range servers {
		added := &release{Server: []byte(server), name: gjson.Get(server, "name").Str, version: gjson.Get(server, "version").Str}
		meta := &added.Meta.Official
		meta.Status, meta.PublishedAt, meta.UpdatedAt = "active", r.now, r.now
		r.releases, r.latest[added.name], r.isSorted = append(r.releases, added), added, false
	}
	r.now = r.now.Add(time.Hour)
}

// SetStatus changes one version. Deleting the latest promotes an earlier one, without counting as a change to that one.
func (r *Registry) SetStatus(name, version, status string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sort()
	for _, held := range r.releases {
		if held.name == name && held.version == version {
			held.Meta.Official.Status, held.Meta.Official.UpdatedAt = status, r.now
		}
		if held.name == name && held.Meta.Official.Status != "deleted" {
			r.latest[name] = held
		}
	}
	r.now = r.now.Add(time.Hour)
}

// Intercept lets a test answer or hold up requests for pages. Nil ends that.
func (r *Registry) Intercept(intercept func(w http.ResponseWriter, r *http.Request) (answered bool)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// Queries returns the queries of the pages asked for since it was last called.
func (r *Registry) Queries() []url.Values {
	r.mu.Lock()
	defer r.mu.Unlock()
	queries := r.queries
	r.queries = nil
	return queries
}

func (r *Registry) sort() {
	if !r.isSorted {
		slices.SortFunc(r.releases, func(a, b *release) int { return strings.Compare(a.cursor(), b.cursor()) })
		r.isSorted = true
	}
}

func (r *Registry) list(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	r.mu.Lock()
	intercept := r.intercept
	r.queries = append(r.queries, query)
	r.mu.Unlock()
	if intercept != nil && intercept(w, request) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sort()
	since, _ := time.Parse(time.RFC3339, query.Get("updated_since"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	var page struct {
		Servers  []*release `json:"servers"`
		Metadata struct {
			Count      int    `json:"count"`
			NextCursor string `json:"nextCursor,omitempty"`
		} `json:"metadata"`
	}
	page.Servers = []*release{}
	from, found := slices.BinarySearchFunc(r.releases, query.Get("cursor"), func(r *release, cursor string) int { return strings.Compare(r.cursor(), cursor) })
	if found {
		from++
	}
	for _, held := range r.releases[from:] {
		meta := &held.Meta.Official
		meta.IsLatest = r.latest[held.name] == held
		if meta.UpdatedAt.Before(since) || since.IsZero() && meta.Status == "deleted" || query.Get("version") == "latest" && !meta.IsLatest {
			continue
		}
		if page.Servers = append(page.Servers, held); len(page.Servers) == min(cmp.Or(limit, 30), 100) {
			page.Metadata.NextCursor = held.cursor()
			break
		}
	}
	page.Metadata.Count = len(page.Servers)
	w.Header().Set("Date", r.now.Format(http.TimeFormat))
	_ = json.NewEncoder(w).Encode(page)
}

func (r *Registry) getLatest(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest := r.latest[request.PathValue("name")]
	if latest == nil || latest.Meta.Official.Status == "deleted" {
		http.NotFound(w, request)
		return
	}
	latest.Meta.Official.IsLatest = true
	_ = json.NewEncoder(w).Encode(latest)
}
