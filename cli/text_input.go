package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"patchbay/base/plain"
	"patchbay/base/web"
)

const maxTextInput = 16 << 20

// readText reads a file, or stdin for "-". It gives up on ctrl+c, which a read from a terminal would outlast.
func (e *env) readText(ctx context.Context, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	from := io.NopCloser(e.stdin)
	if path != "-" {
		var err error
		if from, err = os.Open(path); err != nil {
			return "", err
		}
	}
	defer from.Close()
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = web.ReadBody(from, maxTextInput)
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(strings.ReplaceAll(string(plain.Decode(data)), "\r\n", "\n")), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// textOrStdin is the text as it was typed, or stdin when it is "-", or is absent beside a pipe.
func (e *env) textOrStdin(ctx context.Context, text string) (string, error) {
	if text == "-" || text == "" && !isTerminal(e.stdin) {
		return e.readText(ctx, "-")
	}
	return text, nil
}
