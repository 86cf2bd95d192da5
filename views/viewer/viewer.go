// Package viewer is the live test viewer: browse a source's tools, call them from forms, and watch the cards.
package viewer

import (
	"context"
	"sync"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/model"
	"patchbay/core/toolset"
	"patchbay/ui"
	"patchbay/ui/schemaform"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// Options say what a viewer shows. Only Title and Source are needed.
type Options struct {
	Title  string
	Source toolset.Source
	Noun   string // what the source calls a tool
	// Badge is a styled word that takes the place of read or write on a tool's row, unless it is empty.
	Badge func(model.Tool) string
	// Note is plain text that stands out above a tool's description, and in the question before a write.
	Note func(model.Tool) string
	// Close runs in the background when the viewer is gone.
	Close func()
}

// focus is the part of the screen that takes keys.
type focus int

const (
	onList focus = iota
	onForm
	onPane
)

// pane is what stands beside the list.
type pane int

const (
	cardsPane pane = iota
	logPane
	wirePane
	panes
)

// Viewer is a screen.
type Viewer struct {
	nav.Page
	Options

	server *server // nil unless the source is a connector
	kind   kind
	lists  [kinds]ui.List[item]
	forms  map[string]*schemaform.Form // by item, so that what was typed is there next time
	form   *openForm
	calls  stack
	focus  focus
	pane   pane
	drawn  drawn
	asking sync.Mutex // held while a question of the server is open
}

type openForm struct {
	*schemaform.Form
	item item
}

// New makes a viewer of any source.
func New(options Options) *Viewer {
	v := &Viewer{Options: options, forms: map[string]*schemaform.Form{}}
	v.Page.Title = options.Title
	for k := range kinds {
		v.lists[k] = ui.List[item]{Row: v.row, Empty: "It offers no " + v.plural(k) + "."}
	}
	return v
}

// Init implements nav.Screen.
func (v *Viewer) Init() {
	if v.server != nil {
		v.start()
		return
	}
	v.reload()
}

func (v *Viewer) reload() {
	nav.Load(v, func(ctx context.Context) ([]item, error) {
		listed, err := v.Source.Tools(ctx)
		return toolItems(listed), err
	}, func(items []item, err error) {
		v.setItems(tools, items)
		v.lists[tools].Err = err
	})
}

func (v *Viewer) setItems(k kind, items []item) {
	v.lists[k].SetItems(items)
	v.drawn.about = aboutCache{}
}

// Close implements nav.Screen.
func (v *Viewer) Close() {
	if v.Options.Close != nil {
		v.Options.Close()
	}
	if v.server != nil {
		v.Changed() // a server that was still starting has only now left its tools in the cache
	}
}

func (v *Viewer) list() *ui.List[item] { return &v.lists[v.kind] }

// focused is the widget that takes what no key of the viewer's does.
func (v *Viewer) focused() ui.Widget {
	switch v.focus {
	case onList:
		return v.list()
	case onForm:
		return v.form
	}
	return v.paneWidget()
}

func (v *Viewer) paneWidget() ui.Widget {
	switch v.pane {
	case logPane:
		return &v.server.log.text
	case wirePane:
		return &v.server.wire.list
	}
	return &v.calls
}

// Typing implements nav.Screen.
func (v *Viewer) Typing() bool { return v.focused().Typing() }

func (v *Viewer) toList() {
	v.focus, v.form = onList, nil
	if v.drawn.listWidth == 0 {
		v.pane = cardsPane
	}
}

func (v *Viewer) showPane(p pane) {
	v.pane, v.focus, v.form = p, onPane, nil
	if p == cardsPane && (len(v.calls.all) == 0 || v.drawn.width >= ui.TwoPanes) {
		v.focus = onList
	}
}

func (v *Viewer) showKind(k kind) {
	v.toList()
	v.kind = k
}

// nextKind is the next list that has anything in it.
func (v *Viewer) nextKind() kind {
	next := (v.kind + 1) % kinds
	for next != tools && len(v.lists[next].Items()) == 0 {
		next = (next + 1) % kinds
	}
	return next
}

// Keys implements nav.Screen.
func (v *Viewer) Keys() []ui.Key {
	back := ui.Bind("esc", "back", v.toList)
	switch {
	case v.focus == onForm:
		return append(v.form.Keys(), ui.Bind("ctrl+o", "edit in your editor", v.editOutside).Quiet(), back)
	case v.Typing():
		return v.focused().Keys()
	case v.failed() && v.pane == cardsPane:
		return append([]ui.Key{v.fixKey("enter", v.server.err)}, v.sourceKeys()...)
	case v.focus == onList:
		keys := append(v.itemKeys(), v.cardKeys()...)
		keys = append(append(keys, v.list().Keys()...), v.sourceKeys()...)
		toPane := ui.Bind("right", v.pane.String(), func() { v.focus = onPane })
		return append(keys, toPane.Unless(v.pane == cardsPane && len(v.calls.all) == 0, "nothing has been called yet"))
	}
	var keys []ui.Key
	switch v.pane {
	case cardsPane:
		keys = v.cardKeys()
	case logPane:
		keys = []ui.Key{ui.Bind("c", "copy", func() { v.Copy("the log", v.server.log.plain()) })}
	case wirePane:
		keys = []ui.Key{v.server.wire.list.On("enter", "open", v.openMessage)}
	}
	back.Names = append(back.Names, "left")
	return append(append(append(keys, v.paneWidget().Keys()...), v.sourceKeys()...), back)
}

func (v *Viewer) itemKeys() []ui.Key {
	list, next := v.list(), v.nextKind()
	return []ui.Key{
		list.On("enter", v.kind.verb(), v.choose),
		list.On("e", "edit arguments", func(it item) { v.openForm(it) }).Quiet().Unless(v.kind == resources, "enter asks for all that a resource needs"),
		list.On("i", "definition", v.openDefinition).As("show its definition").Quiet(),
		ui.Bind("b", v.plural(next), func() { v.showKind(next) }).As("browse tools, resources or prompts").
			Unless(next == v.kind, "it has no resources or prompts"),
	}
}

func (v *Viewer) sourceKeys() []ui.Key {
	if v.server == nil {
		return []ui.Key{ui.Bind("r", "reload", v.reload)}
	}
	next := (v.pane + 1) % panes
	return []ui.Key{
		ui.Bind("v", next.String(), func() { v.showPane(next) }).As("show the cards, the log or the wire"),
		ui.Bind("r", "restart", v.restart).As("restart the server"),
		ui.Bind("w", "choose its tools", func() { v.Push(flows.Tools(v.server.org, v.server.id)) }).Quiet(),
		ui.Bind("I", "about the server", v.openServerInfo).Quiet().Unless(!v.server.up, "it has not started"),
	}
}

// Update implements nav.Screen.
func (v *Viewer) Update(msg tea.Msg) {
	mouse, isMouse := msg.(tea.MouseMsg)
	if !isMouse {
		v.focused().Update(msg)
		return
	}
	click, isClick := msg.(tea.MouseClickMsg)
	at, d := mouse.Mouse(), &v.drawn
	switch {
	case isClick && at.Y == 0 && d.press(at.X):
	case at.X < d.listWidth:
		if isClick && v.focus == onList && v.list().Opens(click) {
			it, _ := v.list().Selected()
			v.choose(it)
			return
		}
		if isClick {
			v.toList()
		}
		v.list().Update(msg)
	case at.Y < d.paneY:
		if v.form != nil {
			v.form.Update(ui.Shift(msg, d.paneX+2, d.formY))
		}
	default:
		if isClick && (v.pane != cardsPane || len(v.calls.all) > 0) {
			v.focus, v.form = onPane, nil
		}
		v.paneWidget().Update(ui.Shift(msg, d.paneX, d.paneY))
	}
}
