package ui

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"patchbay/theme"
)

// lineBreak stands for a line feed inside the editor, which holds one line.
const lineBreak = "⏎"

// Input is a text field. The zero value is ready. A paste keeps its inner line breaks and loses those at its ends.
type Input struct {
	Placeholder string
	Secret      bool

	editor textinput.Model
}

func (in *Input) edit() *textinput.Model {
	if !in.editor.Focused() {
		in.editor = textinput.New()
		in.editor.SetVirtualCursor(false)
		in.editor.Focus()
	}
	return &in.editor
}

// Value is the text.
func (in *Input) Value() string { return strings.ReplaceAll(in.editor.Value(), lineBreak, "\n") }

// SetValue replaces the text and puts the cursor at its end.
func (in *Input) SetValue(text string) {
	in.edit().SetValue(oneLine(text))
	in.editor.CursorEnd()
}

func oneLine(text string) string {
	return strings.NewReplacer("\r\n", lineBreak, "\n", lineBreak, "\r", lineBreak).Replace(text)
}

// Update takes a key press or a paste.
func (in *Input) Update(msg tea.Msg) {
	if paste, ok := msg.(tea.PasteMsg); ok {
		msg = tea.PasteMsg{Content: oneLine(strings.Trim(paste.Content, "\r\n"))}
	}
	in.editor, _ = in.edit().Update(msg)
}

// View draws the part of the text around the cursor, on at most height lines.
func (in *Input) View(width, height int, focused bool) string {
	width, height = max(width, 2), max(height, 1)
	text := []rune(in.editor.Value())
	if in.Secret {
		text = []rune(strings.Repeat(theme.Hidden, len(text)))
	}
	cursor := theme.Plain
	if focused {
		cursor = theme.Cursor
	}
	if len(text) == 0 {
		first, rest := firstCluster(in.Placeholder + " ")
		return Pad(cursor.Render(theme.Muted.Render(first))+theme.Muted.Render(rest), width)
	}
	at := in.editor.Position()
	if !focused {
		at = 0
	}
	// Text further from the cursor than this cannot be on screen.
	reach := 4 * width * height
	before := string(text[max(at-reach, 0):at])
	under, after := firstCluster(string(text[at:min(at+reach, len(text))]) + " ")
	if height == 1 {
		if Width(before+under) >= width {
			before = "…" + tail(before, width-2-Width(under))
		}
		return Pad(strings.TrimRight(before+cursor.Render(under)+after, " "), width)
	}
	fold := func(s string) string {
		return wrap(strings.ReplaceAll(s, lineBreak, theme.Faint.Render(lineBreak)+"\n"), width, false)
	}
	lines := strings.Split(fold(before+cursor.Render(strings.ReplaceAll(under, lineBreak, " "))+breakAfter(under)+after), "\n")
	top := max(Height(fold(before+" "))-height, 0)
	return strings.Join(lines[min(top, len(lines)-1):min(top+height, len(lines))], "\n")
}

func breakAfter(cluster string) string {
	if cluster == lineBreak {
		return "\n"
	}
	return ""
}

func firstCluster(s string) (first, rest string) {
	first, _ = ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return first, s[len(first):]
}
