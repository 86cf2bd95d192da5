package agents

import (
	"cmp"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/store/clients"
)

// IsSnippet reports whether pasted text is part of a config, rather than a command line or a URL.
func IsSnippet(text string) bool {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		_, rest, _ := strings.Cut(quoted, `"`)
		return strings.HasPrefix(strings.TrimSpace(rest), ":")
	}
	return slices.ContainsFunc([]string{"{", "[", "```", "//", "/*", "#"}, func(start string) bool { return strings.HasPrefix(text, start) })
}

// ReadSnippet reads the servers in part of any client's config as connectors, with
// their literal secrets still in place. For each that cannot be one, left says why.
// guessName names a server that the snippet does not.
func ReadSnippet(text string, guessName func(model.Server) string) (connectors []model.Connector, left []string, err error) {
	servers, err := clients.ReadSnippet(text)
	for _, server := range servers {
		if id := connectorID(cmp.Or(server.Name, guessName(server.Server))); server.Left == "" {
			connectors = append(connectors, model.Connector{ID: id, Server: server.Server})
		} else {
			left = append(left, id+": "+server.Left)
		}
	}
	return connectors, left, err
}

// connectorID makes a valid id of any name.
func connectorID(name string) string {
	const longest = 60
	id := strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	}), "-")
	for strings.Contains(id, "__") {
		id = strings.ReplaceAll(id, "__", "_")
	}
	id = strings.Trim(id[:min(len(id), longest)], "_-")
	if model.CheckConnectorID(id) != nil {
		return strings.TrimPrefix(id+"-server", "-")
	}
	return id
}
