package viewer

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
)

// A server can say any amount, so the panes keep only the newest, and of each only the start.
const (
	keptLines      = 1000
	longestLine    = 2 << 10
	keptMessages   = 300
	longestMessage = 128 << 10
	stampLayout    = "15:04:05.000"
)

func newest[T any](all []T, most int) []T { return all[max(len(all)-most, 0):] }

// queue runs add under the lock, and has one delivery made for all that arrives before the next frame.
func (s *server) queue(add func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lines)+len(s.messages) == 0 {
		time.AfterFunc(theme.SpinnerStep/2, func() { s.post(s.deliver) })
	}
	add()
}

func (s *server) deliver() {
	s.mu.Lock()
	lines, messages := s.lines, s.messages
	s.lines, s.messages, s.log.total = nil, nil, s.linesSeen
	s.mu.Unlock()
	s.log.lines = newest(append(s.log.lines, lines...), keptLines)
	s.wire.add(messages)
}

func (s *server) addLine(style theme.Style, text string) {
	line := logLine{at: time.Now(), style: style, text: strings.Clone(text[:min(len(text), longestLine)])}
	s.queue(func() { s.lines, s.linesSeen = newest(append(s.lines, line), keptLines), s.linesSeen+1 })
}

func (s *server) addMessage(sent bool, message []byte) {
	kept := message[:min(len(message), longestMessage)]
	m := wireMessage{at: time.Now(), sent: sent, size: len(message), text: string(kept)}
	m.method = jsonrpc.String(jsonrpc.Get(kept, "method"))
	// Some servers put the id after the result, where a cut would lose it.
	if m.id = string(jsonrpc.Get(kept, "id")); m.id == "" && m.method == "" {
		m.id = string(jsonrpc.Get(message, "id"))
	}
	m.failed = m.method == "" && jsonrpc.Find(kept, "error") != nil
	for _, name := range []string{"params", "result", "error"} {
		if body := jsonrpc.Get(kept, name); body != nil {
			m.gist = string(body[:min(len(body), 300)])
		}
	}
	s.queue(func() {
		s.messagesSeen++
		m.number = s.messagesSeen
		s.messages = newest(append(s.messages, m), keptMessages)
	})
}

type logLine struct {
	at    time.Time
	style theme.Style
	text  string
	rows  string // as last wrapped
}

// logView is the server's stderr, with its log messages and our warnings.
type logView struct {
	text  ui.Text
	lines []logLine
	total int
	width int
	mode  theme.Mode
}

func (l *logView) init() { l.text = ui.Text{Render: l.render, Follow: true} }

func (l *logView) render(width int) string {
	if len(l.lines) == 0 {
		return ui.Wrap(theme.Muted.Render("\n  The server has written nothing to stderr, and sent no log message."), width)
	}
	stale := l.width != width || l.mode != theme.Current()
	l.width, l.mode = width, theme.Current()
	var out strings.Builder
	for i := range l.lines {
		line := &l.lines[i]
		if stale || line.rows == "" {
			stamp := line.at.Format(stampLayout) + " "
			rows := card.Wrap(line.style, line.text, max(width-len(stamp), 8))
			line.rows = theme.Muted.Render(stamp) + strings.Join(rows, "\n"+strings.Repeat(" ", len(stamp))) + "\n"
		}
		out.WriteString(line.rows)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (l *logView) plain() string {
	var out strings.Builder
	for _, line := range l.lines {
		out.WriteString(line.text + "\n")
	}
	return out.String()
}

type wireMessage struct {
	number     int
	at         time.Time
	sent       bool
	id, method string
	failed     bool
	answers    string // the method that a response is to
	size       int
	text, gist string
}

func (m wireMessage) title() string {
	switch {
	case m.method != "":
		return m.method
	case m.failed:
		return cmp.Or(m.answers, "request") + " error"
	}
	return cmp.Or(m.answers, "request") + " result"
}

// wireView is the messages that went each way.
type wireView struct {
	list  ui.List[wireMessage]
	total int
}

func (w *wireView) init() {
	w.list = ui.List[wireMessage]{Empty: "Nothing has been sent yet.", Note: theme.Muted.Render("→ sent   ← received"), Row: func(m wireMessage) ui.Row {
		arrow := theme.Good.Render("←")
		if m.sent {
			arrow = theme.Accent.Render("→")
		} else if m.failed {
			arrow = theme.Bad.Render("←")
		}
		mark := theme.Muted.Render(m.at.Format(stampLayout)) + " " + arrow
		return ui.Row{ID: strconv.Itoa(m.number), Mark: mark, Title: m.title(), Note: m.gist, Badge: theme.Muted.Render(card.Size(m.size))}
	}}
	w.list.SetItems(nil)
}

// add appends messages, and follows them if the cursor was on the last.
func (w *wireView) add(messages []wireMessage) {
	if len(messages) == 0 {
		return
	}
	selected, ok := w.list.Selected()
	follow := w.list.Query() == "" && (!ok || selected.number == w.total)
	all := w.list.Items()
	for _, m := range messages {
		w.total = m.number
		for at := len(all) - 1; at >= 0 && m.method == "" && m.answers == ""; at-- {
			if all[at].id == m.id && all[at].sent != m.sent {
				m.answers = all[at].method
			}
		}
		all = append(all, m)
	}
	if w.list.SetItems(newest(all, keptMessages)); follow {
		w.list.Move(keptMessages)
	}
}

func (v *Viewer) openMessage(m wireMessage) {
	text, note := new(card.Text).AddJSON(m.text), "received "
	if m.sent {
		note = "sent "
	}
	if len(m.text) < m.size {
		text.Add(theme.Muted, fmt.Sprintf("[the first %s of %s]", card.Size(len(m.text)), card.Size(m.size)))
	}
	v.openText(m.title(), note+m.at.Format(stampLayout), text)
}
