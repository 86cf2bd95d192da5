package activity

import (
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"patchbay/base/model"
)

const (
	// formatVersion is on every line, since gateways of several releases may share a file.
	formatVersion = 1
	// maxName bounds each text of an entry, since a client chooses several of them.
	maxName = 256
)

// appendEntry writes an entry as one line. It is what encoding/json would write, several
// times faster and with no allocation, since every call through a gateway pays for it.
func appendEntry(line []byte, a *model.Activity) []byte {
	id := a.ID
	if id == 0 {
		id = rand.Uint64()
	}
	line = strconv.AppendInt(append(line, `{"v":`...), formatVersion, 10)
	line = strconv.AppendUint(append(line, `,"id":"`...), id, 10)
	line = append(a.Time.UTC().AppendFormat(append(line, `","time":"`...), time.RFC3339Nano), '"')
	line = appendMember(line, `,"client":`, a.Client)
	line = appendMember(line, `,"role":`, a.Role)
	line = appendMember(line, `,"connection":`, a.Connection)
	line = appendMember(line, `,"connector":`, a.Connector)
	line = appendMember(line, `,"tool":`, a.Tool)
	if len(a.Args) > 0 {
		line = append(line, `,"args":[`...)
		for _, name := range a.Args {
			line = append(appendName(line, name), ',')
		}
		line[len(line)-1] = ']'
	}
	line = strconv.AppendInt(append(line, `,"input_bytes":`...), int64(a.InputBytes), 10)
	line = strconv.AppendInt(append(line, `,"result_bytes":`...), int64(a.ResultBytes), 10)
	line = strconv.AppendInt(append(line, `,"duration_ns":`...), int64(a.Took), 10)
	line = appendMember(line, `,"outcome":`, string(a.Outcome))
	line = appendMember(line, `,"code":`, string(a.Code))
	line = appendMember(line, `,"ref":`, a.Ref)
	return append(line, '}', '\n')
}

func appendMember(line []byte, label, text string) []byte {
	if text == "" {
		return line
	}
	return appendName(append(line, label...), text)
}

func appendName(line []byte, name string) []byte {
	// The only error is invalid UTF-8, which has been replaced all the same.
	line, _ = jsontext.AppendQuote(line, name[:min(len(name), maxName)])
	return line
}

// parseEntry is the reverse of appendEntry. With encoding/json it was most of the time that a full log takes to show.
func parseEntry(line []byte) (a model.Activity, ok bool) {
	if !gjson.ValidBytes(line) {
		return a, false
	}
	for name, value := range gjson.ParseBytes(line).ForEach {
		switch name.Str {
		case "v":
			ok = value.Int() == formatVersion
		case "id":
			a.ID = value.Uint()
		case "time":
			a.Time = value.Time()
		case "client":
			a.Client = value.Str
		case "role":
			a.Role = value.Str
		case "connection":
			a.Connection = value.Str
		case "connector":
			a.Connector = value.Str
		case "tool":
			a.Tool = value.Str
		case "args":
			for _, arg := range value.ForEach {
				a.Args = append(a.Args, arg.Str)
			}
		case "input_bytes":
			a.InputBytes = int(value.Int())
		case "result_bytes":
			a.ResultBytes = int(value.Int())
		case "duration_ns":
			a.Took = time.Duration(value.Int())
		case "outcome":
			a.Outcome = model.Outcome(value.Str)
		case "code":
			a.Code = model.Code(value.Str)
		case "ref":
			a.Ref = value.Str
		}
	}
	return a, ok
}
