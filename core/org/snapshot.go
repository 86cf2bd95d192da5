package org

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	files "patchbay/store/org"
)

// Snapshot is an org at one moment. It is shared, so nothing in it may be changed.
type Snapshot struct {
	Connectors []model.Connector // by id
	Roles      []model.Role      // by id
	Problems   []*model.Problem
	Waiting    []model.Change // the changes that wait for `patchbay trust`
	Guarded    bool           // the org is under git, so outside changes have to wait

	readAt    time.Time
	edited    stamp // of the last edit before readAt
	all       []*files.File
	byID      map[fileID]*files.File
	doubled   map[fileID]*model.Problem // ids that two files hold
	models    *files.File
	providers map[string]model.ProviderOverride
	onDisk    *Snapshot // set where trust has held something back
}

type fileID struct {
	kind files.Kind
	id   string
}

// Load returns the org as it is on disk. A broken file is among the Problems and hides no other.
func (o *Org) Load() (*Snapshot, error) {
	if err := o.checkExists(); err != nil {
		return nil, err
	}
	o.awaitEdit()
	runnable, _, err := o.withTrust(o.read())
	if err != nil {
		return nil, err
	}
	return runnable.OnDisk(), nil
}

// Runnable returns the org as it may run: in an org under git, without the changes that wait for trust.
func (o *Org) Runnable() (*Snapshot, error) {
	if err := o.checkExists(); err != nil {
		return nil, err
	}
	o.awaitEdit()
	return o.runnable(o.read())
}

// Connector returns one runnable connector.
func (o *Org) Connector(id string) (model.Connector, error) {
	c, _, err := o.Approved(id)
	return c, err
}

// Approved is Connector for a person to whom the version matters: heldBack says so if a change to it waits for trust.
func (o *Org) Approved(id string) (c model.Connector, heldBack string, err error) {
	s, err := o.runnableWith(id)
	if err != nil {
		return c, "", err
	}
	if c, err = s.Connector(id); err == nil && s.Waits(id) {
		heldBack = "this is the last approved version of " + id + ": a change to it waits for `patchbay trust`"
	}
	return c, heldBack, err
}

// runnableWith reads a single file when that is named after the connector.
func (o *Org) runnableWith(id string) (*Snapshot, error) {
	if model.CheckID(id) == nil {
		if file := o.files.Read(o.files.PlaceOf(files.CatalogFile, id)); file.Connector != nil && file.ID == id {
			s, _, err := o.withTrust(o.assemble([]*files.File{file}))
			return s, err
		}
	}
	return o.Runnable()
}

func (o *Org) read() *Snapshot {
	began, edited := time.Now(), stampOf(o.editPath())
	s := o.assemble(o.files.ReadAll())
	s.readAt, s.edited = began, edited
	return s
}

func (o *Org) assemble(all []*files.File) *Snapshot {
	s := &Snapshot{all: all, byID: make(map[fileID]*files.File, len(all)), doubled: map[fileID]*model.Problem{}, models: &files.File{}}
	for _, file := range all {
		if file.Problem != nil {
			s.Problems = append(s.Problems, file.Problem)
		}
		if file.Kind == files.ModelsFile {
			s.models = file
		} else if file.ID != "" {
			s.index(file)
		}
	}
	var models model.Models
	if s.models.Models != nil {
		models = *s.models.Models
	}
	s.providers = models.Providers
	for _, file := range s.byID {
		if file.Connector != nil {
			s.Connectors = append(s.Connectors, *file.Connector)
		} else if file.Role != nil {
			role := *file.Role
			role.Model = models.Roles[role.ID].Model
			s.Roles = append(s.Roles, role)
		}
	}
	slices.SortFunc(s.Connectors, func(a, b model.Connector) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(s.Roles, func(a, b model.Role) int { return cmp.Compare(a.ID, b.ID) })
	for _, role := range s.Roles {
		o.reportDangling(s, role)
	}
	return s
}

// index records which file holds an id. Of two, the one named after it counts, and else the first.
func (s *Snapshot) index(file *files.File) {
	id := fileID{file.Kind, file.ID}
	holder, taken := s.byID[id]
	if !taken {
		s.byID[id] = file
		return
	}
	if file.Stem() == file.ID && holder.Stem() != file.ID {
		holder, file = file, holder
	}
	s.byID[id] = holder
	s.doubled[id] = &model.Problem{
		Path: file.Path, Line: file.IDLine,
		Message: fmt.Sprintf("the id %q is also in %s", file.ID, holder.Path),
		Fix:     "delete one of the files, or give it another id",
	}
	s.Problems = append(s.Problems, s.doubled[id])
}

func (o *Org) reportDangling(s *Snapshot, role model.Role) {
	file := s.byID[fileID{files.RoleFile, role.ID}]
	report := func(line int, flag, id string, err error) {
		// A broken file has its own report.
		if err != nil && !model.Is(err, model.Conflict) {
			fix := "take it off the list"
			if model.CheckID(id) == nil { // anything else is unfit to paste into a shell
				fix += fmt.Sprintf(": patchbay roles set %s %s %s", role.ID, flag, id)
			}
			s.Problems = append(s.Problems, &model.Problem{Path: file.Path, Line: line, Message: fmt.Sprintf("role %s: %v", role.ID, err), Fix: fix})
		}
	}
	for _, id := range role.MCP {
		report(file.MCPLine, "--drop-mcp", id, s.checkListable(id))
	}
	for _, id := range role.Skills {
		report(file.SkillsLine, "--drop-skills", id, o.checkSkill(id))
	}
}

// checkListable says why a role cannot list a catalog entry.
func (s *Snapshot) checkListable(id string) error {
	if err := model.CheckConnectorID(id); err != nil {
		return err
	}
	_, err := s.connectorFile(id)
	return err
}

func (o *Org) checkSkill(id string) error {
	if err := model.CheckID(id); err != nil {
		return err
	}
	if info, err := os.Stat(o.files.SkillPath(id)); err != nil || !info.Mode().IsRegular() {
		return model.Errorf(model.NotFound, "the skill %q has no skills/%s/SKILL.md", id, id).WithFix("`patchbay skills list` shows the skills")
	}
	return nil
}

// holder finds the file that holds an id, or else a broken one that is named after it.
func (s *Snapshot) holder(kind files.Kind, id string) *files.File {
	if file := s.byID[fileID{kind, id}]; file != nil {
		return file
	}
	for _, file := range s.all {
		if file.Problem != nil && file.ID == "" && file.Kind == kind && file.Stem() == id {
			return file
		}
	}
	return nil
}

// nearMiss explains, in brackets, a file that looks as if it held an id and does not.
func (s *Snapshot) nearMiss(kind files.Kind, id string) string {
	for _, file := range s.all {
		switch {
		case file.Kind != kind || file.Problem != nil || !strings.EqualFold(file.ID, id) && !strings.EqualFold(file.Stem(), id):
		case file.ID == "":
			return fmt.Sprintf(" (%s is empty)", filepath.Base(file.Path))
		default:
			return fmt.Sprintf(" (%s holds %q)", filepath.Base(file.Path), file.ID)
		}
	}
	return ""
}

func (s *Snapshot) connectorFile(id string) (*files.File, error) {
	file := s.holder(files.CatalogFile, id)
	switch {
	case file == nil:
		return nil, model.Errorf(model.NotFound, "there is no mcp server %q in the catalog%s", id, s.nearMiss(files.CatalogFile, id)).WithFix("`patchbay mcp list` shows the connectors")
	case file.Problem != nil:
		return nil, file.Problem.Err()
	case file.Type != "mcp":
		return nil, model.Errorf(model.NotFound, "%q is a %s entry, not an mcp server", id, file.Type)
	case file.Connector == nil:
		return nil, model.Errorf(model.NotFound, "the mcp entry %q has no server: block", id)
	}
	return file, nil
}

// checkRole says why there is no role of this id.
func (s *Snapshot) checkRole(id string) error {
	file := s.holder(files.RoleFile, id)
	switch {
	case file == nil:
		return model.Errorf(model.NotFound, "there is no role %q%s", id, s.nearMiss(files.RoleFile, id)).WithFix("`patchbay roles list` shows the roles, and `patchbay roles add` makes one")
	case file.Problem != nil:
		return file.Problem.Err()
	}
	return nil
}

// Connector returns a connector, or says why there is none: NotFound, Conflict for a broken file, or Untrusted.
func (s *Snapshot) Connector(id string) (model.Connector, error) {
	if i, ok := slices.BinarySearchFunc(s.Connectors, id, func(c model.Connector, id string) int { return cmp.Compare(c.ID, id) }); ok {
		return s.Connectors[i], nil
	}
	if _, err := s.connectorFile(id); err != nil {
		return model.Connector{}, err
	}
	return model.Connector{}, model.Errorf(model.Untrusted, "the connector %q is new in an org under git, and has not been approved", id).
		WithFix("review it with `patchbay trust`")
}

// Role returns a role, or says why there is none.
func (s *Snapshot) Role(id string) (model.Role, error) {
	if i, ok := slices.BinarySearchFunc(s.Roles, id, func(r model.Role, id string) int { return cmp.Compare(r.ID, id) }); ok {
		return s.Roles[i], nil
	}
	return model.Role{}, s.checkRole(id)
}

// RolesOf names the roles that list a connector.
func (s *Snapshot) RolesOf(connector string) []string {
	return s.rolesListing(connectorList, connector)
}

// RolesWithSkill names the roles that list a skill.
func (s *Snapshot) RolesWithSkill(skill string) []string { return s.rolesListing(skillList, skill) }

func (s *Snapshot) rolesListing(list roleList, id string) []string {
	ids := []string{}
	for i := range s.Roles {
		if slices.Contains(*list(&s.Roles[i]), id) {
			ids = append(ids, s.Roles[i].ID)
		}
	}
	return ids
}

// Path is the file that holds a catalog entry, or "".
func (s *Snapshot) Path(connector string) string {
	if file := s.holder(files.CatalogFile, connector); file != nil {
		return file.Path
	}
	return ""
}

// RolePath is the file that holds a role, or empty.
func (s *Snapshot) RolePath(role string) string {
	if file := s.holder(files.RoleFile, role); file != nil {
		return file.Path
	}
	return ""
}

// Taken reports whether a new connector could not have this id.
func (s *Snapshot) Taken(id string) bool { return s.inTheWay(files.CatalogFile, id) != nil }

// inTheWay finds a file whose id or name is id. Letter case is ignored, as some file systems do.
func (s *Snapshot) inTheWay(kind files.Kind, id string) *files.File {
	if file := s.byID[fileID{kind, id}]; file != nil {
		return file
	}
	for _, file := range s.all {
		blank := file.ID == "" && file.Problem == nil
		if file.Kind == kind && !blank && (strings.EqualFold(file.ID, id) || strings.EqualFold(file.Stem(), id)) {
			return file
		}
	}
	return nil
}

// Waits reports whether a change to a connector waits for trust.
func (s *Snapshot) Waits(connector string) bool {
	return slices.ContainsFunc(s.Waiting, func(c model.Change) bool { return c.Kind == model.ConnectorChange && c.ID == connector })
}

// OnDisk is the same moment with the changes that wait for trust in place.
func (s *Snapshot) OnDisk() *Snapshot { return cmp.Or(s.onDisk, s) }
