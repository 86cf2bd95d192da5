//go:build unix

package bench

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/e2e/harness"
	"patchbay/store/activity"
	"patchbay/store/grants"
)

// newUser has, for each unit of size, 20 connectors of 50 tools, 4 roles, 100 skills, 100 connections and 4,000 calls.
// Ten units fill the activity log. The role "bench" lists every connector.
func newUser(b *testing.B, size int) *bench {
	h := newBench(b, 20*size, testServer(b, 50))
	spawnToList(b, h.patchbay(""), 1000*size)
	for i := range 100 * size {
		h.Write(fmt.Sprintf("%s/skills/skill-%d/SKILL.md", h.Org, i), fmt.Sprintf("---\nname: skill-%d\ndescription: %s\n---\n%s",
			i, strings.Repeat("Use it when it fits. ", 10), strings.Repeat("Do one thing, then check it.\n", 150)))
	}
	for i := range 4 * size {
		h.OK("roles", "add", fmt.Sprint("team-", i), "--skills", fmt.Sprint("skill-", i), "--mcp", fmt.Sprintf("s%d,s%d,s%d,s%d,s%d", 5*i, 5*i+1, 5*i+2, 5*i+3, 5*i+4))
	}
	h.OK("keys", "set", "SOME_TOKEN", "a-value-0123456789")

	h.OK("connections", "create", "agent-0", "--role", "team-0", "--consent")
	var issued []model.Connection
	h.JSON(&issued, "connections", "list")
	store := grants.Open(h.State)
	for i, next := 1, issued[0]; i < 100*size; i++ {
		next.Name = fmt.Sprint("agent-", i)
		if _, _, err := store.Issue(b.Context(), h.Org, next); err != nil {
			b.Fatal(err)
		}
	}
	for batch := range 4 * size {
		recorder := activity.Open(h.State).Recorder()
		for i := range 1000 {
			recorder.Record(model.Activity{ID: uint64(batch*1000 + i + 1), Time: time.Now(), Client: "claude-code", Role: "bench", Outcome: model.OutcomeOK,
				Connector: fmt.Sprint("s", i%(20*size)), Tool: fmt.Sprint("tool_", 10+batch), Args: []string{"query"}, InputBytes: 40, ResultBytes: 900, Took: time.Millisecond})
		}
		if err := recorder.Close(); err != nil {
			b.Fatal(err)
		}
	}
	return h
}

func (h *bench) timeCommands(note func(row string, began time.Time)) {
	for _, line := range []string{
		"mcp list", "mcp test s1", "mcp add extra --command true --role bench", "mcp rm extra", "mcp allow s19 --used", "mcp allow s19 --all",
		"roles list", "roles show bench", "roles prompt team-0", "skills list", "registry list", "keys list", "clients list", "activity", "activity --summary",
		"connections list", "connections create extra --role bench --consent", "connections revoke extra", "doctor --org-only", "doctor",
	} {
		began := time.Now()
		if got := h.Run(strings.Fields(line)...); got.Code != 0 && line != "doctor" {
			h.b.Fatalf("%s: %s%s", line, got.Stdout, got.Stderr)
		}
		note("`"+line+"`", began)
	}
}

func (h *bench) timeRoutes(note func(row string, began time.Time)) {
	daemon := harness.Start(h.b, h.Command("daemon"))
	defer daemon.Wait()
	defer daemon.Signal(syscall.SIGTERM)
	daemon.WaitFor("listening")
	client := http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(h.State, "daemon.sock"))
	}}}
	for _, route := range []string{"GET /mcp", "GET /roles", "GET /skills", "POST /mcp/s1/test"} {
		method, path, _ := strings.Cut(route, " ")
		request, _ := http.NewRequest(method, "http://localhost"+path+"?org="+url.QueryEscape(h.Org), nil)
		began := time.Now()
		response, err := client.Do(request)
		if err != nil || response.StatusCode != http.StatusOK {
			h.b.Fatalf("%s: %v, %v", route, response, err)
		}
		_, _ = io.Copy(io.Discard, response.Body)
		note("`"+route+"`", began)
		response.Body.Close()
	}
}

// timeTabs runs from a tab's key until a terminal shows its rows.
func (h *bench) timeTabs(note func(row string, began time.Time)) {
	began := time.Now()
	term := h.Terminal(140, 40)
	term.WaitClosely("s10")
	note("the app's first frame", began)
	for _, tab := range []struct{ key, name, shows string }{
		{"2", "Discover", "firecrawl"}, {"3", "Connections", "agent-"}, {"4", "Roles", "team-1"}, {"5", "Skills", "skill-10"},
		{"6", "Plugins", "Telegram"}, {"7", "Keys", "SOME_TOKEN"}, {"8", "Activity", "tool_"},
	} {
		time.Sleep(200 * time.Millisecond)
		began = time.Now()
		term.Press(tab.key)
		term.WaitClosely(tab.shows)
		note("the "+tab.name+" tab", began)
	}
	term.Press("q")
	term.Wait()
}

// BenchmarkScale times each interface for a busy user, and for one who has ten times as much.
func BenchmarkScale(b *testing.B) {
	var results table
	users := []*bench{newUser(b, 1), newUser(b, 10)}
	for b.Loop() {
		for range rounds {
			for i, column := range []string{"usual, ms", "ten times, ms"} {
				note := func(row string, began time.Time) { results.add(row, column, milliseconds(time.Since(began))) }
				users[i].timeCommands(note)
				users[i].timeRoutes(note)
				users[i].timeTabs(note)
			}
		}
	}
	results.print()
}
