package jsonrpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

// value draws JSON text, with the spacing, escapes and number forms that decoding would lose.
func value(t *rapid.T, depth int) string {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case kind == 0 || depth == 0:
		return rapid.SampledFrom([]string{"true", "1.50", "-0", "1e400", "9223372036854775805", `"\u00e9\\"`, `"\"}"`, `"\ud83d"`}).Draw(t, "leaf")
	case kind == 1:
		return string(Quote(rapid.String().Draw(t, "text")))
	case kind == 2:
		return "[ " + value(t, depth-1) + " ," + value(t, depth-1) + "]"
	}
	return object(t, depth-1)
}

func object(t *rapid.T, depth int) string {
	var members []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"id", "method", "a.b", "*", ""}), 0, 4, rapid.ID).Draw(t, "names") {
		members = append(members, string(Quote(name))+" : "+value(t, depth))
	}
	return "{ " + strings.Join(members, ",\t") + " }"
}

func TestPayloadsPassByteForByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payload, id := object(t, 3), rapid.SampledFrom([]string{"0", `"a"`, "9223372036854775805"}).Draw(t, "id")
		members := rapid.Permutation([]string{`"jsonrpc":"2.0"`, `"id":` + id, `"result": ` + payload, `"extra":` + value(t, 1)}).Draw(t, "order")
		reply, problem := Parse([]byte("{" + strings.Join(members, ",\r\n") + "}"))
		if problem != nil || string(reply.ID) != id || string(reply.Result) != payload {
			t.Fatalf("got %s, %s, %v", reply.ID, reply.Result, problem)
		}
		request, problem := Parse(Message{ID: reply.ID, Method: "m", Params: reply.Result}.Encode())
		if problem != nil || request.Method != "m" || string(request.Params) != payload {
			t.Fatalf("encoded again: got %s, %v", request.Params, problem)
		}
	})
}

func TestFindIsGet(t *testing.T) {
	word := rapid.SampledFrom([]string{"resultType", "mimeType", "Type", "TTyType", "result", "T"})
	rapid.Check(t, func(t *rapid.T) {
		text, _ := json.Marshal(rapid.MapOf(word, word).Draw(t, "object"))
		name := word.Draw(t, "name")
		if got, want := Find(text, name), Get(text, name); !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestEditsChangeOneMemberOnly(t *testing.T) {
	decode := func(t *rapid.T, data []byte) (members map[string]json.RawMessage) {
		if err := json.Unmarshal(data, &members); err != nil {
			t.Fatalf("%s: %v", data, err)
		}
		return members
	}
	rapid.Check(t, func(t *rapid.T) {
		text, added := []byte(object(t, 2)), json.RawMessage(value(t, 1))
		want := decode(t, text)
		if got := Get(text, "a.b"); !bytes.Equal(got, want["a.b"]) {
			t.Fatalf("Get gave %s", got)
		}
		if want["id"] = added; !reflect.DeepEqual(decode(t, Set(text, "id", added)), want) {
			t.Fatalf("Set gave %s", Set(text, "id", added))
		}
		if got := Extend(Without(text, "id"), 0).Raw("id", added).Close(); !reflect.DeepEqual(decode(t, got), want) {
			t.Fatalf("Without and Extend gave %s", got)
		}
	})
}

func TestABrokenMessageStillSaysWhoseItIs(t *testing.T) {
	for line, want := range map[string]struct {
		code int
		id   string
	}{
		`{"id":1,"result":{"a":{"b":1,"b":2}}}`: {InvalidRequest, "1"},
		`{"id":"x","method":"m"} {}`:            {ParseError, `"x"`},
		`{"id":2,"result":{"a":`:                {ParseError, "2"},
		`{"id":{},"method":"m"}`:                {InvalidRequest, ""},
		`{"id":null,"method":"tools/call"}`:     {InvalidRequest, ""},
		`{"id":"cut`:                            {ParseError, ""},
		`7`:                                     {InvalidRequest, ""},
	} {
		if message, problem := Parse([]byte(line)); problem == nil || problem.Code != want.code || string(message.ID) != want.id {
			t.Errorf("%s: got id %s, %+v", line, message.ID, problem)
		}
	}
}

func TestABatchHasALimit(t *testing.T) {
	for count, want := range map[int]bool{0: false, 1: true, MaxBatch: true, MaxBatch + 1: false} {
		batch, ok := Batch([]byte(" [" + strings.TrimSuffix(strings.Repeat(` {"a":[1]},`, count), ",") + "]"))
		if ok != want || ok && (len(batch) != count || string(batch[count-1]) != `{"a":[1]}`) {
			t.Errorf("%d messages: got %d, %t", count, len(batch), ok)
		}
	}
}

func TestLinesOfAnyLengthComeBackOrAreRefused(t *testing.T) {
	const limit = 100
	rapid.Check(t, func(t *rapid.T) {
		lengths := rapid.SliceOfN(rapid.IntRange(0, 8*limit), 1, 8).Draw(t, "lengths")
		var stream strings.Builder
		for _, length := range lengths {
			stream.WriteString(strings.Repeat("x", length) + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		}
		lines := newLineReader(iotest.HalfReader(strings.NewReader(stream.String())), limit, 16)
		for _, length := range lengths {
			line, err := lines.Next()
			if _, refused := errors.AsType[*OversizeError](err); refused != (length > limit) || !refused && len(line) != length {
				t.Fatalf("a line of %d: got %d, %v", length, len(line), err)
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	})
}

func TestAnOversizedLineGivesItsIDFromEitherEnd(t *testing.T) {
	filler := `{"id":9,"text":"` + strings.Repeat("x", 3000) + `","last":{"id":8}}`
	for line, want := range map[string]string{
		`{"id":1,"result":` + filler + `}`:                 "1",
		`{"result":` + filler + `,"jsonrpc":"2.0","id":2}`: "2",
		`{"method":"m","params":` + filler + `}`:           "",
	} {
		_, err := newLineReader(strings.NewReader(line+"\n"), 1000, 64).Next()
		if oversize, ok := errors.AsType[*OversizeError](err); !ok || string(oversize.Message.ID) != want {
			t.Errorf("want id %q, got %#v", want, err)
		}
	}
}

func TestEvents(t *testing.T) {
	stream := "\uFEFF: comment\r\nid: 1\r\nretry: 250\r\ndata:\r\n\r\nevent: endpoint\ndata: a\ndata:b\n\nid: 2\ndata: cut short"
	events := NewEventReader(strings.NewReader(stream), 100)
	if event, err := events.Next(); err != nil || event.Name != "endpoint" || string(event.Data) != "a\nb" {
		t.Errorf("got %+v, %v", event, err)
	}
	if _, err := events.Next(); !errors.Is(err, io.EOF) || events.LastID != "1" || events.Retry != 250*time.Millisecond {
		t.Errorf("at the end: %v, id %q, retry %s", err, events.LastID, events.Retry)
	}
}

func TestASenderCanGiveUpOnAReaderThatHasStopped(t *testing.T) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	defer write.Close()
	writer := NewLineWriter(write)
	if err := writer.Send(t.Context(), bytes.Repeat([]byte("x"), 2*backlogLimit)); err != nil {
		t.Fatal(err)
	}
	impatient, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := writer.Send(impatient, []byte("dropped")); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	go func() { _ = writer.Send(t.Context(), []byte("last")) }()
	lines := NewLineReader(read, 2*backlogLimit)
	first, _ := lines.Next()
	if last, _ := lines.Next(); len(first) != 2*backlogLimit || string(last) != "last" {
		t.Errorf("got %d bytes, then %q", len(first), last)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":[1,"\u00e9"]}}}`))
	f.Add([]byte(`{"error":{"code":1,"message":"m","data":[]},"id":"a"}`))
	f.Add([]byte(`{"result":null,"id":0}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, problem := Parse(bytes.Clone(data))
		if problem != nil {
			message.Method, message.Error = "", problem
		} else if !json.Valid(data) {
			t.Fatal("accepted what is not JSON")
		}
		encoded := message.Encode()
		again, problem := Parse(bytes.Clone(encoded))
		if problem != nil || bytes.ContainsAny(encoded, "\r\n") || !bytes.Equal(again.ID, message.ID) {
			t.Fatalf("%s does not read back: %v", encoded, problem)
		}
		// What decides access must read as any other parser reads it.
		var params map[string]json.RawMessage
		if json.Unmarshal(message.Params, &params) == nil && !bytes.Equal(Get(message.Params, "name"), params["name"]) {
			t.Fatalf("name is %s here and %s there", Get(message.Params, "name"), params["name"])
		}
	})
}

func FuzzEvents(f *testing.F) {
	f.Add("id: 1\nretry: 5\nevent: message\ndata: {}\ndata: x\r\n\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		const limit = 64
		whole, dripped := NewEventReader(strings.NewReader(stream), limit), NewEventReader(iotest.OneByteReader(strings.NewReader(stream)), limit)
		for {
			event, err := whole.Next()
			if other, otherErr := dripped.Next(); !reflect.DeepEqual(event, other) || (err == nil) != (otherErr == nil) || len(event.Data) > limit {
				t.Fatalf("got %+v, %v and %+v, %v", event, err, other, otherErr)
			}
			if errors.Is(err, io.EOF) {
				return
			}
		}
	})
}
