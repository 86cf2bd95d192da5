//go:build unix

package app_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"patchbay/e2e/harness"
)

func report(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}

// BenchmarkFirstFrame runs from the start of the process until a terminal shows the list of 200 connectors.
func BenchmarkFirstFrame(b *testing.B) {
	h := harness.New(b)
	h.OK("keys", "set", "SHELF_TOKEN", "card-0123456789")
	h.OK("init")
	for i := range 197 {
		h.Write(fmt.Sprintf("%s/catalog/shelf-%d.yaml", h.Org, i), fmt.Sprintf(
			"id: shelf-%d\ntype: mcp\ndescription: The books of one shelf\nserver:\n  transport: stdio\n  command: npx\n  args: [-y, shelf-server]\n  env_keys: [SHELF_TOKEN]\n  tools: [find, list]\n", i))
	}
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		term := h.Terminal(80, 24)
		term.WaitClosely("200 connectors")
		times = append(times, time.Since(began))
		term.Press("q")
		term.Wait()
	}
	report(b, times)
}

// BenchmarkFilter runs from a key press until a terminal shows the filtered checklist of 10,000 tools.
// The keys are those that leave every tool in the list, which is the most work.
func BenchmarkFilter(b *testing.B) {
	h := harness.New(b)
	h.OK("mcp", "add", "a-lot", "--role", "assistant", "--command", harness.Build(b, "patchbay/e2e/testserver"), "--arg=-tools=10000")
	term := h.Terminal(140, 40)
	term.WaitFor("a-lot")
	term.Press("w")
	term.WaitFor("10,000 tools", "[x]")
	term.Type("/t")
	term.WaitFor("/ t ")
	var times []time.Duration
	for b.Loop() {
		for _, press := range []struct{ key, shows string }{{"l", "/ tl "}, {"_", "/ tl_ "}, {"backspace", "/ tl "}, {"backspace", "/ t "}} {
			time.Sleep(50 * time.Millisecond) // as between a quick typist's keys
			began := time.Now()
			term.Press(press.key)
			term.WaitClosely(press.shows)
			times = append(times, time.Since(began))
		}
	}
	report(b, times)
}
