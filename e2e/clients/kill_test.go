package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"patchbay/e2e/harness"
)

// TestAKillLosesNoServerAndNoSecret kills a move as each thing that it writes appears.
func TestAKillLosesNoServerAndNoSecret(t *testing.T) {
	t.Parallel()
	const project = "work/.cursor/mcp.json"
	files := map[string]string{claudeFile: "a", cursorFile: "b", project: "c"}
	for i, sign := range []string{
		"patchbay/state/clients.lock", "patchbay/state/*vault*", "patchbay/org/catalog/a.yaml", "patchbay/org/catalog/c.yaml",
		"patchbay/org/roles/claude-code.yaml", "patchbay/state/moves/1", "patchbay/state/moves/1/1.age",
		"patchbay/state/moves/1/.2*", "patchbay/state/moves/1/2.age", "patchbay/state/moves/1/3.age",
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			before := map[string]string{}
			for file, name := range files {
				u.servers(file, withToken(name, "token-of-"+name))
				before[file] = u.Read(file)
			}
			move := harness.Start(t, u.Command("clients", "import", "--move"))
			for found := []string(nil); found == nil && !move.Ended(); time.Sleep(100 * time.Microsecond) {
				found, _ = filepath.Glob(u.Path(sign))
			}
			move.Signal(os.Kill)
			move.Wait()

			for file, name := range files {
				if u.Read(file) != before[file] {
					same(t, u.tokenOf(u.get(file, "mcpServers.patchbay"), name+"__env"), "token-of-"+name)
				}
			}
			// The move can be finished, and all of it undone.
			u.importing("--move")
			for file, name := range files {
				same(t, u.tokenOf(u.get(file, "mcpServers.patchbay"), name+"__env"), "token-of-"+name)
			}
			u.gives(project, "mcpServers", "b", "c")
			u.nowhere("token-of-")
			u.OK("clients", "undo")
			u.Run("clients", "undo") // the killed move may have left a backup of its own
			for file := range files {
				same(t, u.Read(file), before[file])
			}
		})
	}
}
