package bench

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"patchbay/e2e/harness"
)

// BenchmarkCommands times whole processes that list or call an instant server's tools.
func BenchmarkCommands(b *testing.B) {
	h := newBench(b, 1, testServer(b, 20))
	server := append([]string{h.server.Command}, h.server.Args...)
	config := h.config("node", `{"mcpServers":%s,"imports":[]}`)
	inspector := []string{"--cli", "--config", config, "--server", "s0", "--method"}
	type program struct {
		name       string
		rounds     int
		list, call []string
	}
	programs := []program{{harness.Binary(b), 200, []string{"mcp", "test", "s0"}, []string{"mcp", "call", "s0", "echo", "text=hi", "--json"}}}
	for _, p := range []program{
		{"mcptools", 200, append([]string{"tools", "--format", "json"}, server...), append([]string{"call", "echo", "--params", hello}, server...)},
		{"mcporter", rounds, []string{"--config", config, "list", "s0", "--json"}, []string{"--config", config, "call", "s0.echo", "--args", hello}},
		{"mcp-inspector", rounds, slices.Concat(inspector, []string{"tools/list"}), slices.Concat(inspector, []string{"tools/call", "--tool-name", "echo", "--tool-arg", "text=hi"})},
	} {
		if path, found := rival(b, p.name); found {
			p.name = path
			programs = append(programs, p)
		}
	}

	var results table
	run := func(row string, p program, args []string, want string) {
		// A file, since a server that outlives its client would hold a pipe open.
		output, err := os.Create(h.Path("output"))
		if err != nil {
			b.Fatal(err)
		}
		defer output.Close()
		cmd := h.Program(p.name, args...)
		cmd.Stdout = output
		began := time.Now()
		err = cmd.Run()
		results.add(row, filepath.Base(p.name), milliseconds(time.Since(began)))
		if err != nil || !strings.Contains(h.Read("output"), want) {
			b.Fatalf("%s: %v: %.300s", p.name, err, h.Read("output"))
		}
	}
	for b.Loop() {
		for round := range programs[0].rounds {
			for _, p := range programs {
				if round%(programs[0].rounds/p.rounds) == 0 {
					run("list the tools, ms", p, p.list, "tool_19")
					run("call a tool, ms", p, p.call, "")
				}
			}
		}
	}
	results.print()
}
