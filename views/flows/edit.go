package flows

import (
	"context"
	"strconv"

	"patchbay/base/model"
	"patchbay/core/discover"
	"patchbay/core/org"
	"patchbay/core/paste"
	"patchbay/ui"
	"patchbay/views/nav"
)

// CommandLine shows a connector's server, with a key's name in place of any literal secret.
func CommandLine(connector model.Connector) string {
	lifted, _ := org.LiftSecrets(connector, nil)
	return discover.CommandLine(lifted.Server)
}

// Replace saves a changed connector under its id, after an offer to move any literal secret to the vault.
func Replace(on *nav.Page, o *org.Org, connector model.Connector, done func()) {
	OfferVault(on, connector, func() {
		on.Run("Saving", func(ctx context.Context) error {
			request := org.AddRequest{Connector: connector, Replace: true, KeepTools: true}
			moved, _, err := o.MoveSecrets(ctx, request)
			if request.Connector = moved; err == nil {
				_, err = o.Add(ctx, request)
			}
			return err
		}, done)
	})
}

// Edit opens a form on a connector's description, server and timeout. Done runs once it is saved.
func Edit(from nav.Screen, o *org.Org, id string, done func()) {
	on := nav.PageOf(from)
	withSnapshot(from, o, func(snapshot *org.Snapshot) {
		connector, err := snapshot.Connector(id)
		switch {
		case err != nil:
			on.Fail(err)
		case snapshot.Waits(id):
			// Saving the form would approve a change that nobody has read.
			on.Push(Trust(o, func() { Edit(from, o, id, done) }))
		case len(org.FindSecrets(connector)) > 0:
			// The form would show the secret.
			Replace(on, o, connector, func() { Edit(from, o, id, done) })
		default:
			on.Push(editScreen(o, connector, done))
		}
	})
}

func editScreen(o *org.Org, connector model.Connector, done func()) nav.Screen {
	server := ui.Field{Label: "Command", Value: discover.CommandLine(connector.Server), Lines: 5, Required: true,
		Help: "Variables go first: NAME=value, or NAME=${KEY} for a key of the vault.",
		Check: func(text string) error {
			_, err := paste.Server(text)
			return err
		}}
	if connector.Server.Transport == model.HTTP {
		server.Label, server.Help = "Address and headers", "A header is a line such as Authorization: Bearer ${KEY}. ctrl+j starts one."
	}
	timeout := ui.Field{Label: "Timeout in milliseconds", Value: strconv.FormatInt(connector.Server.Timeout().Milliseconds(), 10), Check: func(text string) error {
		if ms, err := strconv.Atoi(text); err != nil || ms < 1 {
			return model.Errorf(model.BadRequest, "this must be a whole number above 0")
		}
		return nil
	}}
	page := &nav.Page{Title: "Edit " + connector.ID}
	form := ui.NewForm(func(values []string) {
		edited := connector
		// The fields' checks have parsed these already.
		if values[0] != server.Value {
			edited.Server, _ = paste.Rewrite(connector.Server, values[0])
		}
		if values[2] != timeout.Value {
			edited.Server.TimeoutMS, _ = strconv.Atoi(values[2])
		}
		edited.Description = values[1]
		Replace(page, o, edited, func() {
			page.Pop()
			page.Toast("Saved " + connector.ID)
			done()
		})
	}, server, ui.Field{Label: "Description", Value: connector.Description, Lines: 2}, timeout)
	page.Body = form
	return page
}
