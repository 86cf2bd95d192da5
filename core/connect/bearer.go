package connect

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/proc"
)

const bearerTimeout = 20 * time.Second

// BearerToken runs a bearer_command and returns the last line that it prints.
// Its error never holds the command's stdout, which may be the token.
func BearerToken(ctx context.Context, argv []string, dir string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, bearerTimeout)
	defer cancel()
	stdout, stderr, err := proc.Output(limited, proc.Spec{Command: argv[0], Args: argv[1:], Env: proc.MinimalEnv(), Dir: dir})
	stdout = bytes.TrimSpace(stdout)
	token := string(bytes.TrimSpace(stdout[bytes.LastIndexByte(stdout, '\n')+1:]))
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case limited.Err() != nil:
		err = errors.New("it did not finish in " + bearerTimeout.String())
	case err == nil && token == "":
		err = errors.New("it printed no token")
	case err == nil:
		return token, nil
	}
	command := plain.ShellWords(argv...)
	failure := model.Errorf(model.BearerFailed, "its bearer_command (%s) failed: %v", command, err).
		WithFix("run `%s` by hand; the program may want you to log in", command)
	if model.Is(err, model.NoCLI) {
		failure.Fix = model.AsError(err).Fix
	}
	failure.Stderr = strings.TrimSpace(plain.Text(string(stderr[max(0, len(stderr)-1000):])))
	return "", failure
}

// bearerCommand holds one connection's token, and runs the command again when the server stops taking it.
type bearerCommand struct {
	argv []string
	dir  string

	mu    sync.Mutex
	token string
}

func (b *bearerCommand) run(ctx context.Context) error {
	token, err := BearerToken(ctx, b.argv, b.dir)
	if err == nil {
		b.token = token
	}
	return err
}

func (b *bearerCommand) Token(context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.token, nil
}

func (b *bearerCommand) Refused(ctx context.Context, token string, status int, _ []string, _ bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.token != token {
		return nil
	}
	if err := b.run(ctx); err != nil || b.token != token {
		return err
	}
	return model.Errorf(model.Unauthorized, "the server refused the token from `%s` (HTTP %d)", plain.ShellWords(b.argv...), status).
		WithFix("log in again with %s", b.argv[0])
}
