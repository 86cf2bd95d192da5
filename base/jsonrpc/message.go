// Package jsonrpc reads the envelope of a JSON-RPC message and leaves the rest as bytes.
package jsonrpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// The error codes of JSON-RPC and of MCP.
const (
	ParseError             = -32700
	InvalidRequest         = -32600
	MethodNotFound         = -32601
	InvalidParams          = -32602
	InternalError          = -32603
	ResourceNotFound       = -32002
	HeaderMismatch         = -32020
	MissingCapability      = -32021
	UnsupportedVersion     = -32022
	URLElicitationRequired = -32042
)

// Error is the error member of a response.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Errorf makes an Error.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// CodeOf returns the code of the Error in err's chain, or 0.
func CodeOf(err error) int {
	if found, ok := errors.AsType[*Error](err); ok {
		return found.Code
	}
	return 0
}

// Message is a request, a notification or a response. Its fields point into the bytes that were parsed.
type Message struct {
	ID     json.RawMessage // nil for a notification
	Method string          // empty for a response
	Params json.RawMessage
	Result json.RawMessage
	Error  *Error
}

type decoder struct {
	jsontext.Decoder
	input bytes.Buffer
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Parse checks that data is one valid message with no duplicate name at any depth, since two
// parsers could read such a message differently. It turns line breaks between tokens into spaces.
// Beside an error it returns the id and method that it could make out, to tell whom the error is for.
func Parse(data []byte) (Message, *Error) {
	message, err := parse(data)
	if err != nil {
		return Salvage(data, nil), err
	}
	for _, lineBreak := range []byte{'\n', '\r'} {
		for rest := data; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return message, nil
}

func parse(data []byte) (Message, *Error) {
	var message Message
	var method, failure json.RawMessage
	nullID := false
	d := decoders.Get().(*decoder)
	defer func() {
		d.input = bytes.Buffer{}
		d.Reset(&d.input)
		decoders.Put(d)
	}()
	d.input = *bytes.NewBuffer(data)
	// JavaScript servers that cut a string send half a surrogate pair, which their clients accept.
	d.Reset(&d.input, jsontext.AllowInvalidUTF8(true))

	if token, err := d.ReadToken(); err != nil {
		return message, syntaxError(err)
	} else if token.Kind() != '{' {
		return message, Errorf(InvalidRequest, "a message must be a JSON object, or a batch of 1 to %d", MaxBatch)
	}
	for d.PeekKind() != '}' {
		name, err := d.ReadToken()
		if err != nil {
			return message, syntaxError(err)
		}
		var field *json.RawMessage
		switch name.String() {
		case "id":
			field = &message.ID
		case "method":
			field = &method
		case "params":
			field = &message.Params
		case "result":
			field = &message.Result
		case "error":
			field = &failure
		}
		value, err := d.ReadValue()
		if err != nil {
			return message, syntaxError(err)
		}
		if end := int(d.InputOffset()); field != nil && value.Kind() != 'n' {
			*field = data[end-len(value) : end : end]
		} else if field == &message.Result {
			message.Result = json.RawMessage("{}")
		} else if field == &message.ID {
			nullID = true
		}
	}
	_, _ = d.ReadToken()
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return message, Errorf(ParseError, "not valid JSON: more follows the message")
	}
	// Some peers write a notification with a null id. A request with one could never be answered.
	if message.Method = String(method); nullID && message.Method != "" && !strings.HasPrefix(message.Method, "notifications/") {
		return message, Errorf(InvalidRequest, "an id must be a string or a number")
	}
	if failure != nil {
		message.Error = new(Error)
		if json.Unmarshal(failure, message.Error) != nil {
			message.Error = Errorf(InternalError, "%s", failure)
		}
	}
	return message, message.check()
}

func (m *Message) check() *Error {
	switch {
	case m.ID != nil && !validID(m.ID):
		return Errorf(InvalidRequest, "an id must be a string or a number")
	case m.Method == "" && m.Error == nil && (m.Result == nil || m.ID == nil):
		return Errorf(InvalidRequest, "a message needs a method, a result or an error")
	case m.Method != "" && m.Params != nil && m.Params[0] != '{':
		return Errorf(InvalidParams, "params must be an object")
	}
	return nil
}

func validID(id json.RawMessage) bool {
	kind := jsontext.Value(id).Kind()
	return kind == '"' || kind == '0'
}

func syntaxError(err error) *Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return Errorf(InvalidRequest, "the message has the key %.80q twice", syntax.JSONPointer.LastToken())
		}
		return Errorf(ParseError, "not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	return Errorf(ParseError, "not valid JSON: %v", err)
}

// Salvage makes out the id and method of a broken message from its start and, if that is cut, its end.
func Salvage(head, tail []byte) Message {
	id := Get(head, "id")
	if at := bytes.LastIndex(tail, []byte(`"id"`)); id == nil && at >= 0 {
		// Only a member of the outermost object leaves a valid object behind it.
		if object := append([]byte("{"), tail[at:]...); json.Valid(object) {
			id = Get(object, "id")
		}
	}
	if !json.Valid(id) || !validID(id) {
		id = nil
	}
	return Message{ID: id, Method: String(Get(head, "method"))}
}

// MaxBatch is the most messages in a batch, whose answers all wait in memory for the last.
const MaxBatch = 1024

// Batch splits a JSON array into its messages. It reports false for anything else, and for one past MaxBatch.
func Batch(data []byte) ([]json.RawMessage, bool) {
	if jsontext.Value(data).Kind() != '[' || !json.Valid(data) {
		return nil, false
	}
	var batch []json.RawMessage
	for _, message := range Members(data) {
		if batch = append(batch, message); len(batch) > MaxBatch {
			return nil, false
		}
	}
	return batch, batch != nil
}

// Encode writes the message on one line, with room for the line feed that a transport adds.
func (m Message) Encode() []byte {
	out := NewObject(64+len(m.ID)+len(m.Method)+len(m.Params)+len(m.Result)).String("jsonrpc", "2.0").Raw("id", m.ID)
	switch {
	case m.Method != "":
		return out.String("method", m.Method).Raw("params", m.Params).Close()
	case m.Error == nil:
		return out.Raw("result", m.Result).Close()
	case m.ID == nil:
		out = out.Raw("id", []byte("null"))
	}
	failure := NewObject(0).Int("code", int64(m.Error.Code)).String("message", m.Error.Message).Raw("data", m.Error.Data)
	return out.Raw("error", failure.Close()).Close()
}
