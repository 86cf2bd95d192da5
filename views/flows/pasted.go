package flows

import (
	"context"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// AddPasted takes connectors that came from a paste through the same steps as Add, one after the other.
func AddPasted(from nav.Screen, o *org.Org, connectors []model.Connector) {
	var done func(string)
	if len(connectors) > 1 {
		done = func(string) { AddPasted(from, o, connectors[1:]) }
	}
	connector := connectors[0]
	var present, missing []string
	nav.Wait(from, "Reading the org", func(context.Context) (*org.Snapshot, error) {
		for _, name := range connector.Server.Keys() {
			if o.Keys.Present(name) {
				present = append(present, name)
			} else {
				missing = append(missing, name)
			}
		}
		return o.Load()
	}, func(snapshot *org.Snapshot, err error) {
		if err != nil {
			nav.PageOf(from).Fail(err)
			return
		}
		w := newWizard(from, o, "a connector", done)
		w.steps = []string{stepName}
		w.include(stepKeys, len(missing) > 0)
		w.steps = append(w.steps, stepTest, stepTools, stepRoles)

		intro := theme.Info.Render(plain.Text(CommandLine(connector)))
		if len(present) > 0 {
			intro += "\n" + theme.Attention("Going on gives it your "+plain.Line(strings.Join(present, ", ")))
		}
		q := w.form(stepName, intro, []ui.Field{
			idField(snapshot, discover.FreeID(model.Entry{ID: connector.ID}, snapshot.Taken)),
			{Label: "Description", Value: connector.Description, Placeholder: "what it is for (optional)"},
		}, func(on *nav.Page, values []string) {
			named := connector
			named.ID, named.Description = values[0], values[1]
			w.title = "Add " + named.ID
			w.askMissing(on, missing, func(on *nav.Page) {
				OfferVault(on, named, func() {
					w.save(on, func(ctx context.Context) (model.Connector, error) {
						moved, _, err := o.MoveSecrets(ctx, org.AddRequest{Connector: named})
						return moved, err
					})
				})
			})
		})
		if done != nil {
			q.keys = []ui.Key{ui.Bind("ctrl+n", "skip to the next of "+plain.Count(len(connectors), "server"), func() {
				q.Pop()
				done("")
			})}
		}
	})
}

func (w *wizard) askMissing(on *nav.Page, names []string, next func(on *nav.Page)) {
	if len(names) == 0 {
		next(on)
		return
	}
	key := KnownKey(names[0])
	q := w.form(stepKeys, keyIntro(key), []ui.Field{valueField(key, key.Name)}, func(on *nav.Page, values []string) {
		w.values[key.Name] = values[0]
		w.askMissing(on, names[1:], next)
	})
	q.keys = openPageKeys(&q.Page, key)
}

// OfferVault runs save at once if a connector holds no literal secret, and otherwise asks to move
// them to the vault first. Save must call MoveSecrets.
func OfferVault(on *nav.Page, connector model.Connector, save func()) {
	secrets := org.FindSecrets(connector)
	if len(secrets) == 0 {
		save()
		return
	}
	var lines []string
	for _, secret := range secrets {
		lines = append(lines, ui.Lines(
			plain.Line(secret.Where)+theme.Muted.Render(" → ")+theme.Strong.Render(plain.Line(secret.Key)),
			theme.Muted.Render(plain.Line(secret.Note))))
	}
	on.Choose("Move "+plain.Count(len(secrets), "secret")+" to the vault?",
		ui.Sections("An org is plain files and never holds a secret. The entry will name a key instead.", ui.Lines(lines...)),
		nav.Choice{Key: "y", Label: "Move", Do: save}, nav.Choice{Key: "n", Label: "Cancel"})
}
