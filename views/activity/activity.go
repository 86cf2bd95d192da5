// Package activity is the Activity tab: every agent's calls as they happen, and a summary for each tool.
package activity

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/dustin/go-humanize"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/activity"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/views/nav"
	"patchbay/views/viewer"
)

// Tab watches only while it is in front, so that gateways send values only to someone who looks.
type Tab struct {
	nav.Page
	log     activity.Log
	feed    activity.Feed
	stop    func() // nil while not watching
	clients func() nav.Screen

	calls   ui.List[*model.LiveCall] // newest first
	summary ui.List[activity.Summary]
	cards   map[*model.LiveCall]*card.Card

	listWidth int
	cardLines []uint64 // the call on each line of the cards, as last drawn
}

// New makes the tab. Clients makes the screen that connects agent clients.
func New(dirs home.Dirs, clients func() nav.Screen) *Tab {
	t := &Tab{log: activity.Open(dirs), clients: clients, cards: map[*model.LiveCall]*card.Card{}}
	empty := ui.Sections(theme.Strong.Render("No calls yet"),
		theme.Muted.Render("Each call that an agent makes through patchbay appears here as it happens."),
		ui.Hint("a", "connects an agent client"))
	t.calls = ui.List[*model.LiveCall]{Noun: "call", Row: t.callRow, Empty: empty, Note: theme.Good.Render(theme.Dot + " live")}
	t.summary = ui.List[activity.Summary]{Noun: "tool", Row: summaryRow, Detail: summaryDetail, Empty: empty}
	t.Body = &t.calls
	return t
}

// Refresh implements nav.Screen.
func (t *Tab) Refresh() {
	if t.stop != nil {
		return
	}
	t.stop = nav.Do(t, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, t.log.Follow(ctx, func(batch []model.LiveCall) {
			// Waiting for the screen keeps a flood of calls from piling up in front of it.
			taken := make(chan struct{})
			t.Post(func() {
				if ctx.Err() == nil {
					t.feed.Add(batch)
					t.show()
				}
				close(taken)
			})
			select {
			case <-taken:
			case <-ctx.Done():
			}
		})
	}, func(_ struct{}, err error) { t.stop, t.calls.Err, t.summary.Err = nil, err, err })
}

// Hide implements nav.Screen.
func (t *Tab) Hide() {
	t.PopAbove()
	if t.stop != nil {
		t.stop()
		t.stop = nil
	}
	t.feed.LoseTrack()
}

// show brings the lists up to date. The cursor stays on the newest call if that is where it was.
func (t *Tab) show() {
	selected, ok := t.calls.Selected()
	onNewest := !ok || selected == t.calls.Shown()[0]
	calls := slices.Clone(t.feed.Calls)
	slices.Reverse(calls)
	if t.calls.SetItems(calls); onNewest {
		t.calls.Move(-len(calls))
	}
	if t.Body == &t.summary {
		t.summarise()
	}
}

func (t *Tab) summarise() {
	var entries []model.Activity
	for _, call := range t.calls.Shown() {
		if call.Outcome != model.OutcomeRunning {
			entries = append(entries, call.Activity)
		}
	}
	if t.summary.Note = ""; t.calls.Query() != "" {
		t.summary.Note = theme.Muted.Render("of calls matching " + strconv.Quote(plain.Cut(t.calls.Query(), 16)))
	}
	t.summary.SetItems(activity.Summarise(entries))
}

func callID(id uint64) string { return strconv.FormatUint(id, 36) }

func (t *Tab) callRow(call *model.LiveCall) ui.Row {
	badge := theme.Muted.Render(when(call.Time))
	// A narrow list needs its room for the name. The mark and the card beside it tell the outcome.
	const roomForOutcome = 50
	if call.Outcome != model.OutcomeOK && call.Outcome != model.OutcomeRunning && t.listWidth >= roomForOutcome {
		badge = card.Word(call.Outcome) + " " + badge
	}
	return ui.Row{
		ID: callID(call.ID), Mark: card.Glyph(call.Outcome), Title: call.Name(), Note: call.Client,
		Badge: badge, Keywords: activity.Words(call.Activity),
	}
}

// when is the time of day, or the date once that is not enough.
func when(at time.Time) string {
	if at = at.Local(); at.YearDay() != time.Now().YearDay() {
		return at.Format("Jan _2")
	}
	return at.Format(time.TimeOnly)
}

func summaryRow(s activity.Summary) ui.Row {
	row := ui.Row{Mark: theme.Done(""), Title: s.Name(), Badge: theme.Muted.Render(plain.Count(s.Calls, "call"))}
	if s.Refused > 0 {
		row.Mark = card.Glyph(model.OutcomeRefused)
	}
	if s.Failed > 0 {
		row.Mark = theme.Failed("")
	}
	return row
}

func summaryDetail(s activity.Summary, width int) string {
	share := func(count int) string {
		const numberWidth = 8
		return ui.Pad(plain.Number(count), numberWidth) + theme.Bar(float64(count)/float64(s.Calls), min(width-numberWidth-10, 24))
	}
	times := ""
	if s.Slowest > 0 {
		times = ui.Facts(width, "Median", plain.Duration(s.Median), "Slowest", plain.Duration(s.Slowest),
			"Results", card.Size(s.ResultBytes)+", "+plain.Tokens(model.EstimateTokens(s.ResultBytes)))
	}
	return ui.Sections(ui.Facts(width, "Calls", share(s.Calls), "Failed", share(s.Failed), "Refused", share(s.Refused)),
		times, theme.Muted.Render("Last called "+humanize.Time(s.Last)))
}

func (t *Tab) cardOf(call *model.LiveCall) *card.Card {
	const mostCached = 64
	if t.cards[call] == nil {
		if len(t.cards) > mostCached {
			clear(t.cards)
		}
		t.cards[call] = card.OfActivity(call)
	}
	return t.cards[call]
}

// View implements nav.Screen. Beside the list stand the cards, from the one under the cursor on.
func (t *Tab) View(width, height int) string {
	selected, ok := t.calls.Selected()
	if t.listWidth = width; t.Body != &t.calls || !ok || width < ui.TwoPanes || t.calls.Err != nil {
		return t.Body.View(width, height)
	}
	t.listWidth = min(max(width*40/100, 34), 60)
	shown := t.calls.Shown()
	var rows []string
	t.cardLines = t.cardLines[:0]
	for _, call := range shown[slices.Index(shown, selected):] {
		view := card.View{Width: width - t.listWidth - 1, Rows: min(card.Preview, height/3), Focused: call == selected}
		drawn := t.cardOf(call).Render(view)
		if view.Folded = len(rows)+len(drawn) > height; view.Folded {
			drawn = t.cardOf(call).Render(view)
		}
		rows, t.cardLines = append(rows, drawn...), append(t.cardLines, slices.Repeat([]uint64{call.ID}, len(drawn))...)
		if len(rows) >= height {
			break
		}
	}
	return ui.Beside(t.calls.View(t.listWidth, height), 1, strings.Join(rows, "\n"))
}

// Update implements nav.Screen.
func (t *Tab) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.MouseClickMsg:
		if msg.X > t.listWidth && msg.Y >= 0 && msg.Y < len(t.cardLines) {
			t.calls.Select(callID(t.cardLines[msg.Y]))
			return
		}
	case tea.MouseWheelMsg:
		if msg.X >= t.listWidth {
			t.calls.Move(ui.Wheel(msg))
			return
		}
	}
	t.Body.Update(msg)
}

func (t *Tab) open(call *model.LiveCall) {
	t.Push(viewer.Open(func() *card.Card {
		call = cmp.Or(t.feed.Call(call.ID), call)
		return t.cardOf(call)
	}))
}

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	clearLog := ui.Bind("d", "clear the log", t.clear).Unless(len(t.feed.Calls) == 0, "the log is empty")
	retry := ui.Bind("r", "try again", t.Refresh).Unless(t.calls.Err == nil, "it is live already")
	if t.Body == &t.summary {
		return []ui.Key{
			t.summary.On("enter", "its calls", func(s activity.Summary) {
				t.Body = &t.calls
				t.calls.SetQuery(s.Name())
			}),
			ui.Bind("v esc", "calls", func() { t.Body = &t.calls }), clearLog, retry,
		}
	}
	selected, _ := t.calls.Selected()
	connect := ui.Bind("a", "connect an agent client", func() { t.Push(t.clients()) })
	connect.IsQuiet = len(t.feed.Calls) > 0
	return []ui.Key{
		t.calls.On("enter", "open", t.open),
		connect,
		ui.Bind("v", "summary", func() {
			t.Body = &t.summary
			t.summarise()
		}).Unless(len(t.feed.Calls) == 0, "there are no calls to sum"),
		t.calls.On("c", "copy", func(call *model.LiveCall) {
			if call.Ref != "" {
				t.Copy("the request id", call.Ref)
			} else {
				t.Copy("the result", t.cardOf(call).Result.String())
			}
		}).Unless(selected != nil && selected.Result == nil && selected.Error == "" && selected.Ref == "", "results are not kept: they show only for calls made while this tab is open"),
		t.calls.On("g", "go to its connector", func(call *model.LiveCall) { t.GoTo("Connectors", call.Connector) }).Quiet(),
		clearLog, retry,
	}
}

func (t *Tab) clear() {
	t.Confirm("Clear the activity log?", "The calls are deleted, and so are the counts of how often each tool was used.", "Clear", func() {
		t.Run("Clearing", func(context.Context) error { return t.log.Clear() }, func() {
			t.feed = activity.Feed{}
			t.show()
			t.Toast("Cleared the activity log")
		})
	})
}
