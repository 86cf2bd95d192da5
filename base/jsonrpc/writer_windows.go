package jsonrpc

import "io"

// nonBlocking has nothing to offer on Windows, where a write to an anonymous pipe always blocks.
func nonBlocking(io.Writer) func([]byte) (int, error) { return nil }
