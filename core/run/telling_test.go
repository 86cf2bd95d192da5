package run

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyTheLastTellingStaysShown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var shown, last string
		retracted, alike := false, true
		text := telling{watch: Watcher{Text: func(piece string) { shown += piece }, Retract: func() { shown, retracted = "", true }}}
		for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[aéè]{1,2}`), 0, 4), 1, 4).Draw(t, "tellings") {
			text.restart()
			for _, piece := range pieces {
				text.add(piece)
			}
			whole := strings.Join(pieces, "")
			alike, last = alike && strings.HasPrefix(whole, last), whole
		}
		if text.end(); shown != last || alike && retracted {
			t.Fatalf("shown %q, want %q; retracted: %v", shown, last, retracted)
		}
	})
}
