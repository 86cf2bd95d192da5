package activity

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"patchbay/base/home"
	"patchbay/base/model"
)

func report(id uint64, outcome model.Outcome) model.LiveCall {
	return model.LiveCall{Activity: model.Activity{ID: id, Time: time.Now(), Connector: "notes", Tool: "search", Outcome: outcome}}
}

func TestFeedJoinsReportsInAnyOrder(t *testing.T) {
	begun, done, logged, lost := report(1, model.OutcomeRunning), report(1, model.OutcomeOK), report(1, model.OutcomeOK), report(1, model.OutcomeUnknown)
	begun.Input, done.Result = json.RawMessage(`{"a":1}`), model.TextResult("hi")
	for _, order := range [][]model.LiveCall{{begun, done, logged}, {logged, begun, done, lost}, {begun, done, lost, logged}} {
		var feed Feed
		ended := feed.Add(order)
		if got := feed.Calls[0]; len(feed.Calls) != 1 || len(ended) != 1 || got.Outcome != model.OutcomeOK || got.Input == nil || got.Result == nil {
			t.Errorf("%d ended, got %+v", len(ended), got)
		}
	}
}

func TestFeedIsBounded(t *testing.T) {
	var feed Feed
	result := make([]byte, 1<<20)
	var batch []model.LiveCall
	for id := range uint64(Kept + 10) {
		batch = append(batch, report(id, model.OutcomeRunning))
		batch[id].Result = result
	}
	feed.Add(batch)
	feed.Add([]model.LiveCall{report(Kept, model.OutcomeFailed)})
	held := 0
	for _, call := range feed.Calls {
		held += len(call.Result)
	}
	if len(feed.Calls) != Kept || held != maxValueBytes || feed.Calls[Kept-10].Outcome != model.OutcomeFailed {
		t.Errorf("%d calls hold %d bytes", len(feed.Calls), held)
	}
}

func TestFollowGivesThePastAndThenTheLiveCalls(t *testing.T) {
	log := Open(home.At(t.TempDir()))
	if err := log.Commit(report(1, model.OutcomeOK).Activity); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	batches, done := make(chan []model.LiveCall, 16), make(chan error)
	go func() { done <- log.Follow(ctx, func(batch []model.LiveCall) { batches <- batch }) }()
	var feed Feed
	feed.Add(<-batches)

	r := log.Recorder()
	live := report(2, model.OutcomeOK)
	live.Result = model.TextResult("hi")
	if !r.Watched() {
		t.Fatal("the first call after a watcher opens is not watched")
	}
	r.Send(live)
	r.Record(live.Activity)
	r.Record(report(3, model.OutcomeNotStarted).Activity)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	for len(feed.Calls) < 3 || feed.Calls[1].Result == nil {
		feed.Add(<-batches)
	}
	cancel()
	if err := <-done; err != nil || len(feed.Calls) != 3 {
		t.Errorf("%d calls, %v", len(feed.Calls), err)
	}
}

func TestSummariseAndMatch(t *testing.T) {
	entry := func(tool string, outcome model.Outcome, took time.Duration) model.Activity {
		return model.Activity{Client: "Codex", Connector: "notes", Tool: tool, Outcome: outcome, Took: took, ResultBytes: 10}
	}
	entries := []model.Activity{
		entry("add", model.OutcomeRefused, 0), entry("search", model.OutcomeOK, 9),
		entry("search", model.OutcomeFailed, 1), entry("search", model.OutcomeOK, 4),
	}
	want := []Summary{
		{Connector: "notes", Tool: "search", Calls: 3, Failed: 1, Median: 4, Slowest: 9, ResultBytes: 30},
		{Connector: "notes", Tool: "add", Calls: 1, Refused: 1, ResultBytes: 10},
	}
	if diff := cmp.Diff(want, Summarise(entries)); diff != "" {
		t.Error(diff)
	}
	if !Matches(entries[0], "codex REFUSED") || Matches(entries[1], "codex refused") {
		t.Error("every word must match, in any case")
	}
}
