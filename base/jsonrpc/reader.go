package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/dustin/go-humanize"
)

const (
	readSize    = 64 << 10
	keptScratch = 4 << 20 // a larger buffer is given back after use
	clueSize    = 512     // how much of each end of an oversized line is kept
)

// OversizeError is a line past the limit. The reader has dropped it and can go on.
type OversizeError struct {
	Limit int
	// Message holds the id and method that could be made out.
	Message Message
}

func (e *OversizeError) Error() string {
	return "the message is larger than the limit of " + humanize.IBytes(uint64(e.Limit))
}

// LineReader reads lines of any length up to a limit.
type LineReader struct {
	in       *bufio.Reader
	limit    int
	scratch  []byte
	skipping bool // inside a line that was already refused
}

// NewLineReader reads from in.
func NewLineReader(in io.Reader, limit int) *LineReader { return newLineReader(in, limit, readSize) }

func newLineReader(in io.Reader, limit, buffer int) *LineReader {
	return &LineReader{in: bufio.NewReaderSize(quickReader(in), buffer), limit: limit}
}

// Next returns the next line without its line end. The caller owns the bytes.
func (r *LineReader) Next() ([]byte, error) {
	for r.skipping {
		_, err := r.in.ReadSlice('\n')
		if r.skipping = errors.Is(err, bufio.ErrBufferFull); err != nil && !r.skipping {
			return nil, err
		}
	}
	line := r.scratch[:0]
	for {
		part, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if len(line) == 0 && !more {
			return r.finish(part, err)
		}
		if len(line)+len(part) > cap(line) {
			line = append(make([]byte, 0, min(2*cap(line), r.limit)+2*r.in.Size()), line...)
		}
		if line = append(line, part...); cap(line) <= keptScratch {
			r.scratch = line
		}
		if !more {
			return r.finish(line, err)
		}
		if len(line) > r.limit+1 {
			return nil, r.skip(line)
		}
	}
}

func (r *LineReader) finish(line []byte, err error) ([]byte, error) {
	if len(line) == 0 {
		return nil, err
	}
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(line) > r.limit {
		return nil, r.oversize(line, line)
	}
	if cap(line) > keptScratch {
		return line, nil
	}
	return append([]byte{}, line...), nil
}

// skip drops the rest of a line to see whether the id is at its end, but does not wait for an endless one.
func (r *LineReader) skip(head []byte) error {
	tail := bytes.Clone(lastBytes(head))
	r.skipping = true
	for dropped := 0; r.skipping && dropped < 4*r.limit; dropped += r.in.Size() {
		part, err := r.in.ReadSlice('\n')
		r.skipping = errors.Is(err, bufio.ErrBufferFull)
		tail = lastBytes(append(tail, lastBytes(part)...))
	}
	return r.oversize(head, tail)
}

func (r *LineReader) oversize(head, tail []byte) error {
	head = bytes.Clone(head[:min(len(head), clueSize)])
	return &OversizeError{Limit: r.limit, Message: Salvage(head, lastBytes(tail))}
}

func lastBytes(data []byte) []byte { return data[max(0, len(data)-clueSize):] }
