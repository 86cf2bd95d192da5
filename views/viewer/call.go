package viewer

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"

	"github.com/tidwall/pretty"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/ui/schemaform"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// choose is enter on an item: its form, or the call itself if there is nothing to fill in.
func (v *Viewer) choose(it item) {
	if v.formOf(it).HasFields() {
		v.openForm(it)
	} else {
		v.submit(it, json.RawMessage("{}"))
	}
}

func (v *Viewer) formOf(it item) *schemaform.Form {
	// A tool whose definition changes gets a new form.
	key := it.id() + string(it.Raw)
	if v.forms[key] == nil {
		v.forms[key] = schemaform.New(it.schema(), it.kind.verb(), func(args json.RawMessage) { v.submit(it, args) })
	}
	return v.forms[key]
}

func (v *Viewer) openForm(it item) {
	v.form, v.focus, v.pane = &openForm{v.formOf(it), it}, onForm, cardsPane
}

func (v *Viewer) editOutside() {
	v.EditText(string(pretty.Pretty([]byte(v.form.JSON()))), ".json", v.form.SetJSON)
}

// submit runs a read at once, and a write once the person has said so.
func (v *Viewer) submit(it item, args json.RawMessage) {
	if v.server != nil && !v.server.up {
		v.Notice("The server is still starting")
		return
	}
	if !it.asksFirst() {
		v.run(it, args)
		return
	}
	warning := "It is a write: it can change data."
	if it.Destructive {
		warning = "It is a write, and it may delete or overwrite data."
	}
	shown := new(card.Text)
	if string(args) != "{}" {
		shown.AddJSON(string(args))
	}
	v.Push(&nav.Dialog{
		Page: nav.Page{Title: "Call " + it.Name + "?"},
		Text: func(width int) string {
			const most = 200
			rows, next := shown.Rows(card.Place{}, width, most)
			return ui.Sections(ui.Wrap(ui.Lines(warning, theme.Warn.Render(plain.Line(v.note(it)))), width),
				ui.Lines(strings.Join(rows, "\n"), theme.Muted.Render(shown.Rest(next, width))))
		},
		Choices: []nav.Choice{{Key: "y", Label: "Call", Danger: true, Do: func() { v.run(it, args) }}, {Key: "n", Label: "Cancel"}},
	})
}

// run starts a call, beside any that are running, and puts its card on top.
func (v *Viewer) run(it item, args json.RawMessage) {
	ctx, cancel := context.WithCancel(v.Context())
	c := &call{Card: card.Start(it.Name, args), item: it, cancel: cancel}
	v.calls.add(c)
	if v.form = nil; v.focus == onForm {
		v.focus = onList
	}
	if v.drawn.width < ui.TwoPanes && v.drawn.width > 0 {
		v.focus = onPane
	}
	caller := model.Person(v.progressOf(c), func(ctx context.Context, question model.Elicitation) (model.Elicited, error) {
		return v.ask(ctx, c, question)
	})
	source := v.Source
	if v.server != nil {
		caller.OnLog, caller.LogLevel = v.server.logMessage, "debug"
	}
	nav.Do(v, func(context.Context) (card.Ending, error) {
		defer cancel()
		result, err := it.request(ctx, source, args, caller)
		return card.End(result, err), err
	}, func(end card.Ending, err error) {
		c.Finish(end)
		c.err = err
		v.calls.trim()
	})
}

// progressOf passes on the latest report, however many a server sends between two frames.
func (v *Viewer) progressOf(c *call) func(model.Progress) {
	var latest atomic.Pointer[model.Progress]
	return func(p model.Progress) {
		if latest.Swap(&p) == nil {
			v.Post(func() { c.Progress = latest.Swap(nil) })
		}
	}
}

// cardKeys act on the current card, which is the newest until the person moves among them.
func (v *Viewer) cardKeys() []ui.Key {
	c := v.calls.current()
	if c == nil || v.pane != cardsPane || v.focus == onList && v.drawn.width < ui.TwoPanes {
		return nil
	}
	open, fold := ui.Bind("o", "open card", func() { v.Push(Open(func() *card.Card { return c.Card })) }), "fold"
	if c.folded {
		fold = "unfold"
	}
	running := v.calls.running()
	keys := []ui.Key{
		ui.Bind("x", "cancel", func() { running.cancel() }).As("cancel the call").Unless(running == nil, "the call has ended"),
		open,
		ui.Bind("a", "again", func() { v.submit(c.item, c.Input) }).As("run the call again"),
		ui.Bind("c", "copy", func() { v.Copy("the result", c.Result.String()) }).As("copy the result").Unless(c.Result.Empty(), "there is no result to copy"),
		ui.Bind("f space", fold, func() { c.folded = !c.folded }).As(fold + " the card"),
	}
	var fix []ui.Key
	if v.server != nil && c.err != nil && flows.WaitsFor(c.err) != "" {
		fix = []ui.Key{v.fixKey("s", c.err)}
	}
	if v.focus == onList {
		for i := 2; i < len(keys); i++ {
			keys[i].IsQuiet = v.drawn.width < wideEnoughForLines
		}
		return append(fix, keys...)
	}
	keys[1].Names, keys[1].Help = []string{"enter", "o"}, "open"
	return append(append(fix, keys...),
		ui.Bind("e", "edit", func() {
			v.openForm(c.item)
			v.form.Set(c.Input)
		}),
		ui.Bind("d", "remove card", func() {
			if v.calls.remove(c); len(v.calls.all) == 0 {
				v.toList()
			}
		}).Quiet().Unless(c.Running(), "it is still running"))
}
