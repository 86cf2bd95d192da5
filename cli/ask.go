package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/term"

	"patchbay/base/plain"
)

// ask shows a prompt on stderr and returns the line typed, trimmed.
// With nobody to ask, the error says to use instead, such as "pass --email".
func (e *env) ask(ctx context.Context, prompt, instead string) (string, error) {
	line, err := e.prompt(ctx, prompt, instead, func() ([]byte, error) { return readLine(e.stdin) })
	return strings.TrimSpace(line), err
}

// askHidden is ask for a secret: what is typed is not shown, and comes back untrimmed.
func (e *env) askHidden(ctx context.Context, prompt, instead string) (string, error) {
	if !e.interactive() {
		return "", nobodyToAsk(prompt, instead)
	}
	fd := e.stdin.(term.File).Fd()
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// A cancelled read never gets to turn the echo back on.
	defer func() { _ = term.Restore(fd, state) }()
	defer fmt.Fprintln(e.stderr)
	return e.prompt(ctx, prompt, instead, func() ([]byte, error) { return term.ReadPassword(fd) })
}

// confirm asks a question whose default answer is no.
func (e *env) confirm(ctx context.Context, question, instead string) (bool, error) {
	answer, err := e.ask(ctx, question+" [y/N]", instead)
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

func (e *env) prompt(ctx context.Context, prompt, instead string, read func() ([]byte, error)) (string, error) {
	if !e.interactive() {
		return "", nobodyToAsk(prompt, instead)
	}
	fmt.Fprint(e.stderr, strings.TrimRight(plain.Text(prompt), ": ")+": ")
	type answer struct {
		line []byte
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		line, err := read()
		answered <- answer{line, err}
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case a := <-answered:
		if errors.Is(a.err, io.EOF) && len(a.line) == 0 {
			return "", errors.New("no answer was given")
		}
		if errors.Is(a.err, io.EOF) {
			a.err = nil
		}
		return string(a.line), a.err
	}
}

func nobodyToAsk(prompt, instead string) error {
	return usagef("there is no terminal to ask on (%s)", strings.TrimRight(strings.TrimSuffix(prompt, "[y/N]"), ": ")).WithFix("%s", instead)
}

// readLine takes a byte at a time, so that what follows the line is left for the next reader.
func readLine(from io.Reader) ([]byte, error) {
	var line []byte
	for next := []byte{0}; ; line = append(line, next[0]) {
		if _, err := io.ReadFull(from, next); err != nil || next[0] == '\n' {
			return line, err
		}
	}
}
