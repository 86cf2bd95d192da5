package keys

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/store/vault"
)

// known are the keys that patchbay itself uses, beside the model providers'. They are listed whether set or not.
var known = []model.Key{
	{Name: "GH_TOKEN", Description: "GitHub"},
	{Name: "GITHUB_TOKEN", Description: "GitHub, when GH_TOKEN is not set"},
	{Name: "HIGGSFIELD_API_KEY", Description: "Higgsfield API, as id:secret"},
	{Name: "TYPESAFE_API_KEY", Description: "TypeSafe (Jev)"},
	{Name: "PATCHBAY_TELEGRAM_TOKEN", Description: "Telegram bot"},
	{Name: "PATCHBAY_DAEMON_TOKEN", Description: "the daemon's management API over TCP"},
}

// Rows lists by name the keys that patchbay knows, those that the connectors need and those
// in the vault. It does not open the vault, so only keys from the environment have a mask.
func (k *Keys) Rows(connectors []model.Connector) ([]model.Key, error) {
	index, err := k.Index()
	if err != nil {
		return nil, err
	}
	descriptions := map[string]string{}
	for _, name := range slices.DeleteFunc(index.Names(), func(name string) bool { return !isName(name) }) {
		descriptions[name] = "custom"
	}
	for name, ids := range Users(connectors) {
		descriptions[name] = "for " + strings.Join(ids, ", ")
	}
	for _, provider := range model.Providers() {
		if provider.Key != "" {
			descriptions[provider.Key] = provider.Name + " models"
		}
	}
	for _, key := range known {
		descriptions[key.Name] = key.Description
	}
	rows := make([]model.Key, 0, len(descriptions))
	for name, description := range descriptions {
		row := model.Key{Name: name, Description: description}
		if isName(name) && index.Has(name) {
			row.Set, row.Source = true, model.FromVault
		} else {
			row = withEnv(row)
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b model.Key) int { return cmp.Compare(a.Name, b.Name) })
	return rows, nil
}

// List is Rows with a mask of every value. It asks for a passphrase only to rebuild a lost index. If the vault
// cannot be opened, it returns the rows, with the vault's marked as locked, and the reason.
func (k *Keys) List(ctx context.Context, connectors []model.Connector) ([]model.Key, error) {
	if _, err := k.Recover(ctx); err != nil {
		return nil, err
	}
	rows, err := k.Rows(connectors)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, row := range rows {
		if row.Source == model.FromVault {
			names = append(names, row.Name)
		}
	}
	values, err := k.Get(vault.WithoutPrompt(ctx), names...)
	for i, row := range rows {
		switch {
		case row.Source != model.FromVault:
		case err != nil:
			rows[i].Locked = true
		case values[row.Name] == "": // removed from the keyring by another program
			rows[i] = withEnv(model.Key{Name: row.Name, Description: row.Description})
		default:
			rows[i].Masked = mask(values[row.Name])
		}
	}
	return rows, err
}

func withEnv(row model.Key) model.Key {
	if value := fromEnv(row.Name); value != "" {
		row.Set, row.Source, row.Masked = true, model.FromEnv, mask(value)
	}
	return row
}

// mask shows enough of a long value to tell it from another, and nothing of a short one.
func mask(value string) string {
	runes := []rune(value)
	if len(runes) < 12 {
		return strings.Repeat("•", min(len(runes), 8))
	}
	return plain.Line(string(runes[:4]) + "…" + string(runes[len(runes)-4:]))
}

// Users gives, for each key that the connectors need, the ids of those that need it.
func Users(connectors []model.Connector) map[string][]string {
	users := map[string][]string{}
	for _, c := range connectors {
		for _, name := range c.Server.Keys() {
			users[name] = append(users[name], c.ID)
		}
	}
	return users
}
