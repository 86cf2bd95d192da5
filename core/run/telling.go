package run

import "strings"

// telling shows one message of the model, which a retry makes it begin again.
// What comes again word for word is not shown twice, and anything else replaces what was shown.
type telling struct {
	watch Watcher
	said  strings.Builder // since the last restart
	ahead string          // shown before that restart, and not yet said again
}

func (t *telling) add(piece string) {
	t.said.WriteString(piece)
	if rest, repeated := strings.CutPrefix(t.ahead, piece); repeated {
		t.ahead = rest
	} else if news, continues := strings.CutPrefix(piece, t.ahead); continues {
		t.ahead = ""
		t.watch.Text(news)
	} else {
		t.replace()
	}
}

func (t *telling) restart() {
	t.ahead = t.said.String() + t.ahead
	t.said.Reset()
}

// end closes the message, so that the next text begins a new one.
func (t *telling) end() {
	if t.ahead != "" {
		t.replace()
	}
	t.said.Reset()
}

func (t *telling) replace() {
	t.ahead = ""
	t.watch.Retract()
	t.watch.Text(t.said.String())
}
