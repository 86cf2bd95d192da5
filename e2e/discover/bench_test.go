package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/client/registry/registrytest"
	"patchbay/e2e/harness"
)

// BenchmarkAppMemory30000 reports the most memory that the app held while it synced, searched and synced again.
func BenchmarkAppMemory30000(b *testing.B) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		b.Skip("it reads /proc")
	}
	server, peak := registrytest.Start(b, registrytest.Many(30_000)...), 0.0
	for b.Loop() {
		h := harness.New(b)
		h.Env["PATCHBAY_REGISTRY_URL"] = server.URL
		term := h.Terminal(140, 40)
		term.WaitFor("Discover")
		term.Press("2")
		term.WaitFor("19 connectors")
		for range 3 {
			term.Press("s")
			term.WaitFor("Synced: ")
			for _, query := range []string{"postgres weather", "emc", "kubernetes ledger mcp"} {
				term.Press("/")
				term.Type(query)
				term.WaitFor("/ " + query)
				term.Press("esc")
			}
			term.WaitGone("Synced: ")
		}
		status := h.Read(fmt.Sprintf("/proc/%d/status", term.Cmd.Process.Pid))
		_, kibibytes, _ := strings.Cut(status, "VmHWM:")
		peak = max(peak, gjson.Parse(kibibytes).Float()/1024)
		term.Signal(os.Kill)
	}
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(0, "ns/op")
	if peak > 80 {
		b.Errorf("the app held %.0f MiB, and the goal is 80", peak)
	}
}

// BenchmarkSkillsList1000 times the whole process.
func BenchmarkSkillsList1000(b *testing.B) {
	h := harness.New(b)
	h.OK("init")
	for i := range 1000 {
		h.Write(filepath.Join(h.Org, "skills", fmt.Sprint("skill-", i), "SKILL.md"), fmt.Sprintf("---\nname: skill-%d\ndescription: %s\nlicense: MIT\n---\n%s",
			i, strings.Repeat("Use it when it fits. ", 10), strings.Repeat("Do one thing, then check it.\n", 150)))
	}
	var cpu float64
	for b.Loop() {
		list := h.Command("skills", "list")
		if out, err := list.Output(); strings.Count(string(out), "\n") != 1000 {
			b.Fatalf("got %.200s, %v", out, err)
		}
		cpu += (list.ProcessState.UserTime() + list.ProcessState.SystemTime()).Seconds() * 1000
	}
	b.ReportMetric(cpu/float64(b.N), "cpu-ms/op")
}
