package card

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/theme"
)

// Size writes a number of bytes for people.
func Size(bytes int) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// ReadResult turns the result of a tool call, a resource read or a prompt into what people want
// to see of it. A result of no known shape, or one that was cut short, is shown as far as it goes.
func ReadResult(result model.Result) *Text {
	r := reader{Text: &Text{}}
	if len(result) > huge {
		// A huge result is nearly always one text. Taking it out first spares the walk three passes over it.
		if text := view(result).Get("content.0.text"); text.Type == gjson.String && text.Index > 0 {
			r.takenOut = text.Str
			result = slices.Concat(result[:text.Index], []byte(`""`), result[text.Index+len(text.Raw):])
		}
	}
	var structured []byte
	known := false
	for name, value := range jsonrpc.Members(result) {
		switch name {
		case "content", "contents", "messages":
			known = true
			for _, part := range jsonrpc.Members(value) {
				r.part(view(part))
			}
		case "structuredContent":
			known, structured = true, value
		}
		if r.sawJSON && r.size > huge {
			break // only its structured twin can follow
		}
	}
	switch {
	case !known && len(result) > 0:
		r.AddJSON(string(result))
	case structured != nil && !r.sawJSON && !r.repeats(structured):
		r.AddJSON(string(structured))
	}
	return r.Text
}

const huge = 1 << 20

// view reads JSON without copying it: nobody changes a result.
func view(json []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(json), len(json)))
}

type reader struct {
	*Text
	takenOut string // the text of the first part
	sawJSON  bool
}

// repeats reports whether structured content only wraps a text that is already there.
func (r *reader) repeats(structured []byte) bool {
	members := 0
	for _, value := range jsonrpc.Members(structured) {
		// A long text is not worth decoding a second time to compare it.
		long := len(value) > huge && r.size > len(value)/2 && value[0] == '"'
		if members++; members > 1 || !long && !slices.Contains(r.sources, jsonrpc.String(value)) {
			return false
		}
	}
	return members == 1
}

func (r *reader) part(part gjson.Result) {
	fields := map[string]gjson.Result{}
	part.ForEach(func(name, value gjson.Result) bool {
		fields[name.Str] = value
		return true
	})
	kind, address := fields["type"].Str, fields["uri"].Str
	text, hasText := fields["text"]
	if hasText && r.takenOut != "" {
		text.Str, r.takenOut = r.takenOut, ""
	}
	data := cmp.Or(fields["data"].Str, fields["blob"].Str)
	switch {
	case fields["role"].Exists():
		r.Add(theme.Accent, fields["role"].Str+":")
		for _, content := range fields["content"].Array() {
			r.part(content)
		}
	case kind == "resource":
		r.label("resource", fields["resource"].Get("uri").Str)
		r.part(fields["resource"])
	case kind == "resource_link":
		r.label("link", fields["name"].Str, address)
	case hasText && isJSON(text.Str):
		r.AddJSON(text.Str)
		r.sawJSON = true
	case hasText:
		r.Add(theme.Plain, text.Str)
	case data != "":
		r.label(cmp.Or(kind, "binary"), fields["mimeType"].Str, Size(base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(data, "=")))))
	default:
		r.AddJSON(part.Raw)
	}
}

func (r *reader) label(words ...string) {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	r.Add(theme.Muted, "["+strings.Join(words, theme.Separator)+"]")
}

// Failure sets out an error: its cause, the end of the program's stderr, and the fix.
func Failure(err error) *Text {
	e := model.AsError(err)
	text := new(Text).Add(theme.Bad, e.Message)
	if e.Stderr != "" {
		text.Add(theme.Muted, "stderr: "+strings.ReplaceAll(e.Stderr, "\n", "\n        "))
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.URLElicitationRequired {
		for _, question := range jsonrpc.Members(jsonrpc.Get(refusal.Data, "elicitations")) {
			text.Add(theme.Plain, jsonrpc.String(jsonrpc.Get(question, "message")))
			text.Add(theme.Info, "fix: visit "+jsonrpc.String(jsonrpc.Get(question, "url"))+" and call again")
		}
	}
	if e.Fix != "" {
		text.Add(theme.Info, "fix: "+e.Fix)
	}
	return text
}
