package plugin

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/core/keys"
	"patchbay/e2e/services"
)

// rig is the API tools against the loopback service, on a clock that never waits.
type rig struct {
	t        *testing.T
	tools    Higgsfield
	server   *services.Server
	clock    *services.Clock
	key      string
	reads    int
	logged   []model.Activity
	warnings []string
	progress []model.Progress
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, server: services.Higgsfield(t), clock: &services.Clock{}, key: services.HiggsfieldKey}
	t.Setenv("PATCHBAY_HIGGSFIELD_API_BASE", r.server.URL)
	r.tools = Higgsfield{Keys: r, Log: r, Clock: r.clock, Dir: t.TempDir(), Warn: func(text string) { r.warnings = append(r.warnings, text) }}
	return r
}

func (r *rig) Present(string) bool { return r.key != "" }

func (r *rig) Resolve(_ context.Context, names []string) ([]model.Secret, error) {
	if r.reads++; r.key == "" {
		return nil, keys.Missing(names)
	}
	return []model.Secret{{Name: APIKey, Value: r.key}}, nil
}

func (r *rig) Commit(entry model.Activity) error {
	r.logged = append(r.logged, entry)
	return nil
}

// call gives the tool's JSON, or "error: " and its explanation.
func (r *rig) call(ctx context.Context, tool, args string) string {
	r.t.Helper()
	caller := model.Caller{OnProgress: func(p model.Progress) { r.progress = append(r.progress, p) }}
	return r.outcome(r.tools.APITools().Call(ctx, model.Call{Tool: tool, Args: json.RawMessage(args), Caller: caller}))
}

func (r *rig) outcome(result model.Result, err error) string {
	r.t.Helper()
	text := model.ResultText(result)
	if err != nil {
		text = "error: " + model.Explain(err)
	}
	if strings.Contains(text, "canary") {
		r.t.Errorf("a secret shows in %s", text)
	}
	return text
}

func (r *rig) wantCalls(route string, want int) {
	r.t.Helper()
	if got := len(r.server.Calls(route)); got != want {
		r.t.Errorf("%d calls to %q, want %d", got, route, want)
	}
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in: %s", part, got)
		}
	}
}
