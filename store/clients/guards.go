package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/home"
	"patchbay/store/splice"
)

// guard says where a client keeps rules that name servers. Behind the gateway a server has
// another name, so such a rule would stop applying.
type guard struct {
	user, project string // the files; with neither, the client's configs
	rules         string // a gjson path to lists of rules, or to objects with rules as keys
	prefix        string // what a rule about a server has before the server's name
	only          string // a gjson path to the list of the only servers that may run
	off           bool   // the rules turn servers off
}

type rule struct {
	project string
	file    string
	names   func(server string) bool
	text    string
}

// Rule describes a deny or ask rule of the client that names a server, or is "". A user's server is subject to every project's rules.
func (s *Setup) Rule(project, server string) string {
	for _, r := range s.rules {
		if (project == "" || r.project == "" || r.project == project) && r.names(server) {
			return fmt.Sprintf("%s in %s", r.text, home.Short(r.file))
		}
	}
	return ""
}

// ReadRules reads the rules that Rule looks at, and marks the servers that they turn off.
func (s *Scanner) ReadRules(setup *Setup) {
	for _, scope := range setup.Scopes {
		for _, g := range setup.Client.guards {
			for _, file := range s.guardFiles(g, scope) {
				rules := g.read(s.read(file, syntaxOf(file, setup.Client)))
				for _, r := range rules {
					r.project, r.file = scope.Project, file
					setup.add(r, g.off)
				}
			}
		}
	}
}

func (s *Setup) add(r rule, turnsOff bool) {
	if !turnsOff {
		s.rules = append(s.rules, r)
		return
	}
	for _, place := range s.Places() {
		for i, server := range place.Servers {
			place.Servers[i].Off = server.Off || r.names(server.Name)
		}
	}
}

func syntaxOf(file string, c *Client) splice.Syntax {
	if filepath.Ext(file) == ".toml" {
		return splice.TOML
	}
	return c.syntax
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

func (g guard) read(file *config) (rules []rule) {
	if file.err != nil {
		return []rule{{text: "rules that cannot be read", names: func(string) bool { return true }}}
	}
	if file.info == nil {
		return nil
	}
	settings := file.doc.Get()
	for _, text := range restrictions(gjson.GetBytes(settings, g.rules)) {
		if strings.Contains(text, g.prefix) {
			rules = append(rules, rule{text: "the rule " + text, names: func(server string) bool { return g.names(text, server) }})
		}
	}
	if list := gjson.GetBytes(settings, g.only); g.only != "" && list.IsArray() {
		allowed := restrictions(list)
		rules = append(rules, rule{text: "the list of allowed servers", names: func(server string) bool {
			return !slices.Contains(allowed, server) || !slices.Contains(allowed, GatewayName)
		}})
	}
	return rules
}

// restrictions collects the strings of lists, and the keys whose settings deny or ask.
func restrictions(value gjson.Result) (texts []string) {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	for key, item := range value.ForEach {
		if value.IsArray() {
			texts = append(texts, restrictions(item)...)
		} else if slices.ContainsFunc([]string{"false", "deny", "ask", "confirm"}, func(word string) bool { return strings.Contains(item.Raw, word) }) {
			texts = append(texts, key.Str)
		}
	}
	return texts
}

// names reports whether a rule is about a server or its tools. Clients spell a name in
// rules in their own ways, so letter case and the kind of separator do not count.
func (g guard) names(rule, server string) bool {
	if g.off {
		return strings.EqualFold(rule, server)
	}
	name := strings.ToLower(words(server)) + "_"
	for choice := range strings.SplitSeq(rule, "|") {
		if _, rest, found := strings.Cut(choice, g.prefix); found {
			choice = rest
		}
		stem, _, open := strings.Cut(choice, "*")
		// The x stands for what the * matches, and keeps a separator before it.
		pattern := strings.TrimSuffix(strings.ToLower(words(stem+"x")), "x")
		if strings.HasPrefix(pattern+"_", name) || open && pattern != "" && strings.HasPrefix(name, pattern) {
			return true
		}
	}
	return false
}
