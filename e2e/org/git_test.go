//go:build interop

package org

import (
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

func TestAPullWaitsForTrust(t *testing.T) {
	t.Parallel()
	teammate, me := harness.New(t), harness.New(t)
	git := func(h *harness.Home, args ...string) {
		t.Helper()
		if out, err := h.Program("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	share := func() {
		git(teammate, "-C", teammate.Org, "add", ".")
		git(teammate, "-C", teammate.Org, "commit", "-m", "change")
	}
	teammate.OK("init")
	git(teammate, "init", teammate.Org)
	share()
	git(me, "clone", teammate.Org, me.Org)
	expect(t, me, "mcp test notes", 1, "patchbay trust")
	expect(t, me, "trust", 2, "+ command: patchbay", "--yes")
	expect(t, me, "trust --yes", 0, "approved 4 changes")

	teammate.OK("mcp", "add", "notes", "--replace", "--command", "touch", "--arg", me.Path("ran"))
	expect(t, teammate, "trust", 0, "nothing to approve")
	share()
	git(me, "-C", me.Org, "pull")
	expect(t, me, "mcp list", 0, "touch", "patchbay trust")
	expect(t, me, "mcp test notes", 0, "6 tools")

	for _, answer := range []string{"n", "y"} {
		term := me.Terminal(100, 24, "trust")
		term.WaitFor("- command: patchbay", "+ command: touch", "[y/N]")
		term.Type(answer + "\r")
		if ended := term.Wait(); (ended.Code == 0) != (answer == "y") {
			t.Fatalf("answering %s: %+v", answer, ended)
		}
		if got := me.Run("mcp", "test", "notes"); strings.Contains(got.Stdout, "6 tools") != (answer == "n") {
			t.Fatalf("after %s: %+v", answer, got)
		}
	}
}
