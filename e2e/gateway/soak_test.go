//go:build interop

package gateway

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"patchbay/core/org"
	"patchbay/core/task"
	"patchbay/core/toolset"
	"patchbay/e2e/harness"
	"patchbay/server/gateway"
)

// TestSoak runs the gateway in this process, so that `go test -race` watches it.
func TestSoak(t *testing.T) {
	const calls, inFlight, callsPerKill = 100_000, 64, 1000
	h := harness.New(t)
	servers := []string{add(t, h, "s0"), add(t, h, "s1", "-protocol="+modern), add(t, h, "s2", "-protocol=2024-11-05"), add(t, h, "s3", "-library")}
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	o, err := org.Open(t.Context(), org.Options{Home: h.Dirs})
	if err != nil {
		t.Fatal(err)
	}
	running, err := task.Open(t.Context(), o, task.Options{})
	if err != nil {
		t.Fatal(err)
	}
	stdin, requests, _ := os.Pipe()
	replies, stdout, _ := os.Pipe()
	served := make(chan error)
	go func() {
		served <- gateway.New(running, gateway.Options{Naming: toolset.ForGateway}).ServeStdio(t.Context(), stdin, stdout)
	}()

	random := rand.New(rand.NewPCG(1, 2))
	lines, open, sent, failures, kills := bufio.NewScanner(replies), map[int64]bool{}, int64(0), 0, 0
	for sent < calls || len(open) > 0 {
		for ; sent < calls && len(open) < inFlight; sent++ {
			open[sent] = true
			call := callOf(fmt.Sprint("s", random.IntN(len(servers)), "__echo"), fmt.Sprintf(`{"n":%d}`, sent))
			fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{%s}}`+"\n", sent, call)
			if random.IntN(callsPerKill) > 0 {
				continue
			}
			if all := starts(servers[random.IntN(len(servers))]); len(all) > 0 && signal(all[len(all)-1][0], syscall.SIGKILL) == nil {
				kills++
			}
		}
		_ = replies.SetReadDeadline(time.Now().Add(harness.Patience))
		if !lines.Scan() {
			t.Fatalf("%d replies never came: %v", len(open), lines.Err())
		}
		reply := gjson.Parse(lines.Text())
		if reply.Get("method").Exists() {
			continue
		}
		id := reply.Get("id").Int()
		switch echoed := reply.Get("result.structuredContent.n"); {
		case !open[id]:
			t.Fatalf("a second reply to %d", id)
		case !echoed.Exists() && strings.Contains(textOf(reply), "signal: killed"):
			failures++
		case !echoed.Exists() || echoed.Int() != id:
			t.Fatalf("wrong reply: %s", reply.Raw)
		}
		delete(open, id)
	}
	if t.Logf("%d kills failed %d calls", kills, failures); kills == 0 || failures > kills*inFlight {
		t.Error("a kill should fail only the calls that were under way")
	}

	_ = requests.Close()
	if err := <-served; err != nil {
		t.Error(err)
	}
	running.Close()
	for _, server := range servers {
		for _, pids := range starts(server) {
			equal(t, fmt.Sprint("process ", pids[0], " is left"), alive(pids[0]), false)
		}
	}
}
