package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/schema"
	"patchbay/base/web"
)

const maxTextInput = 16 << 20

// readText reads a file, or stdin for "-".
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
	text, err := readAll(ctx, from, maxTextInput)
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), err
}

// readAll decodes up to limit bytes of text. It gives up on ctrl+c, which a read from a terminal or a pipe would outlast.
func readAll(ctx context.Context, from io.Reader, limit int64) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = web.ReadBody(from, limit)
		done <- err
	}()
	select {
	case err := <-done:
		return string(plain.Decode(data)), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// readHead is readAll of the first limit bytes of stdin, for a caller whose own check names the real limit.
func (e *env) readHead(ctx context.Context, limit int64) (string, error) {
	return readAll(ctx, io.LimitReader(e.stdin, limit), limit)
}

// textOrStdin is the text as it was typed, or stdin when it is "-", or is absent beside a pipe.
func (e *env) textOrStdin(ctx context.Context, text string) (string, error) {
	if text == "-" || text == "" && !isTerminal(e.stdin) {
		return e.readText(ctx, "-")
	}
	return text, nil
}

// readObject reads the JSON object that a flag gives, from stdin if its value is "-".
func (e *env) readObject(ctx context.Context, flag, text string) (object json.RawMessage, err error) {
	switch text {
	case "":
		return json.RawMessage("{}"), nil
	case "-":
		if text, err = readAll(ctx, e.stdin, model.MaxMessageBytes); err != nil {
			return nil, err
		}
	}
	if object, err = schema.Container(text, schema.Object); err != nil {
		return nil, usagef("%s %w", flag, err).WithFix(`write it as %s '{"name": "value"}'`, flag)
	}
	return object, nil
}
