package model

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Transport says how a connector's server is reached.
type Transport string

// The transports of a catalog entry. HTTP covers Streamable HTTP and legacy SSE.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
)

const (
	// DefaultTimeoutMS applies where an entry has no timeout_ms.
	DefaultTimeoutMS = 30000
	// DefaultRole is the role of a command that names none.
	DefaultRole = "assistant"
	// NoTools is the only item of a tools list that allows nothing, since an empty one allows all.
	NoTools = "(none)"
	// StatePlaceholder at the start of an env value means patchbay's state folder.
	StatePlaceholder = "{state}"
	// SelfCommand as an entry's command means this binary, wherever it is installed.
	SelfCommand = "patchbay"
)

// Connector is an MCP server in the catalog.
type Connector struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Tags        []string `json:"tags,omitempty"`
	Server      Server   `json:"server"`
	// Source is "name@version" in the official registry, for an entry that came from there.
	Source string `json:"source,omitempty"`
}

// Server is the server block of a catalog entry, with its ${NAME} placeholders in place.
type Server struct {
	Transport     Transport         `json:"transport"`
	Command       string            `json:"command,omitempty"`
	Args          []string          `json:"args"`
	URL           string            `json:"url,omitempty"`
	Env           map[string]string `json:"env"`
	EnvKeys       []string          `json:"env_keys"`
	Headers       map[string]string `json:"headers"`
	BearerCommand []string          `json:"bearer_command,omitempty"`
	Tools         Allowlist         `json:"tools,omitempty"`
	TimeoutMS     int               `json:"timeout_ms"`
	KeysInArgs    bool              `json:"keys_in_args,omitempty"`
}

// Timeout bounds the start, a listing and each call, separately.
func (s Server) Timeout() time.Duration {
	if s.TimeoutMS <= 0 {
		return DefaultTimeoutMS * time.Millisecond
	}
	return time.Duration(s.TimeoutMS) * time.Millisecond
}

// Target is the URL, or the command and its arguments.
func (s Server) Target() string {
	if s.Transport == HTTP {
		return s.URL
	}
	return strings.Join(append([]string{s.Command}, s.Args...), " ")
}

// Keys names every key that the server needs, once each: env_keys, then the placeholders that expand.
func (s Server) Keys() []string {
	names := slices.Clone(s.EnvKeys)
	for _, values := range []map[string]string{s.Headers, s.Env} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			names = append(names, Placeholders(values[name])...)
		}
	}
	names = append(names, Placeholders(s.URL)...)
	if s.KeysInArgs {
		for _, arg := range s.Args {
			names = append(names, Placeholders(arg)...)
		}
	}
	seen := make(map[string]bool, len(names))
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// Allowlist is a connector's tools list. Empty means every tool, future ones too.
type Allowlist []string

// Only allows exactly these tools, and nothing when there are none.
func Only(tools []string) Allowlist {
	if len(tools) == 0 {
		return Allowlist{NoTools}
	}
	return tools
}

// All reports whether every tool is allowed.
func (a Allowlist) All() bool { return len(a) == 0 }

// None reports whether no tool is allowed.
func (a Allowlist) None() bool { return len(a) == 1 && a[0] == NoTools }

// Absent returns the names on the list that none of the tools has.
func (a Allowlist) Absent(tools []Tool) (absent []string) {
	if a.All() {
		return nil
	}
	has := map[string]bool{NoTools: true}
	for _, tool := range tools {
		has[tool.Name] = true
	}
	for _, name := range a {
		if !has[name] {
			absent = append(absent, name)
		}
	}
	return absent
}

// Matcher returns a test whose cost does not grow with the list.
func (a Allowlist) Matcher() func(tool string) bool {
	names := make(map[string]bool, len(a))
	for _, name := range a {
		names[name] = name != NoTools
	}
	return func(tool string) bool { return a.All() || names[tool] }
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[A-Za-z0-9_]+\}`) })

// Placeholders lists the names that text refers to as ${NAME}.
func Placeholders(text string) []string {
	var names []string
	Expand(text, func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

// Expand replaces each ${NAME} in text. A value is never expanded again.
func Expand(text string, value func(name string) string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return placeholder().ReplaceAllStringFunc(text, func(match string) string { return value(match[2 : len(match)-1]) })
}
