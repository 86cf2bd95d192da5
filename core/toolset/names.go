package toolset

import (
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Naming is a way to name the tools of several connectors apart.
type Naming struct {
	before, between string
	limit           int  // of the whole name; 0 leaves names as they are
	hidden          bool // the prefix counts toward the limit, and is left to the client to add
}

// The namings.
var (
	// ForModel gives mcp__<id>__<tool> in 64 characters.
	ForModel = Naming{before: "mcp__", between: "__", limit: 64}
	// ForGateway gives <id>__<tool> in 49, since agent clients add mcp__patchbay__.
	ForGateway = Naming{between: "__", limit: 49}
	// ForConnector gives ForModel's name without its mcp__<id>__.
	ForConnector = Naming{before: "mcp__", between: "__", limit: 64, hidden: true}
	// ForOperation gives <id>.<tool>.
	ForOperation = Naming{between: "."}
)

const suffixLength = len("_039cb0")

func (n Naming) fullPrefix(id string) string { return n.before + id + n.between }

// Prefix is how every name of a connector begins.
func (n Naming) Prefix(id string) string {
	prefix := n.fullPrefix(id)
	switch {
	case n.hidden:
		return ""
	case n.limit > 0:
		return prefix[:min(len(prefix), n.limit-suffixLength)]
	}
	return prefix
}

// Names gives each of a connector's tools a name of its own, whatever their order. Where two would share one,
// the tool whose name had to change gets a suffix. others are the ids of the connectors that stand beside it.
func (n Naming) Names(id string, tools, others []string) []string {
	prefix := n.fullPrefix(id)
	names, wanted := make([]string, len(tools)), make(map[string]int, len(tools))
	for i, tool := range tools {
		if names[i] = prefix + tool; n.limit > 0 {
			names[i] = prefix + safe(tool)
			wanted[names[i]]++
		}
	}
	if n.limit == 0 {
		return names
	}
	// The ids "a" and "a_" would both claim a___x.
	hasTwin := slices.Contains(others, id+"_")
	var altered []int
	for i, name := range names {
		shared := wanted[name] > 1 && name[len(prefix):] != tools[i]
		if shared || len(name) > n.limit || hasTwin && strings.HasPrefix(name, prefix+"_") {
			altered = append(altered, i)
		}
	}
	slices.SortFunc(altered, func(a, b int) int { return strings.Compare(tools[a], tools[b]) })
	for _, i := range altered {
		stem := names[i][:min(len(names[i]), n.limit-suffixLength)]
		name := stem + suffix(id, tools[i])
		for salt := 1; wanted[name] > 0; salt++ {
			name = stem + suffix(id, tools[i]+"\x00"+strconv.Itoa(salt))
		}
		names[i], wanted[name] = name, 1
	}
	if n.hidden {
		for i, name := range names {
			own, whole := strings.CutPrefix(name, prefix)
			if names[i] = own; !whole {
				names[i] = name[n.limit-suffixLength:] // behind a very long id, only the suffix is left
			}
		}
	}
	return names
}

// safe replaces what a model's API refuses in a name, counting as JavaScript does.
func safe(name string) string {
	unsafe := func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if !strings.ContainsFunc(name, unsafe) {
		return name
	}
	var out strings.Builder
	for _, r := range name {
		if unsafe(r) {
			out.WriteString(strings.Repeat("_", max(utf16.RuneLen(r), 1)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func suffix(id, tool string) string {
	sum := sha1.Sum([]byte(id + "\x00" + tool))
	return "_" + hex.EncodeToString(sum[:3])
}
