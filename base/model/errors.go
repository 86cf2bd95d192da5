// Package model holds the data, errors and JSON shapes that every layer shares.
package model

import (
	"errors"
	"fmt"
	"strings"
)

// Code classifies an error, so that nothing has to recognise one by its text.
type Code string

// The codes of the management API.
const (
	BadRequest     Code = "bad_request"
	BadJSON        Code = "bad_json"
	SecretInHeader Code = "secret_in_header"
	Unauthorized   Code = "unauthorized"
	Forbidden      Code = "forbidden"
	NotFound       Code = "not_found"
	Exists         Code = "exists"
	NotMCP         Code = "not_mcp"
	FileCollision  Code = "catalog_file_collision"
	InUse          Code = "in_use"
	NoCLI          Code = "no_cli"
	NoKey          Code = "no_key"
	Conflict       Code = "conflict"
	TooLarge       Code = "too_large"
	Internal       Code = "internal"
	CloneFailed    Code = "clone_failed"
	ShuttingDown   Code = "shutting_down"
)

// The codes of states that a screen or a command answers with a next step of its own.
const (
	Usage           Code = "usage"             // a wrong command line: exit status 2
	MissingKey      Code = "missing_key"       // Keys names what to set
	NeedsSignIn     Code = "needs_sign_in"     // the connector wants OAuth
	NeedsPassphrase Code = "needs_passphrase"  // the file vault is closed and nobody can be asked
	VaultFailed     Code = "vault_unavailable" // locked, frozen or unreachable: never "missing"
	Untrusted       Code = "untrusted"         // waits for `patchbay trust`
	BearerFailed    Code = "bearer_failed"     // bearer_command gave no token
	StartFailed     Code = "start_failed"      // the server did not come up
	TimedOut        Code = "timed_out"
	Unreachable     Code = "unreachable" // the other side is gone or gave no usable answer
	Interrupted     Code = "interrupted" // cancelled, and the message says what became of the work
)

// Error is a failure that a person can act on: what went wrong, and what to do next.
type Error struct {
	Code    Code
	Message string
	Fix     string   // the next step, if there is one
	Stderr  string   // the end of a program's stderr, credentials masked
	Keys    []string // for MissingKey
	Roles   []string // for InUse
	cause   error
}

// Errorf makes an Error. A %w verb keeps its error reachable by errors.Is and errors.As.
func Errorf(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

// WithFix sets the next step and returns e.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// AsError returns a copy of the first Error in err's chain, with the whole
// chain's message. Any other error comes back as Internal.
func AsError(err error) *Error {
	found := Error{Code: Internal}
	if inner, ok := errors.AsType[*Error](err); ok {
		found = *inner
	}
	found.Message, found.cause = err.Error(), err
	return &found
}

// Is reports whether err is an Error with this code.
func Is(err error, code Code) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Code == code
}

// Explain gives the message, the stderr and the fix as lines of plain text.
func Explain(err error) string {
	e := AsError(err)
	text := e.Message
	if e.Stderr != "" {
		text += "\nstderr: " + strings.ReplaceAll(e.Stderr, "\n", "\n        ")
	}
	if e.Fix != "" {
		text += "\nfix: " + e.Fix
	}
	return text
}
