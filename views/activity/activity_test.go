package activity

import (
	"encoding/json"
	"testing"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/activity"
	"patchbay/ui"
	"patchbay/views/nav"
	"patchbay/views/nav/navtest"
)

func entry(id uint64, tool string, outcome model.Outcome) model.Activity {
	return model.Activity{ID: id, Time: time.Now(), Client: "codex", Role: "dev", Connector: "notes", Tool: tool, Args: []string{"query"}, Took: time.Millisecond, Outcome: outcome}
}

func clients() nav.Screen {
	return nav.Reader("Clients", func(int) string { return "the agent clients" })
}

func TestCallsAppearLiveAndOnlyWhileTheTabIsInFront(t *testing.T) {
	dirs := home.At(t.TempDir())
	host := nav.NewHost(t.Context())
	host.Add(nav.Tab{Title: "Activity", Root: New(dirs, clients)})
	host.Add(nav.Tab{Title: "Other", Root: &nav.Page{Body: &ui.Text{Render: func(int) string { return "elsewhere" }}}})
	app := navtest.Run(t, host).See("No calls yet")
	gateway := activity.Open(dirs).Recorder()
	defer gateway.Close()
	app.Until("the gateway to see the tab", gateway.Watched)

	call := model.LiveCall{Activity: entry(1, "search", model.OutcomeRunning), Input: json.RawMessage(`{"query":"atlas"}`), Progress: &model.Progress{Progress: 1, Total: 2}}
	gateway.Send(call)
	app.See("notes.search", `"atlas"`, "50%").Press("enter")
	call.Outcome, call.Result = model.OutcomeOK, model.TextResult("found "+navtest.WideText())
	gateway.Send(call)
	gateway.Record(call.Activity)
	app.See("✓ notes.search", "found").Press("esc").See("1 call").CheckSizes()

	app.Press("2").See("elsewhere").Until("the gateway to be unwatched", func() bool {
		gateway.Send(call)
		return !gateway.Watched()
	})
	gateway.Record(entry(2, "add", model.OutcomeRefused))
	app.Press("1").See("2 calls", "refused", "found")
}

func TestFilterSummaryAndClear(t *testing.T) {
	dirs := home.At(t.TempDir())
	log := activity.Open(dirs)
	gateway := log.Recorder()
	for id, tool := range []string{"search", "search", "add"} {
		gateway.Record(entry(uint64(id+1), tool, []model.Outcome{model.OutcomeOK, model.OutcomeFailed, model.OutcomeRefused}[id]))
	}
	if err := gateway.Close(); err != nil {
		t.Fatal(err)
	}
	app := navtest.Open(t, New(dirs, clients)).See("3 calls", "(query)")
	app.Press("/").Type("refused").See("1 of 3").Gone("notes.search").Press("esc")
	app.Press("v").See("2 tools", "2 calls", "Median").Press("esc").See("3 calls").Press("v").CheckSizes().Press("enter").See("2 of 3")
	app.Press("d", "y").See("No calls yet").Press("a").See("the agent clients")
	if used, err := log.Usage("notes"); err != nil || len(used) != 0 {
		t.Errorf("got %v, %v", used, err)
	}
}
