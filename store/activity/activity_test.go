package activity

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"patchbay/base/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func call(tool string) model.Activity {
	return model.Activity{Time: time.Now(), Client: "codex", Role: "assistant", Connector: "notes", Tool: tool, Args: []string{"query"}, Outcome: model.OutcomeOK}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func record(t *testing.T, log Log, entries ...model.Activity) {
	t.Helper()
	r := log.Recorder()
	for _, entry := range entries {
		r.Record(entry)
	}
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func TestVersion1Opens(t *testing.T) {
	log := Open("testdata/v1")
	want := []model.Activity{{
		ID: 7, Time: time.Date(2027, 1, 2, 10, 0, 0, 5e8, time.UTC), Client: "codex", Role: "assistant", Connection: "ci", Connector: "notes",
		Tool: "search", Args: []string{"query"}, InputBytes: 17, ResultBytes: 120, Took: 3 * time.Millisecond, Outcome: model.OutcomeOK, Ref: "r1",
	}}
	if diff := cmp.Diff(want, must(log.Reader().Next(10))); diff != "" {
		t.Error(diff)
	}
	if got := must(log.Usage("notes"))["search"].Calls; got != 3 {
		t.Errorf("%d calls", got)
	}
}

func TestAnEntryReadsBackAsWritten(t *testing.T) {
	text := rapid.StringN(0, 40, maxName)
	rapid.Check(t, func(t *rapid.T) {
		want := model.Activity{
			ID: rapid.Uint64Min(1).Draw(t, "id"), Time: time.Now(), Client: text.Draw(t, "client"), Role: "r", Connection: "n", Connector: "c",
			Tool: text.Draw(t, "tool"), Args: rapid.SliceOfN(text, 0, 3).Draw(t, "args"), InputBytes: 1, ResultBytes: 2, Took: 3,
			Outcome: model.OutcomeFailed, Code: model.TimedOut, Ref: text.Draw(t, "ref"),
		}
		line := appendEntry(nil, &want)
		got, _ := parseEntry(line)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || strings.Count(string(line), "\n") != 1 {
			t.Fatal(diff, string(line))
		}
	})
}

func TestManyWritersLoseNothing(t *testing.T) {
	log := Open(t.TempDir())
	const writers, each = 8, 1500
	var group sync.WaitGroup
	for w := range writers {
		entries := make([]model.Activity, each)
		for i := range entries {
			entries[i] = call(fmt.Sprint("tool", w%2))
		}
		group.Go(func() { record(t, log, entries...) })
	}
	group.Wait()
	if got := len(must(log.Reader().Next(1 << 20))); got != writers*each {
		t.Errorf("%d entries", got)
	}
	if got := must(log.Usage("notes"))["tool1"].Calls; got != writers*each/2 {
		t.Errorf("%d calls counted", got)
	}
}

func TestTheLogIsBoundedAndPrivateAndUsageOutlivesIt(t *testing.T) {
	log := Open(t.TempDir())
	refused := call("never")
	refused.Outcome = model.OutcomeRefused
	record(t, log, call("rare"), refused)
	burst := make([]model.Activity, 2000)
	for i := range burst {
		burst[i] = call(fmt.Sprint(strings.Repeat("x", 200), i%300))
	}
	for range 14 {
		record(t, log, burst...)
	}
	var size int64
	for _, s := range must(log.segments()) {
		size += sizeOf(s.path)
		if mode := must(os.Stat(s.path)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("mode %o", mode)
		}
	}
	if size > maxLogBytes || size < maxLogBytes/2 || sizeOf(log.usagePath()) > 2*usageSumStep {
		t.Errorf("the log has %d bytes and the counts %d", size, sizeOf(log.usagePath()))
	}
	if oldest := must(log.Reader().Next(1 << 20))[0]; oldest.Tool == "rare" {
		t.Error("the log has not rotated")
	}
	used := must(log.Usage("notes"))
	if used["rare"].Calls != 1 || len(used) != 301 || used[burst[0].Tool].Calls != 14*7 {
		t.Errorf("%d tools, rare: %+v, first: %d", len(used), used["rare"], used[burst[0].Tool].Calls)
	}
}

func TestOldEntriesAndCountsExpire(t *testing.T) {
	log := Open(t.TempDir())
	old := call("old")
	old.Time = time.Now().Add(-maxUsageAge - time.Hour)
	record(t, log, old)
	aged := filepath.Join(log.dir, fmt.Sprintf("calls-%015d.jsonl", old.Time.UnixMilli()))
	if err := os.Rename(must(log.segments())[0].path, aged); err != nil {
		t.Fatal(err)
	}
	if entries, used := must(log.Reader().Next(10)), must(log.Usage("notes")); len(entries)+len(used) != 0 || sizeOf(aged) != 0 {
		t.Errorf("got %v and %v", entries, used)
	}
}

func TestAReaderFollowsPastDamageAndClear(t *testing.T) {
	log := Open(t.TempDir())
	reader := log.Reader()
	expect := func(want string) {
		t.Helper()
		var got string
		for _, entry := range must(reader.Next(10)) {
			got += entry.Tool
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("")
	record(t, log, call("a"), call("b"))
	expect("ab")
	if err := appendLines(must(log.segments())[0].path, []byte("{\"v\":2,\"tool\":\"x\"}\n{\"v\":1,\"to"), false); err != nil {
		t.Fatal(err)
	}
	expect("")
	if err := log.Commit(call("c")); err != nil {
		t.Fatal(err)
	}
	expect("c")
	if err := log.Clear(); err != nil || len(must(log.Usage("notes"))) != 0 {
		t.Fatal("not cleared", err)
	}
	expect("")
	record(t, log, call("d"))
	expect("d")
}

func TestAWatcherSeesValuesThatNeverReachTheDisk(t *testing.T) {
	// The path is too long for a socket.
	log := Open(filepath.Join(t.TempDir(), strings.Repeat("deep", 30)))
	r := log.Recorder()
	if r.Watched() {
		t.Fatal("watched by nobody")
	}
	reports := make(chan model.LiveCall, 8)
	stop := must(log.Listen(func(c model.LiveCall) { reports <- c }))
	defer stop()
	for !r.Watched() {
		time.Sleep(time.Millisecond)
	}
	sent := model.LiveCall{Activity: call("search"), Input: json.RawMessage(`{"query":"canary"}`), Progress: &model.Progress{Progress: 1, Total: 2, Message: "half"}}
	sent.ID, sent.Outcome = 5, model.OutcomeRunning
	r.Send(sent)
	r.Record(call("search"))
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sent, <-reports); diff != "" {
		t.Error(diff)
	}
	if last := <-reports; last.ID != 5 || last.Outcome != model.OutcomeUnknown {
		t.Errorf("a call left running ended as %+v", last)
	}
	if data := must(os.ReadFile(must(log.segments())[0].path)); strings.Contains(string(data), "canary") {
		t.Error("a value is on disk")
	}
}

func TestAFrozenWatcherHoldsNothingUpAndADeadOneIsForgotten(t *testing.T) {
	log := Open(t.TempDir())
	frozen := must(listen(log.watchDir(), "frozen"))
	defer frozen.Close()
	dead := must(listen(log.watchDir(), "dead"))
	dead.(*net.UnixListener).SetUnlinkOnClose(false)
	dead.Close()

	r := log.Recorder()
	big := model.LiveCall{Activity: call("big"), Result: make([]byte, 1<<20)}
	for range 200 {
		if r.Watched() {
			r.Send(big)
		}
	}
	r.watching.Lock()
	if queued := r.watchers["frozen"+socketSuffix].queued; queued == 0 || queued > maxQueuedBytes {
		t.Errorf("%d bytes queued", queued)
	}
	r.watching.Unlock()
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if left := must(os.ReadDir(log.watchDir())); len(left) != 1 {
		t.Errorf("sockets left: %v", left)
	}
}

func TestCloseSaysWhenTheLogCannotBeWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "state")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r := Open(file).Recorder()
	r.Record(call("a"))
	if err := r.Close(); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRecord is all that a gateway does for a call that nobody watches, with the writing.
func BenchmarkRecord(b *testing.B) {
	r := Open(b.TempDir()).Recorder()
	entry := call("search")
	b.ReportAllocs()
	for b.Loop() {
		r.Watched()
		r.Watched()
		r.Record(entry)
	}
	if err := r.Close(); err != nil {
		b.Log(err)
	}
}

func BenchmarkParse(b *testing.B) {
	line := appendEntry(nil, &model.Activity{Time: time.Now(), Client: "codex", Role: "qa", Connector: "docs", Tool: "search", Args: []string{"query"}, Outcome: model.OutcomeOK})
	for b.Loop() {
		if _, ok := parseEntry(line); !ok {
			b.Fatal("not parsed")
		}
	}
}
