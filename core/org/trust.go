package org

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"patchbay/base/model"
	files "patchbay/store/org"
	"patchbay/store/trust"
	"patchbay/store/yamledit"
)

// recordWait is how long a reader waits for the lock in order to record a narrowing.
const recordWait = 50 * time.Millisecond

// runnable applies trust, and keeps the record of approvals up to date. A reader does not fail for want of that.
func (o *Org) runnable(disk *Snapshot) (*Snapshot, error) {
	s, stale, err := o.withTrust(disk)
	if stale {
		// Once narrowed, widening back is a change like any other.
		ctx, cancel := context.WithTimeout(context.Background(), recordWait)
		defer cancel()
		_ = o.edit(ctx, func(*transaction) error { return nil })
	} else if err == nil && s == disk {
		// What runs now stays approved if the org is put under git later.
		_ = baseline(disk).Remember(o.trustPath())
	}
	return s, err
}

// withTrust returns disk itself outside git. Else it returns the approved
// version, as far as disk still has it, and whether disk has narrowed the record.
func (o *Org) withTrust(disk *Snapshot) (s *Snapshot, narrowed bool, err error) {
	if !o.files.UnderGit() {
		return disk, false, nil
	}
	approved, err := trust.Read(o.trustPath())
	if err != nil {
		return nil, false, err
	}
	narrowed = narrow(approved, disk)
	disk.Guarded, disk.Waiting = true, waiting(approved, disk)
	s = new(*disk)
	s.onDisk, s.Connectors, s.Roles, s.providers = disk, nil, nil, map[string]model.ProviderOverride{}
	for _, c := range disk.Connectors {
		if server, ok := approved.Servers[c.ID]; ok {
			c.Server = server
			s.Connectors = append(s.Connectors, c)
		}
	}
	for _, role := range disk.Roles {
		lists := approved.Roles[role.ID]
		role.MCP, role.Skills, role.Tools = common(role.MCP, lists.MCP), common(role.Skills, lists.Skills), common(role.Tools, lists.Tools)
		s.Roles = append(s.Roles, role)
	}
	for id := range disk.providers {
		if provider, ok := approved.Providers[id]; ok {
			s.providers[id] = provider
		}
	}
	return s, narrowed, nil
}

func listsOf(role model.Role) trust.Lists {
	return trust.Lists{MCP: role.MCP, Skills: role.Skills, Tools: role.Tools}
}

func approveAll(disk *Snapshot) *trust.Approved {
	approved := trust.Nothing()
	for _, c := range disk.Connectors {
		approved.Servers[c.ID] = c.Server
	}
	for _, role := range disk.Roles {
		approved.Roles[role.ID] = listsOf(role)
	}
	maps.Copy(approved.Providers, disk.providers)
	return approved
}

// baseline is the record of an org that is not under git. It copies no secret that somebody wrote into a file.
func baseline(disk *Snapshot) *trust.Approved {
	approved := approveAll(disk)
	for _, c := range disk.Connectors {
		if len(FindSecrets(c)) > 0 {
			delete(approved.Servers, c.ID)
		}
	}
	return approved
}

// narrow takes from approved what the lists on disk no longer have, and reports whether there was any.
// A file that is missing or broken narrows nothing: it does not run, and may come back.
func narrow(approved *trust.Approved, disk *Snapshot) (narrowed bool) {
	keep := func(had, has []string) []string {
		kept := common(has, had)
		narrowed = narrowed || len(kept) < len(had)
		return kept
	}
	for _, c := range disk.Connectors {
		server, ok := approved.Servers[c.ID]
		switch {
		case !ok || c.Server.Tools.All() || server.Tools.None():
			continue
		case server.Tools.All():
			server.Tools, narrowed = c.Server.Tools, true
		default:
			server.Tools = model.Only(keep(server.Tools, c.Server.Tools))
		}
		approved.Servers[c.ID] = server
	}
	for _, role := range disk.Roles {
		if lists, ok := approved.Roles[role.ID]; ok {
			approved.Roles[role.ID] = trust.Lists{MCP: keep(lists.MCP, role.MCP), Skills: keep(lists.Skills, role.Skills), Tools: keep(lists.Tools, role.Tools)}
		}
	}
	return narrowed
}

// waiting lists where disk differs from approved, which narrow has already been over.
func waiting(approved *trust.Approved, disk *Snapshot) (changes []model.Change) {
	compare := func(kind, id string, known bool, before, after string) {
		if !known {
			before = ""
		}
		if before != after {
			changes = append(changes, model.Change{Kind: kind, ID: id, New: !known, Diff: diff(before, after)})
		}
	}
	for _, c := range disk.Connectors {
		if server, known := approved.Servers[c.ID]; !reflect.DeepEqual(server, c.Server) {
			compare(model.ConnectorChange, c.ID, known, serverText(server), serverText(c.Server))
		}
	}
	for _, role := range disk.Roles {
		lists, known := approved.Roles[role.ID]
		if len(lists.MCP) < len(role.MCP) || len(lists.Skills) < len(role.Skills) || len(lists.Tools) < len(role.Tools) {
			compare(model.RoleChange, role.ID, known, listsText(lists), listsText(listsOf(role)))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(disk.providers)) {
		provider, known := approved.Providers[id]
		compare(model.ProviderChange, id, known, providerText(provider), providerText(disk.providers[id]))
	}
	return changes
}

func serverText(server model.Server) string {
	if server.Tools.All() {
		return files.ServerText(server) + "tools: [] # every tool\n"
	}
	return files.ServerText(server)
}

func listsText(lists trust.Lists) string {
	return yamledit.Render(yamledit.Patch{{Name: "mcp", Value: lists.MCP}, {Name: "skills", Value: lists.Skills}, {Name: "tools", Value: lists.Tools}})
}

func providerText(p model.ProviderOverride) string {
	return yamledit.Render(yamledit.Patch{{Name: "base_url", Value: p.BaseURL}, {Name: "api_key_env", Value: p.APIKeyEnv}})
}

// diff shows all of both texts, since an unchanged command matters to whoever approves a new key.
func diff(before, after string) string {
	unified, err := udiff.ToUnified("", "", before, udiff.Lines(before, after), strings.Count(before, "\n"))
	if err != nil {
		return after
	}
	_, hunk, _ := strings.Cut(unified, " @@\n")
	return hunk
}

// Trust approves the changes that were shown. It refuses if one of them has changed again since.
func (o *Org) Trust(ctx context.Context, shown []model.Change) error {
	return o.edit(ctx, func(tx *transaction) error {
		seen := make(map[[2]string]string, len(shown))
		for _, change := range shown {
			seen[[2]string{change.Kind, change.ID}] = change.Diff
		}
		disk := approveAll(tx.Snapshot)
		for _, change := range waiting(tx.approved, tx.Snapshot) {
			shownDiff, wasShown := seen[[2]string{change.Kind, change.ID}]
			switch id := change.ID; {
			case !wasShown:
			case shownDiff != change.Diff:
				return model.Errorf(model.Conflict, "the %s %s changed again while you were reading", change.Kind, id).WithFix("review it again with `patchbay trust`")
			case change.Kind == model.ConnectorChange:
				tx.approved.Servers[id] = disk.Servers[id]
			case change.Kind == model.RoleChange:
				tx.approved.Roles[id] = disk.Roles[id]
			default:
				tx.approved.Providers[id] = disk.Providers[id]
			}
		}
		return nil
	})
}
