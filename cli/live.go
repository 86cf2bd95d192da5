package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui/card"
)

const (
	widestCard = 120
	// mostRows keeps a huge result from flushing the terminal's history.
	mostRows = 1000
)

// live keeps what is still running at the foot of the terminal, below what has finished. It
// never reads from the terminal, so it starts at once and leaves ctrl+c and prompts alone.
// In a pipe or under --json it draws nothing, and progress goes to stderr as lines.
// Its methods may be called from any goroutine.
type live struct {
	e      *env
	screen io.Writer // nil when nothing is drawn

	mu      sync.Mutex
	steps   *card.Steps
	cards   []*card.Card
	drawn   int // rows
	paused  bool
	ticking *time.Timer
	asking  sync.Mutex
}

// live starts an empty display. Close it before printing anything else.
func (e *env) live() *live {
	l := &live{e: e}
	if !e.json && isTerminal(e.stdout) && os.Getenv("TERM") != "dumb" {
		l.screen = &colorprofile.Writer{Forward: e.stdout, Profile: max(colorprofile.Env(os.Environ()), colorprofile.ASCII)}
	}
	return l
}

// on reports whether cards are drawn. If not, the command prints text or JSON itself.
func (l *live) on() bool { return l.screen != nil }

func (l *live) size() (width, height int) {
	width, height, _ = term.GetSize(l.e.stdout.(term.File).Fd())
	return min(cmp.Or(width, 80), widestCard), cmp.Or(height, 24)
}

// update changes what is running, prints the rows that change returns for good, and redraws.
func (l *live) update(change func(width int) (kept []string)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.on() {
		change(widestCard)
		return
	}
	width, height := l.size()
	kept := change(width)
	var running []string
	if l.steps != nil && !l.paused {
		running = l.steps.Render(width)
	}
	for _, c := range l.cards {
		if !l.paused {
			running = append(running, c.Render(card.View{Width: width, Folded: len(l.cards) > height/6})...)
		}
	}
	running = running[max(len(running)-height+1, 0):] // what has scrolled away cannot be redrawn
	var out strings.Builder
	if l.drawn > 0 {
		// Line by line: some terminals save the screen to their history when it is erased from its first row.
		out.WriteString("\r" + strings.Repeat(ansi.EraseEntireLine+ansi.CursorUp(1), l.drawn) + ansi.EraseEntireLine)
	}
	for _, row := range append(kept, running...) {
		out.WriteString(row + "\n")
	}
	_, _ = io.WriteString(l.screen, out.String())
	if l.drawn = len(running); l.drawn > 0 && l.ticking == nil {
		l.ticking = time.AfterFunc(theme.SpinnerStep, func() {
			l.change(func() { l.ticking = nil })
		})
	}
}

// change runs edit, which may change the running cards, and redraws.
func (l *live) change(edit func()) {
	l.update(func(int) []string { edit(); return nil })
}

// aside takes the running cards off the screen while do prints or prompts.
func (l *live) aside(do func()) {
	l.asking.Lock()
	defer l.asking.Unlock()
	l.change(func() { l.paused = true })
	defer l.change(func() { l.paused = false })
	do()
}

// openOrg is env's, with the vault's prompt kept clear of what is being drawn.
func (l *live) openOrg(ctx context.Context) (*org.Org, error) {
	options := l.e.orgOptions(ctx)
	if prompt := options.Prompt; prompt != nil {
		options.Prompt = func(label string) (answer string, err error) {
			l.aside(func() { answer, err = prompt(label) })
			return answer, err
		}
	}
	return org.Open(ctx, options)
}

// step shows a stage of a connector's start.
func (l *live) step(step model.Step) {
	l.change(func() {
		if l.steps == nil {
			l.steps = &card.Steps{}
		}
		l.steps.Update(step)
	})
}

// endSteps leaves the stages on the screen as they ended.
func (l *live) endSteps(err error) {
	l.update(func(width int) []string {
		steps := l.steps
		if l.steps = nil; steps == nil {
			return nil
		}
		steps.Fail(err)
		return steps.Render(width)
	})
}

// call runs one call under a card, and leaves the card on the screen with up to rows of its result.
// The caller that run gets shows progress, and puts the server's questions to the person.
func (l *live) call(title string, args json.RawMessage, rows int, run func(model.Caller) (model.Result, error)) (model.Result, error) {
	c := card.Start(title, args)
	l.change(func() { l.cards = append(l.cards, c) })
	progress := func(p model.Progress) {
		l.mu.Lock()
		c.Progress = &p // drawn with the next turn of the spinner
		l.mu.Unlock()
		if !l.on() {
			l.e.note("%s", progressLine(title, p))
		}
	}
	ask := func(ctx context.Context, question model.Elicitation) (answer model.Elicited, err error) {
		l.aside(func() { answer, err = l.e.answer(ctx, title, question) })
		return answer, err
	}
	result, err := run(model.Person(progress, ask))
	var end card.Ending
	if l.on() {
		end = card.End(result, err)
	}
	l.update(func(width int) []string {
		l.cards = slices.DeleteFunc(l.cards, func(other *card.Card) bool { return other == c })
		c.Finish(end)
		return c.Render(card.View{Width: width, Rows: min(rows, mostRows)})
	})
	return result, err
}

func progressLine(title string, p model.Progress) string {
	if p.Total <= 0 && p.Message != "" { // a count of no known unit says less than the message
		return title + ": " + p.Message
	}
	done := fmt.Sprintf("%g", p.Progress)
	if p.Total > 0 {
		done += fmt.Sprintf("/%g", p.Total)
	}
	return strings.TrimSpace(title + ": " + done + " " + p.Message)
}

// close erases what is still running.
func (l *live) close() { l.change(func() { l.steps, l.cards = nil, nil }) }
