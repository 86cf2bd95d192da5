package ui

import (
	"cmp"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Wrap breaks styled text into lines of at most width cells, between words where it can, and a long path after a slash.
func Wrap(text string, width int) string { return wrap(text, width, true) }

// wrap is our own because ansi.Wrap lets a line overflow before a word that starts with a hyphen,
// and cuts between a letter and its accent.
func wrap(text string, width int, atSpaces bool) string {
	width = max(width, 2)
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		for more := true; more; more = line != "" {
			var head string
			head, line = breakLine(line, width, atSpaces)
			lines = append(lines, head)
		}
	}
	if text = strings.Join(lines, "\n"); len(lines) == 1 || !strings.Contains(text, "\x1b") {
		return text
	}
	// The writer closes the styles at the end of each line, and opens them again on the next.
	var out strings.Builder
	styled := lipgloss.NewWrapWriter(&out)
	_, _ = io.WriteString(styled, text)
	_ = styled.Close()
	return out.String()
}

// breakLine takes what fits off the start of a line.
func breakLine(line string, width int, atSpaces bool) (head, rest string) {
	used, space, slash, inText := 0, 0, 0, false
	for at := 0; at < len(line); {
		piece, cells := ansi.FirstGraphemeCluster(line[at:], ansi.GraphemeWidth)
		if line[at] == ansi.ESC {
			piece, cells, _, _ = ansi.DecodeSequence(line[at:], ansi.NormalState, nil)
		}
		if piece == " " && inText && atSpaces {
			space = at
		}
		if used += cells; used > width && used > cells {
			if space > 0 {
				return line[:space], strings.TrimLeft(line[space:], " ")
			}
			end := cmp.Or(slash, at)
			return line[:end], line[end:]
		}
		if piece == "/" && atSpaces && used > width/2 {
			slash = at + 1
		}
		inText = inText || cells > 0 && piece != " "
		at += max(len(piece), 1)
	}
	return line, ""
}

// tail is as much of the end of unstyled text as fits in width cells.
func tail(text string, width int) string {
	for extra := Width(text) - width; extra > 0 && text != ""; {
		cluster, cells := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text, extra = text[len(cluster):], extra-cells
	}
	return text
}

// PlainEmoji replaces each emoji of several code points by its first, padded to the same width.
// Terminals disagree on how wide such an emoji is, which pushes borders out of line.
func PlainEmoji(text string) string {
	const asEmoji, joiner, pictograph = "\ufe0f", "\u200d", "\xf0\x9f"
	if !strings.Contains(text, asEmoji) && !strings.Contains(text, joiner) && !strings.Contains(text, pictograph) {
		return text
	}
	var out strings.Builder
	for text != "" {
		cluster, cells := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(cluster):]
		first, _ := utf8.DecodeRuneInString(cluster)
		if strings.Contains(cluster, asEmoji) || unicode.Is(unicode.So, first) && !unicode.Is(unicode.Regional_Indicator, first) {
			cluster = string(first) + spaces(cells-Width(string(first)))
		}
		out.WriteString(cluster)
	}
	return out.String()
}
