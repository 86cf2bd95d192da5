package flows

import (
	"context"
	"slices"

	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/ui"
	"patchbay/views/nav"
)

// The steps of adding a connector. Each flow has those that it needs.
const (
	stepName     = "Name"
	stepKeys     = "Keys"
	stepSettings = "Settings"
	stepReview   = "Review"
	stepTest     = "Test"
	stepTools    = "Tools"
	stepRoles    = "Roles"
)

// wizard adds one connector. Nothing is saved until all its questions have answers.
type wizard struct {
	org    *org.Org
	from   *nav.Page
	title  string
	steps  []string
	values map[string]string // of the keys to save
	done   func(id string)
}

func newWizard(from nav.Screen, o *org.Org, name string, done func(id string)) *wizard {
	return &wizard{org: o, from: nav.PageOf(from), title: "Add " + name, values: map[string]string{}, done: done}
}

func (w *wizard) include(step string, needed bool) {
	if needed {
		w.steps = append(w.steps, step)
	}
}

// header shows where the wizard stands. Outside a wizard there is none.
func (w *wizard) header(step string, width int) string {
	if w == nil {
		return ""
	}
	return ui.Steps(w.steps, slices.Index(w.steps, step), width) + "\n"
}

// question is a step before the connector is saved.
type question struct {
	nav.Page
	wizard *wizard
	step   string
	keys   []ui.Key
}

func (q *question) Header(width int) string { return q.wizard.header(q.step, width) }

func (q *question) Keys() []ui.Key { return q.keys }

func (w *wizard) show(step string, body ui.Widget) *question {
	q := &question{Page: nav.Page{Title: w.title, Body: body}, wizard: w, step: step}
	w.from.Push(q)
	return q
}

// form shows a form. Next gets the step's page, on which to wait for slow work.
func (w *wizard) form(step, intro string, fields []ui.Field, next func(on *nav.Page, values []string)) *question {
	var q *question
	form := ui.NewForm(func(values []string) { next(&q.Page, values) }, fields...)
	form.Intro, form.Action = intro, "continue"
	q = w.show(step, form)
	return q
}

func idField(snapshot *org.Snapshot, suggestion string) ui.Field {
	return ui.Field{Label: "Id", Value: suggestion, Help: "Roles list it by this id, and its tools' names begin with it.", Required: true,
		Check: func(id string) error {
			if snapshot.Taken(id) {
				return model.Errorf(model.Exists, "the catalog has %s already", id)
			}
			return model.CheckConnectorID(id)
		}}
}

// save writes the keys and the connector, with no tool allowed and in no role, and goes on to choose those.
func (w *wizard) save(on *nav.Page, build func(context.Context) (model.Connector, error)) {
	var connector model.Connector
	on.Run("Saving", func(ctx context.Context) (err error) {
		if connector, err = build(ctx); err != nil {
			return err
		}
		if err := w.org.CheckAdd(org.AddRequest{Connector: connector}); err != nil {
			return err
		}
		if len(w.values) > 0 {
			if err := w.org.Keys.SetAll(ctx, w.values); err != nil {
				return err
			}
		}
		_, err = w.org.Add(ctx, org.AddRequest{Connector: connector})
		return err
	}, func() {
		w.from.PopAbove()
		w.from.Push(newToolsScreen(w.org, connector.ID, w))
	})
}

func (w *wizard) finish(id, toast string) {
	w.from.PopAbove()
	defer w.from.Toast(toast) // last, since a change of tab clears it
	if w.done != nil {
		w.done(id)
	} else {
		w.from.GoTo("Connectors", id)
	}
}

// withSnapshot reads the org, and then starts a flow.
func withSnapshot(from nav.Screen, o *org.Org, start func(*org.Snapshot)) {
	var snapshot *org.Snapshot
	nav.PageOf(from).Run("Reading the org", func(context.Context) (err error) {
		snapshot, err = o.Load()
		return err
	}, func() { start(snapshot) })
}
