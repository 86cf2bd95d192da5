// Package card renders a tool call, and the steps that start a connector. It does no I/O,
// so the app and the command line draw the same thing.
package card

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

// Card is one call. Any of its texts may come from a server: Render makes them safe.
type Card struct {
	Title    string
	Note     string // beside the title, such as who called
	Input    json.RawMessage
	Outcome  model.Outcome // empty for a text that is not a call
	Started  time.Time
	Took     time.Duration
	Progress *model.Progress
	Waiting  string // what a running call needs from the person
	Result   *Text
	Raw      model.Result // as the server sent it

	input struct { // the rows last made of Input, which can be large
		width int
		mode  theme.Mode
		rows  []string
	}
}

// Start makes the card of a call that begins now.
func Start(title string, input json.RawMessage) *Card {
	return &Card{Title: title, Input: input, Outcome: model.OutcomeRunning, Started: time.Now()}
}

// Ending is how a call ended, ready to be shown.
type Ending struct {
	Outcome model.Outcome
	At      time.Time
	Result  *Text
	Raw     model.Result
}

// End reads what a source's Call has just returned. For a large result that takes a
// moment, so call it where the call ran, and hand the Ending to whoever draws the card.
func End(result model.Result, err error) Ending {
	end := Ending{At: time.Now(), Raw: result, Outcome: model.OutcomeOf(result, err)}
	switch {
	case end.Outcome == model.OutcomeCancelled:
		end.Result = cancelled()
	case err != nil:
		end.Result = Failure(err)
	default:
		end.Result = ReadResult(result)
	}
	return end
}

func cancelled() *Text {
	return new(Text).Add(theme.Muted, "Cancelled. What the server had already done stays done.")
}

// Finish ends the call on the card.
func (c *Card) Finish(end Ending) {
	c.Outcome, c.Took, c.Waiting = end.Outcome, end.At.Sub(c.Started), ""
	c.Result, c.Raw = end.Result, end.Raw
}

// Running reports whether the call has yet to end.
func (c *Card) Running() bool { return c.Outcome == model.OutcomeRunning }

// View is how a card is drawn.
type View struct {
	Width   int
	Rows    int // of the result, at most
	Folded  bool
	Focused bool
}

const (
	// Preview is the usual number of result rows, and All shows every one.
	Preview = 10
	All     = math.MaxInt

	maxInputRows = 6
	minWidth     = 12
)

// Render draws the card as rows that are each exactly as wide as the view.
func (c *Card) Render(v View) []string {
	if v.Width < minWidth {
		return []string{ui.Pad(Glyph(c.Outcome)+" "+plain.Line(c.Title), v.Width)}
	}
	f := ui.Frame{Width: v.Width, Style: c.border(v.Focused)}
	var pointer string
	if v.Focused {
		pointer = theme.Accent.Render(theme.Pointer) + " "
	}
	title, status := pointer+c.Heading(), c.Status(v.Width)
	if v.Folded {
		if len(c.Input) > len("{}") {
			title += "  " + Inline(c.Input, v.Width)
		}
		return []string{f.Rule("╶", title, status, "╴")}
	}
	// A crowded top edge keeps the name and the time, and hands the rest to the bottom edge.
	var note, meter string
	if !f.Holds(title, status) {
		title, status, note, meter = pointer+c.name(), c.clock(), c.note(), c.meter(v.Width)
	}
	rows := []string{f.Top(title, status)}
	input := c.InputRows(f.Inner())
	body, next := c.Result.Rows(Place{}, f.Inner(), v.Rows)
	if len(body) == 0 {
		body = c.pending(f.Inner(), len(input) > 0)
	}
	rows = append(rows, f.Rows(input)...)
	if len(input) > 0 && len(body) > 0 {
		rows = append(rows, f.Divider())
	}
	rows = append(rows, f.Rows(body)...)
	return append(rows, f.Bottom(note, cmp.Or(meter, theme.Muted.Render(c.Result.Rest(next, f.Inner())))))
}

func (c *Card) border(focused bool) theme.Style {
	switch {
	case focused:
		return theme.Accent
	case c.Waiting != "":
		return theme.Warn
	case c.Running():
		return theme.Info
	case c.Outcome == model.OutcomeFailed || c.Outcome == model.OutcomeNotStarted:
		return theme.Bad
	}
	return theme.Faint
}

// pending is what stands in for a result that is not there.
func (c *Card) pending(width int, hasInput bool) []string {
	switch {
	case c.Waiting != "":
		return Wrap(theme.Warn, c.Waiting, width)
	case c.Running() && c.Progress != nil && c.Progress.Message != "":
		return []string{theme.Muted.Render(line(c.Progress.Message))}
	case c.Running() && !hasInput:
		return []string{theme.Muted.Render("waiting for the result")}
	case c.Result != nil && c.Result.Empty():
		return []string{theme.Muted.Render("no content")}
	}
	return nil
}

// Heading is the state's glyph, the title and the note.
func (c *Card) Heading() string { return strings.TrimSuffix(c.name()+"  "+c.note(), "  ") }

func (c *Card) name() string {
	title := theme.Strong.Render(line(c.Title))
	switch {
	case c.Outcome == "":
		return title
	case c.Waiting != "":
		return theme.Attention("") + " " + title
	}
	return Glyph(c.Outcome) + " " + title
}

func (c *Card) note() string { return theme.Muted.Render(line(c.Note)) }

// Status is the progress or the outcome, and the time, for a card of this width.
func (c *Card) Status(width int) string { return strings.TrimPrefix(c.meter(width)+" "+c.clock(), " ") }

// clock is the time, after the outcome if the call went wrong.
func (c *Card) clock() string {
	took := theme.Muted.Render(plain.Duration(c.Took))
	switch c.Outcome {
	case "":
		return ""
	case model.OutcomeRunning:
		return since(c.Started)
	case model.OutcomeOK:
		return took
	}
	return Word(c.Outcome) + " " + took
}

// meter is how far a running call has come.
func (c *Card) meter(width int) string {
	switch p := c.Progress; {
	case !c.Running(), p == nil, p.Total <= 0 && p.Message != "": // a count of no known unit says less than the message
		return ""
	case p.Total > 0:
		done := min(max(p.Progress/p.Total, 0), 1)
		return fmt.Sprintf("%s %3.0f%%", theme.Bar(done, min(width/6, 16)), 100*done)
	default:
		return fmt.Sprintf("%.6g done", p.Progress)
	}
}

// InputRows shows each argument beside its name, one row each.
func (c *Card) InputRows(width int) []string {
	cache := &c.input
	if cache.width == width && cache.mode == theme.Current() {
		return cache.rows
	}
	var names []string
	var values []json.RawMessage
	column := 0
	for name, value := range jsonrpc.Members(c.Input) {
		if names, values = append(names, name), append(values, value); len(names) <= maxInputRows {
			column = max(column, ui.Width(line(name)))
		}
	}
	column = min(column, width/3)
	cache.width, cache.mode, cache.rows = width, theme.Current(), nil
	for i, name := range names {
		if i == maxInputRows-1 && len(names) > maxInputRows {
			cache.rows = append(cache.rows, theme.Muted.Render(plain.Count(len(names)-i, "more argument")))
			break
		}
		cache.rows = append(cache.rows, theme.Muted.Render(ui.Pad(line(name), column))+"  "+Inline(values[i], width-column-2))
	}
	return cache.rows
}

// line is plain.Line for a text of any length, of which one row is shown.
func line(text string) string { return plain.Line(text[:min(len(text), 2048)]) }

type look struct {
	style       theme.Style
	glyph, word string
}

func lookOf(outcome model.Outcome) look {
	switch outcome {
	case model.OutcomeRunning:
		return look{style: theme.Info}
	case model.OutcomeOK:
		return look{style: theme.Good, glyph: theme.Check}
	case model.OutcomeSubmitted:
		return look{style: theme.Info, glyph: theme.Newer}
	case model.OutcomeFailed:
		return look{style: theme.Bad, glyph: theme.Cross}
	case model.OutcomeNotStarted:
		return look{theme.Bad, theme.Cross, "did not start"}
	case model.OutcomeRefused:
		return look{style: theme.Warn, glyph: theme.Stopped}
	case model.OutcomeCancelled:
		return look{style: theme.Muted, glyph: theme.Stopped}
	}
	return look{theme.Warn, theme.Alert, "outcome unknown"}
}

// Glyph is the one-cell sign of an outcome.
func Glyph(outcome model.Outcome) string {
	if outcome == model.OutcomeRunning {
		return theme.Spinner()
	}
	l := lookOf(outcome)
	return l.style.Render(l.glyph)
}

// Word names an outcome, in its colour.
func Word(outcome model.Outcome) string {
	l := lookOf(outcome)
	return l.style.Render(cmp.Or(l.word, string(outcome)))
}
