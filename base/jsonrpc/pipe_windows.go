package jsonrpc

import "io"

// An anonymous pipe always blocks on Windows, so there is no quick way.

func quickWrite(io.Writer) func([]byte) (int, error) { return nil }

func quickReader(in io.Reader) io.Reader { return in }
