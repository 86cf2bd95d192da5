package cache

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/safefile"
)

var sample = Entry{
	Info:       model.ServerInfo{Name: "demo", Version: "1", Protocol: "2025-11-25", Instructions: "Two\nlines", Capabilities: json.RawMessage(`{"tools":{}}`)},
	LegacyOnly: true,
	Lists: map[protocol.List][]json.RawMessage{
		protocol.Tools:     {json.RawMessage(`{"name": "a","n":9223372036854775805}`), json.RawMessage(`{"name":"b"}`)},
		protocol.Templates: {json.RawMessage(`{"uriTemplate":"x://{y}"}`)},
	},
}

func load(tools *Tools, stamp string) (Entry, bool) {
	return tools.Load("demo", func() string { return stamp })
}

func TestAnEntryComesBackOnlyWholeAndCurrent(t *testing.T) {
	tools := Open(home.At(t.TempDir()), "org")
	if err := tools.Save("demo", "one", sample); err != nil {
		t.Fatal(err)
	}
	if got, _ := load(tools, "one"); !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v", got)
	}
	if _, found := load(tools, "two"); found {
		t.Error("an entry with another stamp was used")
	}
	data, _ := os.ReadFile(tools.path("demo"))
	for length := range data {
		if err := os.WriteFile(tools.path("demo"), data[:length], 0o600); err != nil {
			t.Fatal(err)
		}
		if _, found := load(tools, "one"); found {
			t.Fatalf("a file cut at %d of %d bytes was used", length, len(data))
		}
	}
}

func TestFormatOneOpens(t *testing.T) {
	tools := Open(home.At(t.TempDir()), "org")
	data, err := os.ReadFile("testdata/v1")
	if err == nil {
		err = safefile.WriteCache(tools.path("demo"), data)
	}
	if got, _ := load(tools, "one"); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v, %v", got, err)
	}
}
