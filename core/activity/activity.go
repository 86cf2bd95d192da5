// Package activity shows what agents do: the log joined with live calls, filtered and summed.
package activity

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	store "patchbay/store/activity"
)

// Recorder is what a gateway writes its calls to.
type Recorder = store.Recorder

// Log is one home's activity.
type Log struct{ store.Log }

// Open returns a home's activity. It touches no file.
func Open(dirs home.Dirs) Log { return Log{store.Open(dirs.State)} }

const (
	// Kept is how many of the newest calls a feed holds.
	Kept = 5000

	pollEvery  = 250 * time.Millisecond
	batchDelay = 30 * time.Millisecond
)

// Follow delivers the newest Kept calls of the log, if only an empty list, and then each
// batch of news until ctx ends. A call is delivered again as it goes on: see Feed.
// The log is read all along, since it also has the calls whose live reports were dropped.
func (l Log) Follow(ctx context.Context, deliver func([]model.LiveCall)) error {
	live := make(chan model.LiveCall, 256)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop, err := l.Listen(func(call model.LiveCall) {
		select {
		case live <- call:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return err
	}
	defer func() { cancel(); stop() }()

	reader := l.Reader()
	batch, err := readLog(reader)
	if err != nil {
		return err
	}
	deliver(batch)
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case call := <-live:
			batch = gather(live, []model.LiveCall{call})
		case <-poll.C:
			logged, err := readLog(reader)
			if err != nil {
				return err
			}
			if len(logged) == 0 {
				continue
			}
			// Live reports go first: they have the input and the result, which the log has not.
			batch = append(gather(live, nil), logged...)
		}
		deliver(batch)
	}
}

// gather adds the reports of the next moment, so that a busy gateway costs a screen few frames.
func gather(live <-chan model.LiveCall, batch []model.LiveCall) []model.LiveCall {
	deadline, size := time.After(batchDelay), 0
	for len(batch) < Kept && size < maxValueBytes {
		select {
		case call := <-live:
			batch, size = append(batch, call), size+valueBytes(&call)
		case <-deadline:
			return batch
		}
	}
	return batch
}

func readLog(reader *store.Reader) (calls []model.LiveCall, err error) {
	entries, err := reader.Next(Kept)
	for _, entry := range entries {
		calls = append(calls, model.LiveCall{Activity: entry})
	}
	return calls, err
}

// Words is the text of an entry that a filter searches.
func Words(a model.Activity) string {
	return strings.Join([]string{a.Name(), a.Client, a.Role, a.Connection, string(a.Outcome), a.Ref}, " ")
}

// Matches reports whether every word of query occurs in the entry, in any letter case.
func Matches(a model.Activity, query string) bool {
	if query == "" {
		return true
	}
	text := strings.ToLower(Words(a))
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// Summary sums the entries of one tool.
type Summary struct {
	Connector   string        `json:"connector"`
	Tool        string        `json:"tool"`
	Calls       int           `json:"calls"`
	Failed      int           `json:"failed"`
	Refused     int           `json:"refused"`
	Median      time.Duration `json:"median_ns"` // of the calls that ran
	Slowest     time.Duration `json:"slowest_ns"`
	ResultBytes int           `json:"result_bytes"`
	Last        time.Time     `json:"last"`
}

// Name is the tool as people know it.
func (s Summary) Name() string { return model.Activity{Connector: s.Connector, Tool: s.Tool}.Name() }

// Summarise sums entries by tool, the most called first.
func Summarise(entries []model.Activity) []Summary {
	index := map[[2]string]int{}
	sums := []Summary{}
	var times [][]time.Duration
	for _, a := range entries {
		key := [2]string{a.Connector, a.Tool}
		i, seen := index[key]
		if !seen {
			i, index[key] = len(sums), len(sums)
			sums, times = append(sums, Summary{Connector: a.Connector, Tool: a.Tool}), append(times, nil)
		}
		sum := &sums[i]
		sum.Calls++
		sum.ResultBytes += a.ResultBytes
		switch a.Outcome {
		case model.OutcomeFailed, model.OutcomeNotStarted:
			sum.Failed++
		case model.OutcomeRefused:
			sum.Refused++
		}
		if a.Outcome.Ran() {
			times[i] = append(times[i], a.Took)
		}
		if a.Time.After(sum.Last) {
			sum.Last = a.Time
		}
	}
	for i, took := range times {
		if slices.Sort(took); len(took) > 0 {
			sums[i].Median, sums[i].Slowest = took[(len(took)-1)/2], took[len(took)-1]
		}
	}
	slices.SortFunc(sums, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name(), b.Name()))
	})
	return sums
}
