package agents

import (
	"fmt"
	"slices"
	"strings"

	"patchbay/base/model"
)

// nameRoles gives one role to each distinct set of connectors. No role that exists is changed, since its other users would gain by it.
func (p *Plan) nameRoles() {
	sets := map[string][]*route{}
	setOf := func(connectors, skills []string) string {
		return string(model.JSON([][]string{union(connectors), union(skills)}))
	}
	for _, r := range p.routes {
		sets[setOf(r.connectors, r.skills)] = append(sets[setOf(r.connectors, r.skills)], r)
	}
	taken := map[string]bool{}
	for _, r := range p.routes {
		set := setOf(r.connectors, r.skills)
		if sets[set][0] != r {
			r.serving.Role = sets[set][0].serving.Role
			continue
		}
		stem := label(r.place)
		if slices.ContainsFunc(sets[set], func(other *route) bool { return other.place.Client != r.place.Client }) {
			stem = "shared"
		}
		names := []string{r.serving.Role, stem}
		if p.request.Role != "" {
			stem = p.request.Role + "-" + stem
			names = []string{p.request.Role, stem}
		}
		for n := 0; ; n++ {
			name := fmt.Sprintf("%s-%d", stem, n)
			if n < len(names) {
				name = names[n]
			}
			role, err := p.snapshot.Role(name)
			free := name != "" && !taken[strings.ToLower(name)] && !p.roleExists(name)
			if free && (n > 0 || p.request.Role != "") || err == nil && setOf(role.MCP, role.Skills) == set {
				r.serving.Role, taken[strings.ToLower(name)] = name, true
				break
			}
		}
	}
}

func (p *Plan) roleExists(name string) bool {
	onDisk := p.snapshot.OnDisk()
	_, err := onDisk.Role(name)
	return !model.Is(err, model.NotFound) || slices.ContainsFunc(onDisk.Roles, func(role model.Role) bool { return strings.EqualFold(role.ID, name) })
}
