package clients

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/proc"
)

// GatewayName is the name of the entry that patchbay writes.
const GatewayName = "patchbay"

// Gateway is an entry that starts patchbay.
type Gateway struct {
	Name string
	Raw  json.RawMessage
	Off  bool
	// Trusted is set where the entry lets every tool run without asking, and Picks where it lists the only tools to show.
	Trusted, Picks bool
	// Stated is the entry's own env.
	Stated map[string]string
	// Launch is how the client starts it, in the environment that we have now.
	Launch proc.Spec
}

// Flag returns the value of one of the entry's flags, such as "--role".
func (g Gateway) Flag(name string) string {
	for i, arg := range g.Launch.Args {
		if value, joined := strings.CutPrefix(arg, name+"="); joined {
			return value
		} else if arg == name && i+1 < len(g.Launch.Args) {
			return g.Launch.Args[i+1]
		}
	}
	return ""
}

// Serves reports whether the entry runs `patchbay serve`.
func (g Gateway) Serves() bool { return slices.Contains(g.Launch.Args, "serve") }

// Gateway reads an entry as one that starts patchbay, if it is one.
func (c *Client) Gateway(name string, raw json.RawMessage) (Gateway, bool) {
	r := entryReader{entry: gjson.ParseBytes(raw)}
	line := r.commandLine()
	if len(line) == 0 {
		return Gateway{}, false
	}
	program := strings.TrimSuffix(path.Base(strings.ReplaceAll(line[0], `\`, "/")), ".exe")
	if program != model.SelfCommand && (name != GatewayName || !slices.Contains(line, "serve")) {
		return Gateway{}, false
	}
	machine := ThisMachine()
	expand := func(text string) string {
		return c.references.replace(text, machine.OS, func(string) {}, func(ref reference) string {
			if ref.place == "userHome" {
				return machine.Home
			}
			return cmp.Or(machine.Getenv(ref.name), ref.fallback)
		})
	}
	forwarded := r.list("", r.entry.Get("env_vars"))
	env := proc.UserEnv(func(name string) bool { return !c.Passes(name) && !slices.Contains(forwarded, name) })
	stated := map[string]string{}
	for name, value := range r.first("env", "environment", "command.env").Map() {
		stated[name] = expand(value.String())
		env.Set(name, stated[name])
	}
	for i, word := range line {
		line[i] = expand(word)
	}
	return Gateway{
		Name: name, Raw: raw, Off: isOff(r.entry), Trusted: isTrusted(r.entry), Picks: r.listedTools().Exists(),
		Stated: stated, Launch: proc.Spec{Command: line[0], Args: line[1:], Env: env},
	}, true
}

func isTrusted(entry gjson.Result) bool {
	return entry.Get("trust").Bool() || entry.Get("default_tools_approval_mode").Str == "approve"
}

func isOff(entry gjson.Result) bool {
	return entry.Get("enabled").Type == gjson.False || entry.Get("disabled").Bool()
}
