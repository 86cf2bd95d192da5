package card

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/theme"
)

func shown(rows []string) string { return ansi.Strip(strings.Join(rows, "\n")) }

func finished(title, input string, result model.Result, err error) *Card {
	c := Start(title, json.RawMessage(input))
	c.Finish(End(result, err))
	c.Took = 3 * time.Millisecond
	return c
}

func TestCardShowsInputResultAndTime(t *testing.T) {
	c := finished("search_nodes", `{"query":"atlas","n":9223372036854775805}`,
		model.TextResult(`{"entities":[{"name":"atlas","kind":"server"},{"name":"caf\u00e9","tags":[]}],"total":2}`), nil)
	want := `╭─ ✓ search_nodes ─────────────────────── 3 ms ─╮
│ query  "atlas"                                │
│ n      9223372036854775805                    │
│ ┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄ │
│ {                                             │
│   "entities": [                               │
│     { "name": "atlas", "kind": "server" },    │
│     { "name": "café", "tags": [] }            │
╰──────────────────────────────── 3 more lines ─╯`
	if diff := cmp.Diff(want, shown(c.Render(View{Width: 49, Rows: 4}))); diff != "" {
		t.Error(diff)
	}
}

func TestANarrowCardMovesItsCallerAndProgressToTheBottomEdge(t *testing.T) {
	c := Start("notes.search_notes", nil)
	c.Note, c.Progress = "claude-code · dev", &model.Progress{Progress: 1, Total: 4}
	rows := c.Render(View{Width: 43, Rows: Preview, Focused: true})
	top, bottom := shown(rows[:1]), shown(rows[len(rows)-1:])
	if !strings.Contains(top, c.Title) || !strings.Contains(bottom, c.Note) || !strings.Contains(bottom, "25%") {
		t.Errorf("got\n%s", shown(rows))
	}
}

func TestEachStateIsToldInWords(t *testing.T) {
	failure := model.Errorf(model.StartFailed, "exited at once").WithFix("run it by hand")
	failure.Stderr = "boom"
	running := Start("slow", nil)
	running.Progress = &model.Progress{Progress: 1, Total: 4, Message: "step one"}
	for want, c := range map[string]*Card{
		"failed|no such note":                  finished("t", "", model.ErrorResult(fmt.Errorf("no such note")), nil),
		"cancelled":                            finished("t", "", nil, context.Canceled),
		"refused":                              finished("t", "", nil, model.Errorf(model.Forbidden, "not allowed")),
		"did not start|stderr: boom|fix: run ": finished("t", "", nil, failure),
		"no content":                           finished("t", "", model.Result(`{"content":[]}`), nil),
		"25%|step one":                         running,
	} {
		got := shown(c.Render(View{Width: 60, Rows: Preview}))
		for word := range strings.SplitSeq(want, "|") {
			if !strings.Contains(got, word) {
				t.Errorf("no %q in\n%s", word, got)
			}
		}
	}
}

func TestReadResult(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"a"},{"type":"image","mimeType":"image/png","data":"AAAA"}]}`: "a\n[image · image/png · 3 B]",
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"content":"hi"}}`:                 "hi",
		`{"content":[{"type":"text","text":"[1]"}],"structuredContent":{"list":[1]}}`:                    "[1]",
		`{"structuredContent":{"n":1},"content":[{"type":"text","text":"done"}]}`:                        "done\n" + `{"n":1}`,
		`{"content":[{"type":"resource","resource":{"uri":"a://b","text":"body"}}]}`:                     "[resource · a://b]\nbody",
		`{"content":[{"type":"resource_link","uri":"a://b","name":"B"}]}`:                                "[link · B · a://b]",
		`{"contents":[{"uri":"a://b","blob":"AA=="}]}`:                                                   "[binary · 1 B]",
		`{"messages":[{"role":"user","content":{"type":"text","text":"Say hi"}}]}`:                       "user:\nSay hi",
		`{"toolResult":7}`: `{"toolResult":7}`,
	} {
		if got := ReadResult(model.Result(result)).String(); got != want {
			t.Errorf("%s\ngot  %q\nwant %q", result, got, want)
		}
	}
}

func TestAHugeResultKeepsItsOtherParts(t *testing.T) {
	long := strings.Repeat("a\n", huge)
	result := ` {"content":[{"text":` + string(model.JSON(long)) + `,"type":"text"},{"type":"text","text":"end"}],"structuredContent":{"n":1}}`
	if got := ReadResult(model.Result(result)).String(); got != long+"\nend\n"+`{"n":1}` {
		t.Errorf("got %d bytes, ending in %q", len(got), got[max(len(got)-20, 0):])
	}
}

func TestALiveResultThatWasCutShortIsReadAsFarAsItGoes(t *testing.T) {
	result := model.TextResult("the beginning, and the rest")
	call := model.LiveCall{Activity: model.Activity{Outcome: model.OutcomeOK, ResultBytes: len(result)}, Result: result[:48]}
	if got, want := OfActivity(&call).Result.String(), "the beginning…\n[the first 48 B of 66 B]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRowsAreExactlyAsWideAsTheViewAndOnlyText(t *testing.T) {
	pieces := []string{"表", "⚙\uFE0F", "e\u0301", "\x1b[2J", "\x1b]0;x\a", "\u202e", "\n", "\t", " ", "word", `"`, `\`, "{", "]", ",", ":", "\xff"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 80), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		s := text.Draw(t, "text")
		c := finished(s, string(model.JSON(map[string]string{s: s})), model.TextResult(s), nil)
		c.Note = s
		c.Result.AddJSON(s).AddJSON(string(model.JSON(map[string][]string{s: {s, s}})))
		view := View{Width: rapid.IntRange(0, 90).Draw(t, "width"), Rows: All, Folded: rapid.Bool().Draw(t, "folded")}
		for _, row := range c.Render(view) {
			if ansi.StringWidth(row) != view.Width || strings.ContainsAny(row, "\n\a\u202e") || strings.Contains(row, "\x1b[2J") {
				t.Fatalf("row %q is %d wide", row, ansi.StringWidth(row))
			}
		}
	})
}

func withoutSpace(s string) string { return strings.Join(strings.Fields(s), "") }

func TestScrollingShowsEveryCharacterOnce(t *testing.T) {
	for name, source := range largeSources(60 << 10) {
		text := ReadResult(model.TextResult(source))
		const width, height = 57, 20
		all, _ := text.Rows(Place{}, width, All)
		if withoutSpace(shown(all)) != withoutSpace(source) {
			t.Errorf("%s: the rows are not the source", name)
		}
		var top Place
		for at := 0; at < len(all)+height; at += 7 {
			first := min(at, len(all)-height)
			if rows, _ := text.Rows(top, width, height); !cmp.Equal(rows, all[first:first+height]) {
				t.Fatalf("%s: wrong window at row %d", name, at)
			}
			top = text.Scroll(top, 7, width, height)
		}
		if top != text.End(width, height) || text.Scroll(top, height-len(all), width, height) != (Place{}) {
			t.Errorf("%s: scrolling does not stop at the ends", name)
		}
	}
}

func FuzzLayoutLosesNothing(f *testing.F) {
	f.Add(`{"a":[1,{"b":"c d"}],"e":{}}`, uint8(20))
	f.Add(`]]"open\`, uint8(3))
	f.Fuzz(func(t *testing.T, source string, width uint8) {
		rows, _ := new(Text).AddJSON(source).Rows(Place{}, int(width), All)
		printable := !strings.ContainsFunc(source, func(r rune) bool { return r < ' ' || r > '~' }) && !strings.Contains(source, `\u`)
		if printable && withoutSpace(shown(rows)) != withoutSpace(source) {
			t.Errorf("%q became %q", source, shown(rows))
		}
	})
}

func TestStepsAppearAsTheyHappen(t *testing.T) {
	var steps Steps
	steps.Update(model.Step{Kind: model.StepKeys, Done: true, Detail: "2 keys"})
	steps.Update(model.Step{Kind: model.StepStart, Done: true, Took: 412 * time.Millisecond})
	steps.Update(model.Step{Kind: model.StepProtocol})
	if rows := steps.Render(80); !theme.Spins(rows[0]) {
		t.Errorf("no spinner in %q", rows)
	}
	steps.Fail(context.Canceled)
	if got, want := shown(steps.Render(30)), "✓ 2 keys   ✓ started 412 ms\n✗ protocol   ○ tools"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func largeSources(size int) map[string]string {
	var objects, lines bytes.Buffer
	for i := 0; objects.Len() < size; i++ {
		fmt.Fprintf(&objects, `{"id":%d,"name":"n%d","tags":["a","b"]},`, i, i)
	}
	for i := 0; lines.Len() < size; i++ {
		fmt.Fprintf(&lines, "line %d of the log: naïve 表\n", i)
	}
	return map[string]string{
		"one huge line":      strings.Repeat("x", size),
		"one huge string":    `{"data":"` + strings.Repeat(`é\n`, size/4) + `"}`,
		"many small objects": "[" + objects.String() + "{}]",
		"many lines":         lines.String(),
	}
}

func BenchmarkOpen10MiB(b *testing.B) {
	for name, source := range largeSources(10 << 20) {
		result := model.TextResult(source)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				finished("big", "{}", result, nil).Render(View{Width: 136, Rows: 36})
			}
		})
	}
}
