package org

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/names"
	files "patchbay/store/org"
	"patchbay/store/trust"
)

// longestID leaves room in a file name for the extension and the temporary name.
const longestID = 200

// transaction is one change to an org. Its steps are all checked before the first is taken,
// and come in an order that leaves an org that loads wherever they stop.
type transaction struct {
	*Snapshot // the org before the change
	org       *Org
	approved  *trust.Approved
	steps     []files.Step
}

func (o *Org) edit(ctx context.Context, plan func(*transaction) error) error {
	unlock, err := o.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := files.Finish(o.journalPath()); err != nil {
		return model.Errorf(model.Internal, "cannot finish a change to the org that was interrupted: %w", err)
	}
	tx := &transaction{Snapshot: o.read(), org: o}
	save := (*trust.Approved).Save
	if o.files.UnderGit() {
		if tx.approved, err = trust.Read(o.trustPath()); err != nil {
			return err
		}
		narrow(tx.approved, tx.Snapshot)
	} else {
		tx.approved, save = baseline(tx.Snapshot), (*trust.Approved).Remember
	}
	if err := plan(tx); err != nil {
		return err
	}
	if err := files.Commit(o.journalPath(), tx.steps); err != nil {
		return fmt.Errorf("cannot write to the org: %w", err)
	}
	if err := save(tx.approved, o.trustPath()); err != nil || len(tx.steps) == 0 {
		return err
	}
	return o.announce(tx.steps)
}

// awaitEdit lets a reader see a change of several files whole: it waits for one under way, and finishes one that was killed.
// If that fails, the org still loads.
func (o *Org) awaitEdit() {
	if stampOf(o.journalPath()).info != nil {
		_ = o.edit(context.Background(), func(*transaction) error { return nil })
	}
}

func (o *Org) journalPath() string { return o.state + ".journal" }

func (tx *transaction) then(step files.Step) { tx.steps = append(tx.steps, step) }

func (tx *transaction) write(draft files.Draft, err error) error {
	if err == nil {
		tx.then(draft.Step)
	}
	return err
}

// checkSingle refuses to edit an id that two files hold, since the other would outlive the edit.
func (tx *transaction) checkSingle(file *files.File) error {
	if problem := tx.doubled[fileID{file.Kind, file.ID}]; problem != nil {
		return problem.Err()
	}
	return nil
}

// newFile returns the empty file for a new id, or says what is in its way.
func (tx *transaction) newFile(kind files.Kind, id string) (*files.File, error) {
	if err := checkFileName(id); err != nil {
		return nil, err
	}
	file := tx.inTheWay(kind, id)
	if file == nil {
		return tx.org.files.Read(tx.org.files.PlaceOf(kind, id)), nil
	}
	name, _ := filepath.Rel(tx.org.Dir, file.Path)
	switch {
	case file.ID == "":
		return nil, file.Problem.Err()
	case file.ID == id:
		return nil, model.Errorf(model.Exists, "%s exists", id).WithFix("pick another id")
	case strings.EqualFold(file.ID, id):
		return nil, model.Errorf(model.FileCollision, "%s holds %q, which differs only in letter case: pick another id", name, file.ID)
	}
	return nil, model.Errorf(model.FileCollision, "%s holds the id %q: pick another id", name, file.ID)
}

// checkFileName refuses an id that some system cannot have as a file's name, since an org is shared.
func checkFileName(id string) error {
	name := strings.ToLower(id)
	device := slices.Contains([]string{"con", "prn", "aux", "nul"}, name) ||
		len(name) == 4 && (name[:3] == "com" || name[:3] == "lpt") && name[3] >= '1' && name[3] <= '9'
	switch {
	case len(id) > longestID:
		return model.Errorf(model.BadRequest, "an id of more than %d characters cannot be a file's name", longestID).WithFix("pick a shorter id")
	case device || strings.Contains(id, ":"):
		return model.Errorf(model.BadRequest, "%q cannot be a file's name on Windows", id).WithFix("pick another id")
	}
	return nil
}

// putConnector writes a connector, and approves its server block.
func (tx *transaction) putConnector(file *files.File, c model.Connector) error {
	draft, err := file.WithConnector(c)
	if err == nil {
		tx.approved.Servers[c.ID] = draft.Next.Connector.Server
	}
	return tx.write(draft, err)
}

// putRole writes a role. It approves what the edit adds, and nothing else that was waiting in the file.
func (tx *transaction) putRole(file *files.File, role model.Role) error {
	var old model.Role
	if file.Role != nil {
		old = *file.Role
	}
	lists := tx.approved.Roles[role.ID]
	lists.MCP = common(role.MCP, slices.Concat(lists.MCP, lacking(role.MCP, old.MCP)))
	lists.Skills = common(role.Skills, slices.Concat(lists.Skills, lacking(role.Skills, old.Skills)))
	tx.approved.Roles[role.ID] = lists
	return tx.write(file.WithRole(role))
}

// common is the items of list that others has too, in list's order. It is never nil.
func common(list, others []string) []string { return sift(list, others, true) }

// lacking is the items of list that others does not have.
func lacking(list, others []string) []string { return sift(list, others, false) }

func sift(list, others []string, keepShared bool) []string {
	shared := make(map[string]bool, len(others))
	for _, item := range others {
		shared[item] = true
	}
	return slices.DeleteFunc(append([]string{}, list...), func(item string) bool { return shared[item] != keepShared })
}

// distinct trims each name and drops the repeats. It is never nil.
func distinct(typed []string) []string {
	trimmed := make([]string, len(typed))
	for i, name := range typed {
		trimmed[i] = strings.TrimSpace(name)
	}
	return append([]string{}, names.Distinct(trimmed)...)
}
