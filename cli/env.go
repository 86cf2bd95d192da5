package cli

import (
	"io"

	"github.com/charmbracelet/x/term"
)

// env is what one run of a command works with.
type env struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	orgDir         string // --org
	json           bool   // --json
	daemonURL      string // --daemon
	// started is set once the command line has parsed: any earlier error is wrong usage.
	started bool
}

// isTerminal reports whether one of env's streams is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(term.File)
	return ok && term.IsTerminal(file.Fd())
}

// interactive reports whether there is a person to ask.
func (e *env) interactive() bool { return isTerminal(e.stdin) && isTerminal(e.stderr) }

// width is the number of columns of the terminal on stdout, or 0 if there is none.
func (e *env) width() int {
	file, ok := e.stdout.(term.File)
	if !ok {
		return 0
	}
	width, _, _ := term.GetSize(file.Fd())
	return width
}
