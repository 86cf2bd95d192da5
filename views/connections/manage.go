package connections

import (
	"context"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

func (t *Tab) revoke(one model.Connection) {
	t.Confirm("Revoke "+one.Name+"?", consequences(one), "Revoke", func() {
		t.revokeNow(one, func(remarks []string) {
			if t.Toast("Revoked " + one.Name); len(remarks) > 0 {
				t.Choose("Revoked "+one.Name, plain.Text(strings.Join(remarks, "\n\n")), nav.Choice{Label: "Close"})
			}
		})
	})
}

func consequences(one model.Connection) string {
	text := "The agent loses its access at once. What it has already received stays with its provider."
	if one.Held() {
		text += " patchbay's own copy of the credential is removed too."
	}
	return text
}

func (t *Tab) revokeNow(one model.Connection, done func(remarks []string)) {
	w := t.workspace
	t.fresh = false
	nav.Wait(t, "Revoking", func(ctx context.Context) ([]string, error) { return t.connections.Revoke(ctx, w, one) }, func(remarks []string, err error) {
		if t.changed(""); err != nil {
			t.Fail(err)
			return
		}
		done(remarks)
	})
}

func (t *Tab) replace(old model.Connection) {
	body := consequences(old) + "\n\nYou then review a new key of the same name, whose writes start unticked."
	if old.Connector != "" {
		body += " The connector " + old.Connector + " works again once you save that key to the vault."
	}
	t.Confirm("Replace "+old.Name+"?", body, "Revoke and go on", func() {
		t.revokeNow(old, func([]string) {
			t.Toast("Revoked the old key")
			t.Push(newWizard(t, draft{workspace: t.workspace, role: old.Role, name: old.Name, replaces: old}).first)
		})
	})
}

func (t *Tab) makeConnector(one model.Connection) {
	nav.Wait(t, "Listing its tools", func(ctx context.Context) (model.ConnectorRow, error) {
		return t.connections.AddConnector(ctx, one.ID, nil)
	}, func(row model.ConnectorRow, err error) {
		if err != nil {
			t.Fail(err)
			return
		}
		t.changed(one.ID)
		t.Toast("Added the connector " + row.ID)
		t.Push(flows.Roles(t.org, row.ID))
	})
}
