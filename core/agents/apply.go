package agents

import (
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/store/clients"
)

// backupKey is the item of the vault that opens the backups.
const backupKey = "clients/backup"

// Apply carries out the plan. Each step is on disk before the next relies on it: keys, connectors,
// roles, a config's backup, the config. So wherever it is cut short, every server and secret is somewhere.
func (p *Plan) Apply(ctx context.Context, progress func(step string)) (model.ImportReport, error) {
	err := p.withLedger(ctx, func(ledger *clients.Ledger) error {
		if err := p.save(ctx); err != nil {
			return err
		}
		ledger.Offered, ledger.Keys = true, union(ledger.Keys, p.keys.newNames())
		if err := ledger.Save(); err != nil || len(p.routes) == 0 {
			return err
		}
		// Under the lock, so that no other move comes to rely on a role that this one drops.
		return p.move(ctx, progress)
	})
	if model.Is(err, model.Exists) {
		err = model.Errorf(model.Conflict, "the org changed meanwhile: %s", model.AsError(err).Message).WithFix("import again")
	}
	if err != nil {
		return model.ImportReport{}, err
	}
	report := p.Report()
	report.DryRun = false
	report.Warnings = append(report.Warnings, p.leftovers()...)
	for _, r := range p.routes {
		report.Next = union(report.Next, []string{r.entry.next(r.place)})
	}
	return report, nil
}

func (p *Plan) save(ctx context.Context) error {
	if i := slices.IndexFunc(p.keys.newNames(), p.org.Keys.InVault); i >= 0 {
		return model.Errorf(model.Conflict, "the key %s was set meanwhile", p.keys.newNames()[i]).WithFix("import again")
	}
	if len(p.keys.fresh) > 0 {
		if err := p.org.Keys.SetAll(ctx, p.keys.fresh); err != nil {
			return err
		}
	}
	for _, it := range p.items {
		if it.outcome == model.ImportAdded || it.outcome == model.ImportReplaced {
			if _, err := p.org.Add(ctx, org.AddRequest{Connector: *it.connector, Replace: it.outcome == model.ImportReplaced}); err != nil {
				return err
			}
		}
	}
	if roles := p.roles(); !p.request.Move && len(roles) > 0 {
		save := p.org.AddRole
		if p.roleExists(roles[0].ID) {
			save = p.org.SetRole
		}
		_, err := save(ctx, roles[0].ID, org.RoleEdit{AddMCP: roles[0].MCP})
		return err
	}
	return nil
}

func (p *Plan) move(ctx context.Context, progress func(string)) error {
	if err := p.tryServers(ctx, progress); err != nil || len(p.routes) == 0 {
		return err
	}
	key, err := p.backupKey(ctx)
	if err != nil {
		return err
	}
	made, err := p.addRoles(ctx)
	defer func() { p.dropUnused(context.WithoutCancel(ctx), made, err != nil) }()
	if err != nil {
		return err
	}
	for _, r := range slices.Clone(p.routes) {
		progress("Proving the entry for " + who(r.place))
		if _, failure := r.entry.prove(ctx); failure != nil {
			p.giveUp(r.setup, failure, nil)
		}
	}
	if err = ctx.Err(); err != nil {
		return err
	}
	err = p.rewriteConfigs(key)
	return err
}

// tryServers starts each server through its entry, and plans the move again without those that do not work.
func (p *Plan) tryServers(ctx context.Context, progress func(string)) error {
	var trials []*trial
	var items []*item
	for _, r := range p.routes {
		for _, it := range r.moved {
			trials, items = append(trials, &trial{entry: r.entry, connector: it.connector.ID}), append(items, it)
		}
	}
	if err := p.runTrials(ctx, trials, progress); err != nil {
		return err
	}
	for i, t := range trials {
		it := items[i]
		if model.Is(t.err, model.NeedsPassphrase) {
			it.stay(needsPassphraseFile)
		} else if t.err != nil {
			it.stay("it does not work through the gateway: " + p.hide(it, oneLine(t.err)))
		}
		it.stay(it.setup.ToolObstacle(it.place.Project, t.tools))
	}
	return p.planMove(ctx)
}

func (p *Plan) backupKey(ctx context.Context) (string, error) {
	items, err := p.org.Keys.Get(ctx, backupKey)
	if err != nil || items[backupKey] != "" {
		return items[backupKey], err
	}
	key, err := clients.NewKey()
	if err != nil {
		return "", err
	}
	return key, p.org.Keys.Put(ctx, map[string]string{backupKey: key})
}

func (p *Plan) addRoles(ctx context.Context) (made []string, err error) {
	for _, role := range p.roles() {
		if p.roleExists(role.ID) {
			continue
		}
		first := p.routes[slices.IndexFunc(p.routes, func(r *route) bool { return r.serving.Role == role.ID })]
		description := "Moved in from " + strings.Join(role.Clients, ", ")
		if _, err := p.org.AddRole(ctx, role.ID, org.RoleEdit{Description: &description, MCP: &role.MCP, Skills: &first.skills}); err != nil {
			return made, err
		}
		made = append(made, role.ID)
	}
	return made, nil
}

// dropUnused removes the new roles that no entry came to name.
func (p *Plan) dropUnused(ctx context.Context, made []string, all bool) {
	for _, id := range made {
		if all || !slices.ContainsFunc(p.routes, func(r *route) bool { return r.serving.Role == id }) {
			_ = p.org.RemoveRole(ctx, id) // one left behind gives nobody anything
		}
	}
}

// giveUp ends the move of one installation, but for the files that are written already.
func (p *Plan) giveUp(setup *clients.Setup, cause error, written []string) {
	p.errors = union(p.errors, []string{oneLine(cause)})
	p.routes = slices.DeleteFunc(p.routes, func(r *route) bool {
		if r.setup != setup {
			return false
		}
		r.moved = slices.DeleteFunc(r.moved, func(it *item) bool {
			if !slices.Contains(written, it.place.File) {
				it.route, it.stays = nil, cause.Error()
			}
			return it.route == nil
		})
		return len(r.moved) == 0 && !slices.Contains(written, r.place.File)
	})
}

func (p *Plan) rewriteConfigs(key string) error {
	move, err := clients.NextMove(p.org.Home.State, key)
	if err != nil {
		return err
	}
	var written []string
	failed := map[*clients.Setup]bool{}
	for _, w := range p.rewrites() {
		if failed[w.setup] {
			continue
		}
		if err := move.Rewrite(p.scanner, w.setup.Client, w.file, w.swaps); err != nil {
			failed[w.setup] = true
			p.giveUp(w.setup, err, written)
			continue
		}
		written = append(written, w.file)
	}
	return nil
}

// CanUndo reports whether there is a move to undo.
func (a *Agents) CanUndo() bool { return clients.HasMove(a.org.Home.State) }

// Undo puts the configs of the last move back. Its connectors, roles and keys stay.
func (a *Agents) Undo(ctx context.Context) (restored []model.RestoredConfig, err error) {
	err = a.withLedger(ctx, func(*clients.Ledger) error {
		if !a.CanUndo() {
			return model.Errorf(model.NotFound, "there is no move to undo")
		}
		items, err := a.org.Keys.Get(ctx, backupKey)
		if err != nil {
			return err
		}
		move, err := clients.LastMove(a.org.Home.State, items[backupKey])
		if err == nil {
			restored, err = move.Undo(newScanner())
		}
		return err
	})
	return restored, err
}
