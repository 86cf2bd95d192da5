package manage

import (
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/core/discover"
	"patchbay/core/integration"
	"patchbay/core/org"
	"patchbay/core/skills"
)

type route struct {
	pattern string
	writes  bool // and so is for callers on this machine
	handle  handler
}

const reads, writes = false, true

func (a *API) routes() []route {
	return []route{
		{"GET /health", reads, a.health},
		{"GET /mcp", reads, a.inOrg(listConnectors)},
		{"POST /mcp", writes, a.inOrg(addConnector)},
		{"DELETE /mcp/{id}", writes, a.inOrg(a.removeConnector)},
		{"POST /mcp/{id}/test", reads, a.startable(a.inOrg(a.testConnector))},
		{"GET /roles", reads, a.inOrg(listRoles)},
		{"PUT /roles/{id}", writes, a.inOrg(setRole)},
		{"GET /skills", reads, a.inOrg(func(_ *request, o *org.Org) (any, error) { return skills.List(o) })},
		{"POST /skills", writes, a.inOrg(addSkills)},
		{"GET /skills/discover", reads, discoverSkills},
		{"GET /skills/{id}", reads, a.inOrg(func(r *request, o *org.Org) (any, error) { return skills.Get(o, r.PathValue("id")) })},
		{"DELETE /skills/{id}", writes, a.inOrg(removeSkill)},
		{"GET /registry/connectors", reads, func(*request) (any, error) { return discover.Builtins(), nil }},
		{"GET /registry/skills", reads, func(*request) (any, error) { return skills.Repos(), nil }},
		{"GET /plugins", reads, func(r *request) (any, error) { return a.board.Check(r.Context(), nil) }},
		{"POST /plugins/{id}/actions/{action}", writes, a.actOnPlugin},
		{"GET /integrations/higgsfield", reads, func(r *request) (any, error) { return a.board.Higgsfield(r.Context()) }},
		{"PUT /integrations/higgsfield", writes, a.setHiggsfieldMode},
		{"POST /integrations/higgsfield/login", writes, func(*request) (any, error) { return a.board.StartLogin(a.life) }},
		{"GET /keys", reads, a.listKeys},
		{"PUT /keys/{name}", writes, a.setKey},
		{"DELETE /keys/{name}", writes, a.unsetKey},
	}
}

func listConnectors(_ *request, o *org.Org) (any, error) {
	s, err := o.Load()
	if err != nil {
		return nil, err
	}
	return o.Rows(s), nil
}

func addConnector(r *request, o *org.Org) (any, error) {
	body := struct {
		ID          string       `json:"id"`
		Description string       `json:"description"`
		Tags        []string     `json:"tags"`
		Server      model.Server `json:"server"`
		Roles       []string     `json:"roles"`
		Replace     bool         `json:"replace"`
	}{Server: model.Server{TimeoutMS: model.DefaultTimeoutMS}}
	switch err := r.decode(&body); {
	case err != nil:
		return nil, err
	case strings.TrimSpace(body.Description) == "":
		return nil, model.Errorf(model.BadRequest, "description is required")
	case body.Server.TimeoutMS == 0:
		return nil, model.Errorf(model.BadRequest, "server.timeout_ms must be above 0")
	}
	connector := model.Connector{ID: body.ID, Description: body.Description, Tags: body.Tags, Server: body.Server}
	return o.Add(r.Context(), org.AddRequest{Connector: connector, Roles: body.Roles, Replace: body.Replace})
}

func (a *API) removeConnector(r *request, o *org.Org) (any, error) {
	warning, err := o.Remove(r.Context(), r.PathValue("id"))
	if warning != "" {
		a.log("warning: " + warning)
	}
	return model.Removed{Removed: true}, err
}

// startable holds a handler that starts commands to the orgs that its caller may start.
func (a *API) startable(handle handler) handler {
	return func(r *request) (any, error) {
		dir, err := r.orgDir()
		if err == nil && !r.socket {
			err = a.checkStartable(dir)
		}
		if err != nil {
			return nil, err
		}
		return handle(r)
	}
}

func (a *API) testConnector(r *request, o *org.Org) (any, error) {
	id := r.PathValue("id")
	report, err := o.TestByID(r.Context(), id, model.Observer{Stderr: func(line string) { a.log("[mcp " + id + "] " + line) }})
	return report.Answer(false), err
}

func listRoles(_ *request, o *org.Org) (any, error) {
	s, err := o.Load()
	if err != nil {
		return nil, err
	}
	return s.Roles, nil
}

func setRole(r *request, o *org.Org) (any, error) {
	var change org.RoleEdit
	if err := r.decode(&change); err != nil {
		return nil, err
	}
	return o.SetRole(r.Context(), r.PathValue("id"), change)
}

func addSkills(r *request, o *org.Org) (any, error) {
	var body model.SkillRequest
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	return skills.Add(r.Context(), o, body, nil)
}

func discoverSkills(r *request) (any, error) {
	repo := r.URL.Query().Get("repo")
	if skills.IsLocal(repo) && !r.local {
		return nil, localOnly("a repository on the daemon's disk")
	}
	return skills.Discover(r.Context(), repo, r.URL.Query().Get("path"))
}

func removeSkill(r *request, o *org.Org) (any, error) {
	detach := slices.Contains([]string{"1", "true"}, r.URL.Query().Get("detach"))
	return model.Removed{Removed: true}, skills.Remove(r.Context(), o, r.PathValue("id"), detach)
}

func (a *API) actOnPlugin(r *request) (any, error) {
	return integration.Act(r.Context(), a.org, r.PathValue("id"), r.PathValue("action"))
}

func (a *API) setHiggsfieldMode(r *request) (any, error) {
	var body struct {
		Mode string `json:"mode"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if err := a.org.SetHiggsfieldMode(r.Context(), body.Mode); err != nil {
		return nil, err
	}
	return a.board.Higgsfield(r.Context())
}

func (a *API) listKeys(r *request) (any, error) {
	s, err := a.org.Load()
	if err != nil {
		return nil, err
	}
	rows, err := a.org.Keys.List(r.Context(), s.Connectors)
	if rows != nil {
		return rows, nil // those of a closed vault say that they are locked
	}
	return nil, err
}

func (a *API) setKey(r *request) (any, error) {
	var body struct {
		Value string `json:"value"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	return model.KeySaved{Name: r.PathValue("name"), Set: true}, a.org.Keys.Set(r.Context(), r.PathValue("name"), body.Value)
}

func (a *API) unsetKey(r *request) (any, error) {
	removed, err := a.org.Keys.Unset(r.Context(), r.PathValue("name"))
	return model.KeyRemoved{Name: r.PathValue("name"), Removed: removed}, err
}
