package bench

import (
	"testing"

	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
)

// BenchmarkHTTPServers calls one HTTP server through the stdio gateways, to show what a sign-in costs beside a fixed header.
func BenchmarkHTTPServers(b *testing.B) {
	provider := oauthtest.Start(oauthtest.Config{})
	defer provider.Close()

	signedIn := newBench(b, 1, server{URL: provider.URL})
	login := harness.Start(b, signedIn.Command("mcp", "login", "s0", "--no-browser"))
	if _, err := provider.Browse(login.WaitFor(`http://\S+/authorize\S+`)); err != nil {
		b.Fatal(err)
	}
	if result := login.Wait(); result.Code != 0 {
		b.Fatal(result.Stderr)
	}

	token := oauthtest.AccessToken(1)
	fixed := newBench(b, 1, server{URL: provider.URL, Headers: map[string]string{"Authorization": "Bearer " + token}},
		"--header", "Authorization=Bearer ${FIXED_TOKEN}")
	fixed.OK("keys", "set", "FIXED_TOKEN", token)
	contenders := append([]contender{signedIn.patchbay("patchbay, OAuth")}, fixed.gateways()...)

	for b.Loop() {
		var results table
		for range rounds {
			httpRound(b, &results, contenders)
		}
		results.print()
	}
}

// httpRound takes turns in short runs, so that a busy moment falls on every contender alike.
// The second contender is the one with which the others are compared.
func httpRound(b *testing.B, results *table, contenders []contender) {
	sessions := make([]*session, len(contenders))
	for i, c := range contenders {
		sessions[i] = start(b, c.command())
		defer sessions[i].stop()
		sessions[i].list(1)
		sessions[i].latency(c.call("echo", hello), 300, 0)
	}
	for range 10 {
		latencies := make([]float64, len(contenders))
		for i, c := range contenders {
			latencies[i] = sessions[i].latency(c.call("echo", hello), 200, 0)
		}
		for i, c := range contenders {
			results.add("call, p50 ms", c.name, latencies[i])
			results.add("against patchbay with the fixed header, %", c.name, 100*latencies[i]/latencies[1])
			results.add("thousand calls a second, 16 in flight", c.name, sessions[i].rate(c.call("echo", hello), 500, 16))
		}
	}
}
