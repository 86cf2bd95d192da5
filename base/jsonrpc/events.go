package jsonrpc

import (
	"bytes"
	"io"
	"strconv"
	"time"
)

// eventReadSize is small because each HTTP call has a stream of its own.
const eventReadSize = 4 << 10

// Event is one server-sent event.
type Event struct {
	Name string // empty or "message" for a JSON-RPC message
	Data []byte
}

// EventReader reads a text/event-stream whose lines end in LF or CRLF.
type EventReader struct {
	lines *LineReader
	// LastID and Retry are what the stream has said so far about resuming it.
	LastID string
	Retry  time.Duration
}

// NewEventReader reads from in, and refuses an event past limit with an *OversizeError.
func NewEventReader(in io.Reader, limit int) *EventReader {
	return &EventReader{lines: newLineReader(in, limit, eventReadSize)}
}

// Resume goes on with another stream, and keeps LastID and Retry.
func (r *EventReader) Resume(in io.Reader) { r.lines = newLineReader(in, r.lines.limit, eventReadSize) }

// Next returns the next event that has data. An event that the stream's end cuts short is dropped.
func (r *EventReader) Next() (Event, error) {
	var event Event
	id := r.LastID
	for {
		line, err := r.lines.Next()
		if err != nil {
			return Event{}, err
		}
		if len(line) == 0 {
			if r.LastID = id; len(bytes.TrimSpace(event.Data)) > 0 {
				return event, nil
			}
			event = Event{}
			continue
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			event.Name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.Retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if event.Data != nil {
				value = append(append(event.Data, '\n'), value...)
			}
			if event.Data = value; len(value) > r.lines.limit {
				return Event{}, r.lines.oversize(value, nil)
			}
		}
	}
}
