package theme

import (
	"strings"
	"time"

	"patchbay/base/model"
)

// The glyphs, each one cell wide.
const (
	Logo    = "◉"
	Check   = "✓"
	Cross   = "✗"
	Alert   = "!"
	Dot     = "●"
	Ring    = "○"
	Pointer = "▸"
	Crumb   = "›"
	Stopped = "⊘"
	Newer   = "↑"
	Hidden  = "•"
)

// Separator stands between the facts of one line.
const Separator = " · "

// SpinnerStep is how long one frame of the spinner lasts.
const SpinnerStep = 80 * time.Millisecond

const spinnerFrames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

// Spinner is the glyph of running work, as it looks now. The app redraws for as long as one is on screen.
func Spinner() string {
	frames := []rune(spinnerFrames)
	return Info.Render(string(frames[time.Now().UnixMilli()/SpinnerStep.Milliseconds()%int64(len(frames))]))
}

// Spins reports whether rendered text holds a spinner.
func Spins(text string) bool {
	const braille = "\xe2\xa0" // the first bytes of every frame
	return strings.Contains(text, braille)
}

// Done marks text as a success.
func Done(text string) string { return mark(Good, Check, text) }

// Failed marks text as a failure.
func Failed(text string) string { return mark(Bad, Cross, text) }

// Attention marks text as waiting for the person.
func Attention(text string) string { return mark(Warn, Alert, text) }

func mark(style Style, glyph, text string) string {
	return style.Render(strings.TrimSpace(glyph + " " + text))
}

// Kind is the word for what a tool does: read, write or destructive.
func Kind(tool model.Tool) string {
	switch {
	case tool.Read:
		return Good.Render("read")
	case tool.Destructive:
		return Bad.Render("destructive")
	}
	return Warn.Render("write")
}

// PluginStatus is a plugin's status in its colour.
func PluginStatus(status model.PluginStatus) string {
	switch status {
	case model.PluginReady:
		return Good.Render(string(status))
	case model.PluginPartial:
		return Warn.Render(string(status))
	}
	return Muted.Render(string(model.PluginOff))
}

// Bar is a progress bar of width cells, filled to a fraction between 0 and 1.
func Bar(fraction float64, width int) string {
	width = max(width, 0)
	filled := min(max(int(fraction*float64(width)+0.5), 0), width)
	return Accent.Render(strings.Repeat("■", filled)) + Faint.Render(strings.Repeat("·", width-filled))
}
