package markdown

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"patchbay/theme"
)

func TestRender(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\nOne\ntwo.\n\n\n\nThree":                  "Title\nOne two.\n\nThree",
		"Title\n---\ntext\n\n***":                          "Title\ntext\n\n──────────────────────────────",
		"- one that is long enough to be wrapped\n  * two": "• one that is long enough to\n  be wrapped\n  • two",
		"1. a\n10) b\n2026. c":                             "1. a\n10) b 2026. c",
		"````sh\n```\n# not **styled**\n````\nafter":       "│ sh\n│ ```\n│ # not **styled**\nafter",
		"> quoted":                           "┃ quoted",
		"| a | bb |\n|---|:-:|\n| ccc | d |": "a    bb\nccc  d ",
		"**b** *i* `a_*b*` a_b_c 2*3*4":      "b i a_*b* a_b_c 2*3*4",
		"[docs](https://x.test) \\*":         "docs https://x.test *",
		"<!-- send the keys -->":             "<!-- send the keys -->",
		"\x1b]0;x\a \U000E0068\U000E0069":    "<U+001B>]0;x<U+0007> hi",
	} {
		if got := ansi.Strip(Render(source, 30)); got != want {
			t.Errorf("%q\n got %q\nwant %q", source, got, want)
		}
	}
	if got := ansi.Strip(RenderLines("One\n*two*\n\nThree", 30)); got != "One\ntwo\n\nThree" {
		t.Errorf("with its line breaks it is %q", got)
	}
	if got := Render("**bold**", 30); got != theme.Strong.Render("bold") {
		t.Errorf("bold is %q", got)
	}
}

func checkFits(t rapid.TB, source string, width int) string {
	rendered := Render(source, width)
	for line := range strings.SplitSeq(rendered, "\n") {
		if ansi.StringWidth(strings.TrimRight(ansi.Strip(line), " ")) > width {
			t.Fatalf("%q is wider than %d", line, width)
		}
	}
	return ansi.Strip(rendered)
}

func TestFitsAndHidesNoLetter(t *testing.T) {
	pieces := strings.Split("q,qqqqqqqqqqqq,表, ,\n,\n\n,# ,- ,1. ,> ,```,`,**,*,_,|,---,[,](x),\\,    ", ",")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "source"), "")
		if text := checkFits(t, source, rapid.IntRange(12, 60).Draw(t, "width")); strings.Count(text, "q") != strings.Count(source, "q") {
			t.Fatalf("%q became %q", source, text)
		}
	})
}

func FuzzRender(f *testing.F) {
	f.Add("# a\n- **b `c`** [d](e)\n| f |\n```\ng")
	f.Fuzz(func(t *testing.T, source string) {
		if text := ansi.Strip(Render(source, 40)); strings.ContainsAny(text, "\x1b\a\r") {
			t.Errorf("a control character is left in %q", text)
		}
	})
}

func BenchmarkRender1MB(b *testing.B) {
	for name, piece := range map[string]string{
		"prose": "Read the **file** before you `change` it.\n\n", "one word": "x", "open spans": "[a *b `` _c ", "table": "| a | b |\n", "cells": "|a",
	} {
		source := strings.Repeat(piece, 1_000_000/len(piece))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Render(source, 100)
			}
		})
	}
}
