package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/store/splice"
)

// Place is one list of servers in one file, which need not exist.
type Place struct {
	Client  *Client
	File    string
	Key     splice.Path
	Project string // empty for the user

	Servers  []Server
	Gateways []Gateway
	Err      error // why the list cannot be read
}

// Gateway returns the entry that `clients connect` writes, if the place has it.
func (p *Place) Gateway() (Gateway, bool) {
	i := slices.IndexFunc(p.Gateways, func(g Gateway) bool { return g.Name == GatewayName && g.Serves() })
	if i < 0 {
		return Gateway{}, false
	}
	return p.Gateways[i], true
}

// NeedsApproval reports whether the client asks before it uses a new entry here.
func (p *Place) NeedsApproval() bool {
	return p.Client.localScope && p.Project != "" && len(p.Key) == 1
}

// Scope is the user's own lists of a client, or those of one project, from the weakest to the strongest.
type Scope struct {
	Project string
	Places  []*Place
	Off     []string // servers that are turned off here, wherever they are defined
	// Approves is set where the client keeps the project's own choice of the servers that it is offered.
	Approves bool
}

// Differs reports whether the scope has entries of its own, or turns any off.
func (s *Scope) Differs() bool {
	return len(s.Off) > 0 || slices.ContainsFunc(s.Places, func(p *Place) bool { return len(p.Servers)+len(p.Gateways) > 0 })
}

// Target returns the place for the scope's gateway entry: where the one in force is, or else the scope's main file.
func (s *Scope) Target() *Place {
	var files []string
	for _, place := range slices.Backward(s.Places) {
		if _, ok := place.Gateway(); ok {
			return place
		}
		if len(place.Key) == len(place.Client.key) {
			files = slices.Insert(files, 0, place.File)
		}
	}
	return s.Places[slices.Index(files, preferred(files))]
}

// Setup is one installation of a client.
type Setup struct {
	Client  *Client
	Scopes  []*Scope // the user's first
	rules   []rule
	machine Machine
}

// Places lists the places of all scopes.
func (s *Setup) Places() []*Place {
	var all []*Place
	for _, scope := range s.Scopes {
		all = append(all, scope.Places...)
	}
	return all
}

// Merges reports whether entries of one name in several places make one server, rather than the strongest winning.
func (c *Client) Merges() bool { return c.merges }

// Scanner reads configs, each file once.
type Scanner struct {
	Machine Machine
	files   map[string]*config
}

func (s *Scanner) read(path string, syntax splice.Syntax) *config {
	if s.files == nil {
		s.files = map[string]*config{}
	}
	if s.files[path] == nil {
		s.files[path] = readConfig(path, syntax)
	}
	return s.files[path]
}

// Scan reads a client's installations, the one in use first, and its lists in these projects.
func (s *Scanner) Scan(c *Client, projects []string) []*Setup {
	var setups []*Setup
	for i, files := range s.Machine.installations(c) {
		if i > 0 && !slices.ContainsFunc(files, exists) {
			continue
		}
		user := &Scope{}
		for _, file := range files {
			user.Places = append(user.Places, s.place(c, file, c.key, ""))
		}
		setup := &Setup{Client: c, Scopes: []*Scope{user}, machine: s.Machine}
		if i == 0 && len(c.project) > 0 {
			setup.Scopes = append(setup.Scopes, s.projectScopes(c, files, projects)...)
		}
		setups = append(setups, setup)
	}
	return setups
}

func (s *Scanner) place(c *Client, file string, key splice.Path, project string) *Place {
	place := &Place{Client: c, File: file, Key: key, Project: project}
	config := s.read(file, c.syntax)
	if place.Err = config.err; place.Err != nil {
		return place
	}
	for _, name := range config.doc.Keys(key...) {
		raw := config.doc.Get(key.With(name)...)
		if gateway, ok := c.Gateway(name, raw); ok {
			place.Gateways = append(place.Gateways, gateway)
		} else {
			place.Servers = append(place.Servers, entryReader{machine: s.Machine, client: c, project: project}.read(name, raw))
		}
	}
	if list := config.doc.Get(key...); len(list) > 0 && list[0] != '{' {
		place.Err = model.Errorf(model.BadRequest, "%s: %s must be an object", file, key).WithFix("correct it")
	}
	return place
}

// Owner finds the client and project that a config belongs to by its path. It is nil for a file that lies elsewhere.
func (s *Scanner) Owner(file string) (owner *Client, project string) {
	for _, c := range All() {
		for _, files := range s.Machine.installations(c) {
			if slices.ContainsFunc(files, func(known string) bool { return SameFile(known, file) }) {
				return c, ""
			}
		}
	}
	for _, c := range All() {
		for _, relative := range c.project {
			if folder, ok := strings.CutSuffix(file, filepath.FromSlash("/"+relative)); ok {
				return c, folder
			}
		}
	}
	return nil, ""
}

// ScanFile reads a config that lies where no client looks. With a nil client it goes by the contents.
func (s *Scanner) ScanFile(c *Client, file string) (*Setup, error) {
	if c == nil {
		syntax := splice.JSON5
		if strings.EqualFold(filepath.Ext(file), ".toml") {
			syntax = splice.TOML
		}
		config := s.read(file, syntax)
		if config.err != nil {
			return nil, config.err
		}
		c = recognize(config.doc, syntax)
	}
	return &Setup{Client: c, Scopes: []*Scope{{Places: []*Place{s.place(c, file, c.key, "")}}}}, nil
}

// recognize picks the client whose key a config has. Many share mcpServers, so that one tells nothing.
func recognize(doc *splice.Doc, syntax splice.Syntax) *Client {
	found := unknown()
	// Backward, since OpenClaw's key lies within OpenCode's.
	for _, c := range slices.Backward(All()) {
		if len(doc.Keys(found.key...)) == 0 && len(doc.Keys(c.key...)) > 0 {
			found = c
		}
	}
	found.syntax = syntax
	return found
}
