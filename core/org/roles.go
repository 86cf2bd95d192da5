package org

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"patchbay/base/model"
	"patchbay/base/plain"
	files "patchbay/store/org"
)

// roleList picks one of a role's lists.
type roleList func(*model.Role) *[]string

func connectorList(role *model.Role) *[]string { return &role.MCP }

func skillList(role *model.Role) *[]string { return &role.Skills }

// RoleEdit holds what to change in a role. A nil field stays as it is; a list replaces the old one.
type RoleEdit struct {
	Description *string   `json:"-"`
	MCP         *[]string `json:"mcp"`
	Skills      *[]string `json:"skills"`
	// These change a list as it is then, so that nobody else's edit is lost.
	AddMCP, DropMCP, AddSkills, DropSkills []string `json:"-"`
}

// AddRole creates a role.
func (o *Org) AddRole(ctx context.Context, id string, change RoleEdit) (role model.Role, err error) {
	if err := model.CheckID(id); err != nil {
		return role, err
	}
	err = o.edit(ctx, func(tx *transaction) error {
		file, err := tx.newFile(files.RoleFile, id)
		if err != nil {
			return err
		}
		role = model.Role{ID: id, Name: id, Tools: []string{}, MCP: []string{}, Skills: []string{}}
		delete(tx.approved.Roles, id)
		return tx.changeRole(file, &role, change)
	})
	return role, err
}

// SetRole changes a role. Every id is checked before the file is written.
func (o *Org) SetRole(ctx context.Context, id string, change RoleEdit) (role model.Role, err error) {
	err = o.edit(ctx, func(tx *transaction) error {
		if role, err = tx.Role(id); err != nil {
			return err
		}
		return tx.changeRole(tx.holder(files.RoleFile, id), &role, change)
	})
	return role, err
}

func (tx *transaction) changeRole(file *files.File, role *model.Role, change RoleEdit) error {
	if change.Description != nil {
		role.Description = strings.TrimSpace(strings.ToValidUTF8(*change.Description, "\uFFFD"))
	}
	for _, list := range []struct {
		next      *[]string
		add, drop []string
		pick      roleList
		check     func(id string) error
	}{
		{change.MCP, change.AddMCP, change.DropMCP, connectorList, tx.checkListable},
		{change.Skills, change.AddSkills, change.DropSkills, skillList, tx.org.checkSkill},
	} {
		if list.next == nil && len(list.add)+len(list.drop) == 0 {
			continue
		}
		ids := distinct(lacking(slices.Concat(*cmp.Or(list.next, list.pick(role)), list.add), list.drop))
		// Adding or dropping one says nothing of the others, so those that are gone can be dropped one at a time.
		named := ids
		if list.next == nil {
			named = common(ids, distinct(list.add))
		}
		for _, id := range named {
			// A broken file does not stop the role from keeping what it had.
			if err := list.check(id); err != nil && (!model.Is(err, model.Conflict) || !slices.Contains(*list.pick(role), id)) {
				return badReference(err)
			}
		}
		*list.pick(role) = ids
	}
	return tx.putRole(file, *role)
}

// badReference turns a missing thing that a request only refers to into a fault of the request.
func badReference(err error) error {
	found := model.AsError(err)
	if found.Code == model.NotFound {
		found.Code = model.BadRequest
	}
	return found
}

// RemoveRole deletes a role, unless a team or workflow names it.
func (o *Org) RemoveRole(ctx context.Context, id string) error {
	return o.edit(ctx, func(tx *transaction) error {
		file := tx.byID[fileID{files.RoleFile, id}]
		if file == nil {
			return tx.checkRole(id)
		}
		if paths := o.files.FilesNaming(id); len(paths) > 0 {
			return model.Errorf(model.InUse, "the role %s is named in %s", id, strings.Join(paths, ", ")).WithFix("take it out there first")
		}
		delete(tx.approved.Roles, id)
		tx.then(file.Deletion())
		return tx.checkSingle(file)
	})
}

// SetConnectorRoles makes exactly these roles list a connector.
func (o *Org) SetConnectorRoles(ctx context.Context, id string, roles []string) error {
	return o.edit(ctx, func(tx *transaction) error {
		if err := tx.checkListable(id); err != nil {
			return err
		}
		return cmp.Or(tx.checkNoBrokenRoleNames(id), tx.listOn(connectorList, id, roles))
	})
}

// SetSkillRoles makes exactly these roles list a skill.
func (o *Org) SetSkillRoles(ctx context.Context, id string, roles []string) error {
	return o.edit(ctx, func(tx *transaction) error {
		if err := o.checkSkill(id); err != nil {
			return err
		}
		return cmp.Or(tx.checkNoBrokenRoleNames(id), tx.listOn(skillList, id, roles))
	})
}

// RemoveSkill calls remove, under the org's lock, once no role lists the skill.
// Without detach, a role that lists it is a refusal. The id must name a folder in skills/.
func (o *Org) RemoveSkill(ctx context.Context, id string, detach bool, remove func() error) error {
	return o.edit(ctx, func(tx *transaction) error {
		if roles := tx.RolesWithSkill(id); len(roles) > 0 && !detach {
			err := model.Errorf(model.InUse, "the skill %s is used by %s", id, strings.Join(roles, ", ")).
				WithFix("use --detach to take it off these roles too")
			err.Roles = roles
			return err
		}
		if err := tx.checkNoBrokenRoleNames(id); err != nil && !detach {
			return err
		}
		err := tx.listOn(skillList, id, nil)
		tx.then(o.files.SkillDeletion(id, remove))
		return err
	})
}

// checkNoBrokenRoleNames fails if a role that cannot be read may list id. It would keep id unseen, and have it again once mended.
func (s *Snapshot) checkNoBrokenRoleNames(id string) error {
	endsID := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_:", r)
	}
	for _, file := range s.all {
		if file.Kind == files.RoleFile && file.Problem != nil && slices.Contains(strings.FieldsFunc(string(plain.Decode(file.Data)), endsID), id) {
			return model.Errorf(model.Conflict, "a broken role may list %s: %w", id, file.Problem).WithFix("correct that file first")
		}
	}
	return nil
}

// listOn makes exactly these roles have id in one of their lists.
func (tx *transaction) listOn(list roleList, id string, roles []string) error {
	for _, role := range roles {
		if err := tx.checkRole(role); err != nil {
			return badReference(err)
		}
	}
	for _, role := range tx.Roles {
		ids, wanted := list(&role), slices.Contains(roles, role.ID)
		switch {
		case slices.Contains(*ids, id) == wanted:
			continue
		case wanted:
			*ids = slices.Concat(*ids, []string{id})
		default:
			*ids = lacking(*ids, []string{id})
		}
		if err := tx.putRole(tx.holder(files.RoleFile, role.ID), role); err != nil {
			return err
		}
	}
	return nil
}
