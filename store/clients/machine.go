package clients

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"patchbay/base/home"
)

// Machine is what decides where the clients' files are.
type Machine struct {
	OS     string
	Home   string
	Getenv func(name string) string
}

// ThisMachine is the one that patchbay runs on.
func ThisMachine() Machine {
	user, _ := os.UserHomeDir()
	return Machine{OS: runtime.GOOS, Home: user, Getenv: home.Getenv}
}

// folder returns what the first part of a path in the table stands for, or "".
func (m Machine) folder(name string) string {
	xdg := cmp.Or(m.Getenv("XDG_CONFIG_HOME"), m.under(".config"))
	roaming := cmp.Or(m.Getenv("APPDATA"), m.under("AppData", "Roaming"))
	switch name {
	case "~":
		return m.Home
	case "$XDG":
		return xdg
	case "$CONFIG":
		return cmp.Or(map[string]string{"windows": roaming}[m.OS], xdg)
	case "$APP":
		return cmp.Or(map[string]string{"windows": roaming, "darwin": m.under("Library", "Application Support")}[m.OS], xdg)
	case "$MANAGED":
		return cmp.Or(map[string]string{"windows": `C:\Program Files\ClaudeCode`, "darwin": "/Library/Application Support/ClaudeCode"}[m.OS], "/etc/claude-code")
	}
	return m.Getenv(name[1:])
}

func (m Machine) under(parts ...string) string {
	if m.Home == "" {
		return ""
	}
	return filepath.Join(m.Home, filepath.Join(parts...))
}

// fold makes the spellings of one path equal. Windows ignores case, and VS Code writes c: where other clients write C:.
func (m Machine) fold(path string) string {
	if m.OS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

// find resolves a path of the table: of the choices between bars, the first whose folder is known.
func (m Machine) find(choices string) []string {
	for choice := range strings.SplitSeq(choices, "|") {
		first, rest, _ := strings.Cut(choice, "/")
		if folder := m.folder(first); folder != "" {
			folder, _ = home.Abs(folder)
			return expand(folder, rest)
		}
	}
	return nil
}

// expand joins a folder and a path, which gives the files that exist if it holds a *.
func expand(folder, path string) []string {
	if !strings.Contains(path, "*") {
		return []string{filepath.Join(folder, path)}
	}
	found, _ := fs.Glob(os.DirFS(folder), path)
	for i, match := range found {
		found[i] = filepath.Join(folder, match)
	}
	return found
}

// installations lists the user files of each of a client's installations, the one in use first.
func (m Machine) installations(c *Client) [][]string {
	var all [][]string
	for _, paths := range c.user {
		var files []string
		for _, path := range paths {
			files = append(files, m.find(path)...)
		}
		if len(files) > 0 {
			all = append(all, files)
		}
	}
	slices.SortStableFunc(all, func(a, b []string) int { return m.evidence(b) - m.evidence(a) })
	return all
}

// evidence is 2 where one of the files exists, 1 where their own folder does, else 0.
func (m Machine) evidence(files []string) int {
	switch folder := filepath.Dir(files[0]); {
	case slices.ContainsFunc(files, exists):
		return 2
	case folder != m.Home && exists(folder):
		return 1
	}
	return 0
}

// Installed reports whether a client has a config, a folder or a program here.
func (m Machine) Installed(c *Client) bool {
	if all := m.installations(c); len(all) > 0 && m.evidence(all[0]) > 0 {
		return true
	}
	_, err := exec.LookPath(c.program)
	return err == nil
}

// UserFile returns the config of this machine that a new entry for the user goes to.
func (c *Client) UserFile() string {
	if all := ThisMachine().installations(c); len(all) > 0 {
		return preferred(all[0])
	}
	return ""
}

// preferred picks among files that are read together: the strongest that exists, else the strongest plain one.
func preferred(files []string) string {
	for _, wanted := range []func(string) bool{exists, func(file string) bool { return filepath.Ext(file) != ".jsonc" }} {
		for _, file := range slices.Backward(files) {
			if wanted(file) {
				return file
			}
		}
	}
	return files[0]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// SameFile reports whether two paths name one file.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return a == b
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
