package harness

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Terminal is a program in a real pseudo-terminal, with an emulator for its screen.
type Terminal struct {
	*Process
	Raw Output // every byte that the program wrote

	tty     *os.File
	drained chan struct{}
	mu      sync.Mutex
	screen  *vt.Emulator
}

var keyBytes = map[string]string{
	"enter": "\r", "tab": "\t", "shift+tab": "\x1b[Z", "space": " ", "backspace": "\x7f", "delete": "\x1b[3~",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"home": "\x1b[H", "end": "\x1b[F", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
	// The long form, since a bare escape before another key reads as alt.
	"esc": "\x1b[27u",
}

// Terminal starts patchbay in a terminal of this size. With no arguments that is the app.
func (h *Home) Terminal(width, height int, args ...string) *Terminal {
	h.t.Helper()
	return StartTerminal(h.t, h.Command(args...), width, height)
}

// StartTerminal starts any command in a terminal.
func StartTerminal(t testing.TB, cmd *exec.Cmd, width, height int) *Terminal {
	t.Helper()
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		t.Fatal(err)
	}
	term := &Terminal{Process: &Process{Cmd: cmd, t: t}, tty: tty, drained: make(chan struct{}), screen: vt.NewEmulator(width, height)}
	t.Cleanup(func() {
		_ = tty.Close()
		_ = term.screen.InputPipe().(io.Closer).Close()
	})
	term.watch()
	go term.draw()
	go term.answerQueries()
	return term
}

func (term *Terminal) draw() {
	defer close(term.drained)
	for chunk := make([]byte, 32<<10); ; {
		n, err := term.tty.Read(chunk)
		_, _ = term.Raw.Write(chunk[:n])
		term.mu.Lock()
		_, _ = term.screen.Write(chunk[:n])
		term.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// answerQueries goes on reading after the program has gone, or the emulator would block.
func (term *Terminal) answerQueries() {
	_, _ = io.Copy(term.tty, term.screen)
	_, _ = io.Copy(io.Discard, term.screen)
}

// Press sends keys: single characters, "ctrl+p", or names such as "enter", "esc", "down" and "space".
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	for _, key := range keys {
		letter, ctrl := strings.CutPrefix(key, "ctrl+")
		switch {
		case keyBytes[key] != "":
			term.Type(keyBytes[key])
		case ctrl && len(letter) == 1:
			term.Type(string(rune(letter[0] & 0x1f)))
		case utf8.RuneCountInString(key) == 1:
			term.Type(key)
		default:
			term.t.Fatalf("no key is called %q", key)
		}
	}
}

// Type sends text as if it were typed.
func (term *Terminal) Type(text string) {
	term.t.Helper()
	if _, err := term.tty.WriteString(text); err != nil {
		term.t.Fatalf("typing: %v\n%s", err, term.Screen())
	}
}

// Paste sends text as a bracketed paste.
func (term *Terminal) Paste(text string) {
	term.t.Helper()
	term.Type("\x1b[200~" + text + "\x1b[201~")
}

// Click presses and releases the left button on a cell, counted from 0.
func (term *Terminal) Click(x, y int) {
	term.t.Helper()
	term.Type(fmt.Sprintf("\x1b[<0;%[1]d;%[2]dM\x1b[<0;%[1]d;%[2]dm", x+1, y+1))
}

// Resize changes the size of the window.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen.Resize(max(width, 1), max(height, 1))
	if err := pty.Setsize(term.tty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		term.t.Fatal(err)
	}
}

// Screen returns what the window shows, without styles.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

// WaitFor waits until the screen shows all of the texts, and returns it.
func (term *Terminal) WaitFor(texts ...string) string {
	term.t.Helper()
	return term.WaitUntil(fmt.Sprintf("%q", texts), func(screen string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

// WaitClosely is WaitFor for a benchmark: it looks so often that the wait adds little to the time.
func (term *Terminal) WaitClosely(text string) {
	term.t.Helper()
	for deadline := time.Now().Add(Patience / 4); !strings.Contains(term.Screen(), text); time.Sleep(500 * time.Microsecond) {
		if time.Now().After(deadline) {
			term.t.Fatalf("gave up waiting for %q on this screen:\n%s", text, term.Screen())
		}
	}
}

// WaitGone waits until the screen no longer shows text.
func (term *Terminal) WaitGone(text string) {
	term.t.Helper()
	term.WaitUntil(fmt.Sprintf("%q to go", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitUntil waits until the screen passes a test, and returns it. A failure shows the last screen.
func (term *Terminal) WaitUntil(what string, passes func(screen string) bool) string {
	term.t.Helper()
	var screen string
	var passed bool
	poll(func() bool {
		final := closed(term.drained)
		screen = term.Screen()
		passed = passes(screen)
		return passed || final
	})
	if !passed {
		term.t.Fatalf("gave up waiting for %s on this screen:\n%s", what, screen)
	}
	return screen
}

// Wait waits for the program to end. The result's Stdout is the last screen.
func (term *Terminal) Wait() Result {
	term.t.Helper()
	if !poll(func() bool { return term.Ended() && closed(term.drained) }) {
		term.t.Fatalf("%s did not end on this screen:\n%s", term.Cmd, term.Screen())
	}
	return Result{Stdout: term.Screen(), Code: term.Cmd.ProcessState.ExitCode()}
}
