package clients

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/store/splice"
)

// Projects lists the project folders that the clients know of.
func (s *Scanner) Projects() []string {
	var folders []string
	for _, c := range All() {
		for _, files := range s.Machine.installations(c) {
			if c.projectList == "" {
				continue
			}
			if user := s.read(files[0], c.syntax); user.err == nil {
				folders = append(folders, user.doc.Keys(c.projectList)...)
			}
		}
	}
	return folders
}

// Above lists the folders above these projects that have a config which reaches down to them.
func Above(projects []string) (folders []string) {
	var files []string
	for _, c := range All() {
		if c.climbs {
			files = append(files, c.project...)
		}
	}
	seen := map[string]bool{}
	for _, project := range projects {
		for folder := filepath.Dir(project); !seen[folder]; folder = filepath.Dir(folder) {
			seen[folder] = true
			if slices.ContainsFunc(files, func(file string) bool { return exists(filepath.Join(folder, file)) }) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// Below lists the other projects that get a place's servers.
func (s *Setup) Below(place *Place) (scopes []*Scope) {
	if !s.Client.climbs || place.Project == "" || len(place.Key) > len(s.Client.key) {
		return nil
	}
	for _, scope := range s.Scopes {
		if strings.HasPrefix(s.machine.fold(scope.Project), s.machine.fold(place.Project)+string(filepath.Separator)) && exists(scope.Project) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// Opened lists the folders that VS Code, Cursor or Gemini CLI have opened, whether or not the user trusts them.
func (s *Scanner) Opened() (folders []string) {
	for _, editor := range []string{"Code", "Cursor"} {
		for _, file := range s.Machine.find("$APP/" + editor + "/User/workspaceStorage/*/workspace.json") {
			if address, err := url.Parse(gjson.GetBytes(s.read(file, splice.JSON).data, "folder").Str); err == nil && address.Scheme == "file" {
				if s.Machine.OS == "windows" {
					address.Path = strings.TrimPrefix(address.Path, "/")
				}
				folders = append(folders, filepath.Clean(address.Path))
			}
		}
	}
	for _, file := range s.Machine.find(geminiFolder("trustedFolders.json")) {
		if trusted := s.read(file, splice.JSON); trusted.err == nil {
			folders = append(folders, trusted.doc.Keys()...)
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !exists(folder) })
}

func (s *Scanner) projectScopes(c *Client, userFiles, projects []string) []*Scope {
	var scopes []*Scope
	// A client that lists a folder under two spellings keeps two projects there.
	type project struct{ folder, listedAs string }
	seen := map[project]bool{}
	for _, folder := range projects {
		folder = filepath.Clean(folder)
		p := project{s.Machine.fold(folder), s.listedAs(c, userFiles[0], folder)}
		if seen[p] || !filepath.IsAbs(folder) {
			continue
		}
		seen[p] = true
		key := splice.Path{c.projectList, cmp.Or(p.listedAs, folder)}
		scope := &Scope{Project: folder}
		for _, relative := range c.project {
			// In the home folder a project's file can be the user's own.
			if file := filepath.Join(folder, relative); !SameFile(file, userFiles[0]) {
				scope.Places = append(scope.Places, s.place(c, file, c.key, folder))
			}
		}
		if c.localScope {
			s.addLocalScope(scope, c, userFiles[0], key)
		} else if c.projectList != "" {
			s.markUntrusted(scope, c, userFiles[0], key)
		}
		scopes = append(scopes, scope)
	}
	return scopes
}

// listedAs returns a folder as a client's list of projects spells it, or "".
func (s *Scanner) listedAs(c *Client, userFile, folder string) string {
	user := s.read(userFile, c.syntax)
	if c.projectList == "" || user.err != nil {
		return ""
	}
	for _, spelling := range []string{filepath.ToSlash(folder), folder} {
		if len(user.doc.Keys(c.projectList, spelling)) > 0 {
			return spelling
		}
	}
	if s.Machine.OS == "windows" {
		for _, spelling := range user.doc.Keys(c.projectList) {
			if s.Machine.fold(filepath.Clean(spelling)) == s.Machine.fold(folder) {
				return spelling
			}
		}
	}
	return ""
}

// markUntrusted marks the servers of a project whose config Codex ignores.
func (s *Scanner) markUntrusted(scope *Scope, c *Client, userFile string, key splice.Path) {
	user := s.read(userFile, c.syntax)
	trusted := user.err == nil && string(user.doc.Get(key.With("trust_level")...)) == `"trusted"`
	for _, place := range scope.Places {
		for i := range place.Servers {
			place.Servers[i].Unapproved = !trusted
		}
	}
}

// addLocalScope adds what Claude Code keeps about a project in the user's file.
func (s *Scanner) addLocalScope(scope *Scope, c *Client, userFile string, key splice.Path) {
	user := s.read(userFile, c.syntax)
	if user.err != nil {
		return
	}
	scope.Approves = len(user.doc.Keys(key...)) > 0
	setting := func(name string) (values []string) {
		all := []json.RawMessage{user.doc.Get(key.With(name)...)}
		for _, file := range append(s.Machine.find(claudeFolder("settings.json")), filepath.Join(scope.Project, ".claude", "settings.local.json")) {
			if settings := s.read(file, c.syntax); settings.err == nil {
				all = append(all, settings.doc.Get(name))
			}
		}
		for _, list := range all {
			for _, value := range gjson.ParseBytes(list).Array() {
				values = append(values, value.String())
			}
		}
		return values
	}
	scope.Off = setting("disabledMcpServers")
	for _, shared := range scope.Places {
		for i, server := range shared.Servers {
			shared.Servers[i].Off = server.Off || slices.Contains(setting("disabledMcpjsonServers"), server.Name)
			shared.Servers[i].Unapproved = !slices.Contains(setting("enabledMcpjsonServers"), server.Name) &&
				!slices.Contains(setting("enableAllProjectMcpServers"), "true")
		}
	}
	scope.Places = append(scope.Places, s.place(c, userFile, key.With(c.key...), scope.Project))
	for _, place := range scope.Places {
		for i, server := range place.Servers {
			place.Servers[i].Off = server.Off || slices.Contains(scope.Off, server.Name)
		}
	}
}
