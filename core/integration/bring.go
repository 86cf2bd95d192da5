package integration

import (
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/core/discover"
	"patchbay/core/org"
	"patchbay/core/plugin"
	"patchbay/core/reason"
	"patchbay/core/skills"
)

// Brought is what Bring did.
type Brought struct {
	Connectors []string `json:"connectors"` // those that it added, as are Skills
	Skills     []string `json:"skills"`
	Role       string   `json:"role,omitempty"`
	Next       string   `json:"-"` // the command that has to follow, if one does
}

func (b Brought) String() string {
	var added []string
	for _, id := range b.Connectors {
		added = append(added, "the connector "+id)
	}
	for _, id := range b.Skills {
		added = append(added, "the skill "+id)
	}
	text := "the org already has all that it brings"
	if len(added) > 0 {
		text = "added " + strings.Join(added, ", ")
	}
	if b.Role != "" {
		text += "; the role " + b.Role + " lists it"
	}
	return text
}

// Missing is the part of what a plugin brings that the org does not have yet.
func Missing(o *org.Org, snapshot *org.Snapshot, brings model.Brings) model.Brings {
	return model.Brings{
		Connectors: slices.DeleteFunc(slices.Clone(brings.Connectors), snapshot.Taken),
		Skills: slices.DeleteFunc(slices.Clone(brings.Skills), func(id string) bool {
			_, err := skills.Get(o, id)
			return err == nil
		}),
	}
}

// Bring adds the connectors and skills that a plugin brings, and overwrites none. With a role, it lists them there too.
func Bring(ctx context.Context, o *org.Org, pluginID, roleID string, progress func(string)) (Brought, error) {
	brings, err := bringsOf(o, pluginID)
	if err != nil {
		return Brought{}, err
	}
	snapshot, err := o.Load()
	if err != nil {
		return Brought{}, err
	}
	if _, err := snapshot.Role(roleID); roleID != "" && err != nil {
		return Brought{}, err
	}
	missing := Missing(o, snapshot, brings)
	brought := Brought{Connectors: missing.Connectors, Skills: missing.Skills, Role: roleID}
	for _, id := range missing.Skills {
		if err := addSkill(ctx, o, id, slices.Contains(brings.Builtin, id), progress); err != nil {
			return brought, err
		}
	}
	for _, id := range missing.Connectors {
		entry, _ := discover.Builtin(id)
		connector, err := discover.Build(entry, model.Answers{ID: id})
		if err == nil {
			_, err = o.Add(ctx, org.AddRequest{Connector: connector})
		}
		if err != nil {
			return brought, err
		}
		if connector.Server.Tools.None() {
			brought.Next = "choose its tools: patchbay mcp allow " + id + " --reads"
		}
	}
	if roleID == "" {
		return brought, nil
	}
	_, err = o.SetRole(ctx, roleID, org.RoleEdit{AddMCP: brings.Connectors, AddSkills: brings.Skills})
	return brought, err
}

func bringsOf(o *org.Org, pluginID string) (model.Brings, error) {
	settings, err := o.Settings()
	s := survey{settings: settings, present: o.Keys.Present}
	s.models, s.modelsErr = reason.Open(o)
	all := s.plugins()
	i := slices.IndexFunc(all, func(p model.Plugin) bool { return p.ID == pluginID })
	if i < 0 {
		return model.Brings{}, model.Errorf(model.NotFound, "there is no plugin %q", pluginID)
	}
	if pluginID == plugin.HiggsfieldID {
		// Also in API mode, a role gets Higgsfield by listing its connector.
		all[i].Brings.Connectors = []string{pluginID}
	}
	return all[i].Brings, err
}

func addSkill(ctx context.Context, o *org.Org, id string, builtin bool, progress func(string)) error {
	request := model.SkillRequest{Source: model.FromBuiltin, ID: id}
	if !builtin {
		// TypeSafe's is the one skill that comes from its vendor.
		request = model.SkillRequest{Source: model.FromRepo, Repo: "typesafe-ai/skills", Path: "skills", IDs: []string{id}}
	}
	outcome, err := skills.Add(ctx, o, request, progress)
	if err == nil && len(outcome.Skipped) > 0 {
		return model.Errorf(model.Conflict, "the skill %s was not added: %s", id, outcome.Skipped[0].Detail)
	}
	return err
}
