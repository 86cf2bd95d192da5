package card

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
	"patchbay/base/plain"
	"patchbay/theme"
)

// jsonState is all that the layout must know of the JSON before a block.
type jsonState struct {
	depth    int
	inString bool
}

// skipBlock moves the state over the first block of text and returns its length. A block ends
// after a comma, between two objects if it can, and only inside a value that is very long.
func (s *jsonState) skipBlock(text string) int {
	limit := len(text)
	if limit > 3*blockBytes {
		limit = runeStart(text, 3*blockBytes)
	}
	at, depth := 0, s.depth
	if s.inString {
		at, s.inString = skipString(text, 0, limit)
	}
	for at < limit {
		c := text[at]
		at++
		switch c {
		case '"':
			at, s.inString = skipString(text, at, limit)
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(depth-1, 0)
		case ',':
			if at > blockBytes && (at > 2*blockBytes || text[at-2] == '}' || text[at-2] == ']') {
				limit = at
			}
		}
	}
	s.depth = depth
	return min(at, len(text))
}

// skipString returns the position after the closing quote, or about limit if the string is still open there.
func skipString(text string, at, limit int) (end int, open bool) {
	for ; at < limit; at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1, false
		}
	}
	return min(at, len(text)), true
}

// token returns the first token of text, and what follows the white space after it.
func token(text string) (first, rest string) {
	end := 1
	switch text[0] {
	case '{', '}', '[', ']', ',', ':':
	case '"':
		end, _ = skipString(text, 1, len(text))
	default:
		if end = strings.IndexAny(text, "{}[],:\" \t\r\n"); end < 0 {
			end = len(text)
		}
	}
	return text[:end], trimSpace(text[end:])
}

func trimSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\n' || text[0] == '\t' || text[0] == '\r') {
		text = text[1:]
	}
	return text
}

// jsonRows lays tokens out in rows.
type jsonRows struct {
	rows         []string
	row          strings.Builder
	width, depth int
	used         int // cells of the row; 0 before its indentation
}

func (w *jsonRows) indent() int { return min(2*w.depth, w.width/2) }

func (w *jsonRows) room() int { return w.width - max(w.used, w.indent()) }

func (w *jsonRows) endRow() {
	if w.used > 0 {
		w.rows, w.used = append(w.rows, w.row.String()), 0
		w.row.Reset()
	}
}

func (w *jsonRows) write(style theme.Style, text string) {
	for hang := 0; text != ""; hang = min(2, w.width/4) {
		if w.used == 0 {
			w.used = w.indent() + hang
			w.row.WriteString(strings.Repeat(" ", w.used))
		} else if w.room() < 8 && ansi.StringWidth(text[:min(len(text), 64)]) > w.room() {
			w.endRow()
			continue
		}
		var head string
		head, text = breakLine(text, w.room())
		w.row.WriteString(style.Render(head))
		if w.used += max(ansi.StringWidth(head), 1); text != "" {
			w.endRow()
		}
	}
}

// layoutJSON indents and colours a block. An object or array that fits on its row stays on it.
func layoutJSON(text string, state jsonState, width int) []string {
	w := jsonRows{width: width, depth: state.depth}
	if state.inString {
		end, _ := skipString(text, 0, len(text))
		w.write(theme.JSONString, safeToken(text[:end]))
		text = text[end:]
	}
	for text = trimSpace(text); text != ""; {
		first, rest := token(text)
		switch first {
		case "{", "[":
			if line, after, closed := inline(text, w.room()-1); closed {
				w.write(theme.Plain, " ") // takes the indentation, and gives way to the line
				start := strings.TrimSuffix(w.row.String(), " ")
				w.row.Reset()
				w.row.WriteString(start + line)
				w.used, rest = w.used-1+ansi.StringWidth(line), after
				break
			}
			w.write(theme.Muted, first)
			w.endRow()
			w.depth++
		case "}", "]":
			w.endRow()
			w.depth = max(w.depth-1, 0)
			w.write(theme.Muted, first)
		case ",":
			w.write(theme.Muted, first)
			w.endRow()
		case ":":
			w.write(theme.Muted, ": ")
		default:
			w.write(valueStyle(first, rest), safeToken(first))
		}
		text = rest
	}
	w.endRow()
	return w.rows
}

// inline renders the first value of text on one line of at most room cells. If the value does
// not end there, the line holds what was read until it became too long.
func inline(text string, room int) (line, rest string, closed bool) {
	var out strings.Builder
	previous, depth := "", 0
	for text = trimSpace(text); text != "" && room >= 0; {
		var first string
		first, text = token(text)
		shown, style := first, theme.Muted
		switch first {
		case "{", "[":
			depth++
		case "}", "]":
			depth--
		case ",", ":":
			shown += " "
		default:
			// No character takes more than a dozen bytes for a cell, even escaped.
			shown, style = safeToken(first[:min(len(first), 12*room+12)]), valueStyle(first, text)
		}
		if (previous == "{") != (first == "}") {
			shown = " " + shown
		}
		out.WriteString(style.Render(shown))
		if previous, room = first, room-ansi.StringWidth(shown); depth <= 0 {
			return out.String(), text, room >= 0
		}
	}
	return out.String(), text, false
}

// Inline renders JSON on one coloured line, cut to width.
func Inline(json []byte, width int) string {
	width = max(width, 0)
	line, _, _ := inline(string(json[:min(len(json), 64*width+64)]), width)
	return plain.Cut(line, width)
}

func valueStyle(value, rest string) theme.Style {
	switch c := value[0]; {
	case c == '"' && strings.HasPrefix(rest, ":"):
		return theme.JSONKey
	case c == '"':
		return theme.JSONString
	case c == '-' || '0' <= c && c <= '9':
		return theme.JSONNumber
	}
	return theme.JSONLiteral
}

// safeToken makes a token fit for a terminal, with letters that were escaped as \u00e9 spelled out.
func safeToken(token string) string {
	if strings.Contains(token, `\u`) && token[0] == '"' && gjson.Valid(token) {
		token = string(jsonrpc.Quote(gjson.Parse(token).Str))
	}
	return strings.ReplaceAll(plain.Text(token), "\n", " ")
}

// isJSON reports whether text is an object or an array. Of a long text only the start is checked:
// the layout loses nothing but white space, whatever follows.
func isJSON(text string) bool {
	const checked = 64 << 10
	if text = trimSpace(text); text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	if len(text) <= checked {
		return gjson.Valid(text)
	}
	for rest := text[:blockBytes]; len(rest) > 64; {
		var first string
		if first, rest = token(rest); len(first) > 1 && rest != "" && !gjson.Valid(first) {
			return false
		}
	}
	return true
}
