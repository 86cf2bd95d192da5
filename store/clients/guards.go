package clients

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/safefile"
	"patchbay/store/splice"
	"patchbay/store/vscdb"
)

// effect is what a guard's rules do to the servers that they name.
type effect int

const (
	restricts effect = iota // denies, asks or watches
	allows                  // without asking
	turnsOff
	restrictsTool // by the tool's bare name, on any server
)

// guard says where a client keeps rules that name servers. Behind the gateway a server has another
// name, so a rule about it would stop applying, and one about the gateway would start to.
type guard struct {
	user, project string // the files; with neither, the client's configs
	item          string // in an editor's state file, the key of the settings
	rules         string // a gjson path to lists of rules, or to objects with rules as keys
	prefix        string // what a rule about a server has before the server's name
	only          string // a gjson path to the list of the only servers that may run
	effect        effect
}

type rule struct {
	project, file, text string
	effect              effect
	names               func(server string) bool
}

// Obstacle says which of the client's rules keeps a server from moving, or is "". A user's server is subject to every project's rules.
func (s *Setup) Obstacle(project, server string) string {
	for _, r := range s.rules {
		where := r.text + " in " + home.Short(r.file)
		switch {
		case project != "" && r.project != "" && r.project != project:
		case r.effect == restricts && r.names(server):
			return "behind the gateway it would escape " + where
		case r.effect == turnsOff && r.names(server):
			return "it is turned off, as " + where
		case r.effect == turnsOff && r.names(GatewayName):
			return "the gateway is turned off, as " + where
		case r.effect == allows && r.names(GatewayName) && !s.allows(r.project, server):
			return "behind the gateway it would run without asking, by " + where
		}
	}
	return ""
}

// ToolObstacle is Obstacle for the rules that name only a tool, which are of use once a server has listed its tools.
func (s *Setup) ToolObstacle(project string, tools []string) string {
	for _, r := range s.rules {
		if r.effect == restrictsTool && (project == "" || r.project == "" || r.project == project) && slices.ContainsFunc(tools, r.names) {
			return "behind the gateway it would escape " + r.text + " in " + home.Short(r.file)
		}
	}
	return ""
}

// allows reports whether all of a server's tools run without asking in a project, or with "" everywhere.
func (s *Setup) allows(project, server string) bool {
	return slices.ContainsFunc(s.rules, func(r rule) bool {
		return r.effect == allows && (r.project == "" || r.project == project) && r.names(server)
	})
}

// ReadRules reads the rules that Obstacle looks at.
func (s *Scanner) ReadRules(setup *Setup) {
	for _, scope := range setup.Scopes {
		for _, g := range setup.Client.guards {
			for _, file := range s.guardFiles(g, scope) {
				for _, r := range s.readGuard(g, file, setup.Client.syntax) {
					r.project, r.file = scope.Project, file
					setup.rules = append(setup.rules, r)
				}
			}
		}
	}
}

func (s *Scanner) guardFiles(g guard, scope *Scope) (files []string) {
	switch {
	case g.user == "":
		for _, place := range scope.Places {
			files = append(files, place.File)
		}
	case scope.Project == "":
		files = s.Machine.find(g.user)
	case g.project != "":
		files = expand(scope.Project, g.project)
	}
	return files
}

// settings returns the JSON that holds a guard's rules.
func (s *Scanner) settings(g guard, file string, syntax splice.Syntax) ([]byte, error) {
	switch filepath.Ext(file) {
	case ".vscdb":
		return vscdb.Get(file, g.item)
	case ".md":
		return frontmatterWords(file)
	case ".toml":
		syntax = splice.TOML
	}
	config := s.read(file, syntax)
	switch {
	case config.err == nil:
		return config.doc.Get(), nil
	case gjson.ValidBytes(config.data): // a bare list
		return config.data, nil
	}
	return nil, config.err
}

// frontmatterWords lists the words at the head of a subagent's file, where it is given or denied tools.
func frontmatterWords(file string) ([]byte, error) {
	text, err := safefile.Read(file, MaxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	head, _, _ := bytes.Cut(plain.Decode(text), []byte("\n---"))
	return model.JSON(strings.FieldsFunc(string(head), func(r rune) bool { return strings.ContainsRune(" \t\r\n,[]\"'", r) })), err
}

func (s *Scanner) readGuard(g guard, file string, syntax splice.Syntax) (rules []rule) {
	settings, err := s.settings(g, file, syntax)
	if err != nil {
		return []rule{{text: "rules that cannot be read", names: func(string) bool { return true }}}
	}
	for _, text := range g.texts(gjson.GetBytes(settings, g.rules)) {
		r := rule{text: "the rule " + text, effect: g.effect, names: func(server string) bool { return g.names(text, server) }}
		if g.effect == turnsOff {
			r.text = text
		}
		if strings.Contains(text, g.prefix) {
			rules = append(rules, r)
		}
	}
	if list := gjson.GetBytes(settings, g.only); g.only != "" && list.IsArray() {
		allowed := g.texts(list)
		rules = append(rules, rule{text: "the list of allowed servers", names: func(server string) bool {
			return !slices.Contains(allowed, server) || !slices.Contains(allowed, GatewayName)
		}})
	}
	return rules
}

// texts collects the strings of lists, and the keys whose settings have the guard's effect.
func (g guard) texts(value gjson.Result) (texts []string) {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	signs := []string{"false", "deny", "ask", "confirm"}
	if g.effect == allows {
		signs = []string{"true", "allow"}
	}
	for key, item := range value.ForEach {
		if value.IsArray() {
			texts = append(texts, g.texts(item)...)
		} else if slices.ContainsFunc(signs, func(word string) bool { return strings.Contains(item.Raw, word) }) {
			texts = append(texts, key.Str)
		}
	}
	return texts
}

// names reports whether a rule is about a server: one that allows, about all of its tools, and any other about some.
// Clients spell a name in rules in their own ways, so letter case and the kind of separator do not count.
func (g guard) names(rule, server string) bool {
	switch g.effect {
	case turnsOff:
		return isIDOf(strings.ToLower(rule), strings.ToLower(server))
	case restrictsTool:
		return rule == server
	}
	name := strings.ToLower(underscored(server)) + "_"
	for choice := range strings.SplitSeq(rule, "|") {
		if _, rest, found := strings.Cut(choice, g.prefix); found {
			choice = rest
		}
		stem, _, open := strings.Cut(choice, "*")
		// The x stands for what the * matches, and keeps a separator before it.
		pattern := strings.TrimSuffix(strings.ToLower(underscored(stem+"x")), "x")
		whole := pattern+"_" == name || open && pattern != "" && strings.HasPrefix(name, pattern)
		if whole || g.effect == restricts && strings.HasPrefix(pattern, name) {
			return true
		}
	}
	return false
}

// isIDOf knows a bare name, Cursor's user-NAME and project-0-FOLDER-NAME, and VS Code's mcp.config.PLACE.NAME.
func isIDOf(id, server string) bool {
	parts := strings.SplitN(id, ".", 4)
	return id == server || id == "user-"+server || strings.HasPrefix(id, "project-") && strings.HasSuffix(id, "-"+server) ||
		strings.HasPrefix(id, "mcp.config.") && parts[len(parts)-1] == server
}
