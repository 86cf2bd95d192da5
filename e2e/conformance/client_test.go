//go:build interop

// Package conformance_test runs the official MCP conformance suite against patchbay's client.
package conformance_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"patchbay/e2e/harness"
)

// realPasses is how many scenarios must pass with at least one check: the Go SDK's 38, and client credentials.
const realPasses = 40

func runClientSuite(t *testing.T, selection ...string) string {
	t.Helper()
	h := harness.New(t)
	args := []string{"client", "--command", harness.Build(t, "patchbay/e2e/conformance/driver")}
	result := harness.Start(t, h.Program(h.Use("conformance"), append(args, selection...)...)).Wait()
	if result.Code != 0 {
		t.Errorf("exit %d\n%s\n%s", result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func TestClientScenarios(t *testing.T) {
	expected, _ := filepath.Abs("expected-failures.yml")
	summary := runClientSuite(t, "--suite", "all", "--expected-failures", expected)
	if passes := regexp.MustCompile(`(?m)^✓ \S+: [1-9]\d* passed, 0 failed$`).FindAllString(summary, -1); len(passes) < realPasses {
		t.Errorf("%d scenarios pass with real checks, want %d", len(passes), realPasses)
	}
}

func TestClientRequirements(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) { runClientSuite(t, "--requirements", revision) })
	}
}
