package bench

import (
	"fmt"
	"os"
	"testing"
	"time"
)

const (
	rounds = 7
	hello  = `{"text":"hello"}`
)

// calls measures each contender in a process of its own, round after round.
func calls(b *testing.B, tools int, contenders ...contender) {
	var results table
	for range rounds {
		direct := 0.0
		for _, c := range contenders {
			s := start(b, c.command())
			if c.prefix == "" {
				s.list(1)
			} else {
				s.list(tools)
			}
			echo := c.call("echo", hello)
			if c.name != "direct" {
				// As an agent does: a pause, the first call, and a longer pause.
				time.Sleep(300 * time.Millisecond)
				s.latency(echo, 1, 0)
				time.Sleep(600 * time.Millisecond)
				results.add("idle memory after a call, MiB", c.name, s.memory("VmRSS"))
				results.add("of that, not backed by a file, MiB", c.name, s.memory("RssAnon"))
			}
			s.latency(echo, 500, 0)
			latency := s.latency(echo, 3000, 0)
			if results.add("call, p50 ms", c.name, latency); c.name == "direct" {
				direct = latency
			} else if direct > 0 {
				results.add("added, ms", c.name, latency-direct)
			}
			results.add("thousand calls a second, 16 in flight", c.name, s.rate(echo, 10000, 16))
			for _, shape := range []string{"text", "escapes", "objects"} {
				big := c.call("big", fmt.Sprintf(`{"bytes":%d,"shape":%q}`, 1<<20, shape))
				results.add("1 MiB of "+shape+", ms", c.name, s.latency(big, 15, 1<<19))
			}
			s.stop()
		}
	}
	results.print()
}

func BenchmarkCalls(b *testing.B) {
	h := newBench(b, 10, testServer(b, 20))
	for b.Loop() {
		calls(b, 200, append([]contender{h.direct(), h.relay()}, h.gateways()...)...)
	}
}

// BenchmarkCallVariants shows whether many tools, or credentials to mask, make a call cost more.
func BenchmarkCallVariants(b *testing.B) {
	usual, many := newBench(b, 10, testServer(b, 20)), newBench(b, 100, testServer(b, 50))
	keyed := newBench(b, 10, testServer(b, 20), "--key=FIRST_TOKEN", "--key=SECOND_TOKEN")
	keyed.OK("keys", "set", "FIRST_TOKEN", "ghp_0123456789abcdefghijABCDEFGHIJ012345")
	keyed.OK("keys", "set", "SECOND_TOKEN", "xoxb-1234-5678-abcdefghijklmnopqrstuvwx")
	for b.Loop() {
		calls(b, 200, usual.direct(), usual.patchbay("200 tools"), many.patchbay("5,000 tools"), keyed.patchbay("two keys"))
	}
}

// spawnToList is the milliseconds from starting a gateway to having its whole list.
func spawnToList(b *testing.B, c contender, tools int) float64 {
	s := start(b, c.command())
	defer s.stop()
	return milliseconds(s.list(tools).Sub(s.began))
}

// inParallel is the floor of a first start: a client that starts every server itself.
func inParallel(h *bench) float64 {
	sessions := make([]*session, len(h.servers))
	for i := range sessions {
		sessions[i] = start(h.b, h.direct().command())
		defer sessions[i].stop()
	}
	var listed time.Time
	for _, s := range sessions {
		listed = s.list(1)
	}
	return milliseconds(listed.Sub(sessions[0].began))
}

func BenchmarkStart(b *testing.B) {
	var results table
	for b.Loop() {
		for _, test := range []struct {
			name          string
			h             *bench
			tools, rounds int
		}{
			{"10 instant servers", newBench(b, 10, testServer(b, 20)), 200, 3 * rounds},
			{"10 servers that take 1 s", newBench(b, 10, testServer(b, 20, "-delay=1s")), 200, 3},
			{"100 instant servers, 5,000 tools", newBench(b, 100, testServer(b, 50)), 5000, 3},
		} {
			gateways := test.h.gateways()
			for range test.rounds {
				if err := os.RemoveAll(test.h.Cache); err != nil {
					b.Fatal(err)
				}
				results.add(test.name+", first start, ms", "direct", inParallel(test.h))
				for _, c := range gateways {
					results.add(test.name+", first start, ms", c.name, spawnToList(b, c, test.tools))
					results.add(test.name+", second start, ms", c.name, spawnToList(b, c, test.tools))
				}
			}
		}
	}
	results.print()
}
