package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"
	"github.com/tidwall/gjson"

	"patchbay/base/model"
)

// Server is one entry of a client's config, in the catalog's terms. Its secrets are still in place.
type Server struct {
	Name   string
	Raw    json.RawMessage
	Server model.Server
	// OwnTimeout is set where the entry states its time-out, rather than having the client's usual one.
	OwnTimeout bool
	// LiteralInArgs is a name that an argument holds as ${NAME}, and that must stay as it is.
	LiteralInArgs string
	// Unused holds, by name, the entry's values that Server has no place for. Some may be secrets.
	Unused map[string]string

	Off        bool
	Unapproved bool   // a project's server that the user has not accepted
	Asks       bool   // the entry makes the client ask before a call
	Trusted    bool   // the entry lets every tool run without asking
	Left       string // why it cannot be carried over
	Notes      []string
}

// clientOnlyFields matter to a server and have no place in a connector.
const clientOnlyFields = "envFile headersHelper sandboxEnabled authProviderType targetAudience scopes oauth_resource " +
	"sslVerify clientCert clientKey remote codex http_headers_helper"

// harmlessFields are read here, or concern only the client's own screens and prompts.
const harmlessFields = "type transport command args env environment env_vars cwd url serverUrl httpUrl headers http_headers " +
	"env_http_headers bearer_token_env_var oauth auth enabled disabled required timeout startup_timeout_sec startup_timeout_ms " +
	"tool_timeout_sec connectionTimeoutMs requestTimeoutMs enabled_tools disabled_tools includeTools excludeTools disabledTools " +
	"toolFilter tools default_tools_approval_mode trust autoApprove alwaysAllow name description source gallery version"

// entryReader reads the fields of all clients alike, since entries get copied from one to another.
type entryReader struct {
	Server
	machine    Machine
	client     *Client
	project    string
	pasted     bool // a snippet, which belongs to no config
	entry, env gjson.Result
}

func (r *entryReader) leave(format string, args ...any) {
	r.Left = cmp.Or(r.Left, fmt.Sprintf(format, args...))
}

func (r *entryReader) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// first returns the first of these fields that the entry has.
func (r *entryReader) first(paths ...string) gjson.Result {
	for _, path := range paths {
		if value := r.entry.Get(path); value.Exists() && value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

func (r entryReader) read(name string, raw json.RawMessage) Server {
	r.Name, r.Raw, r.entry = name, raw, gjson.ParseBytes(raw)
	r.Unused = map[string]string{}
	r.env = r.first("env", "environment", "command.env")
	r.Off, r.Trusted = isOff(r.entry), isTrusted(r.entry)
	kind := strings.ToLower(r.first("type", "transport").Str)
	address := r.first("httpUrl", "url", "serverUrl")
	switch {
	case !r.entry.IsObject():
		r.leave("it is not an object")
		return r.Server
	case r.entry.Get("command").Exists() && (!address.Exists() || kind == "stdio"):
		r.readStdio()
		r.setAside("", r.first("headers", "http_headers"))
	case address.Exists():
		r.readHTTP(address, kind)
		r.setAside("", r.env)
	case r.entry.Get("settings").Exists():
		r.leave("it belongs to an extension")
	default:
		r.leave("it has neither a command nor a URL")
	}
	r.readTools()
	r.readTimeout()
	r.checkOtherFields()
	r.setAside("", r.entry.Get("{auth,oauth}"))
	return r.Server
}

// commandLine returns the program and its arguments, in any of the forms that clients use.
func (r *entryReader) commandLine() []string {
	command, args := r.first("command.path", "command"), r.list("args", r.first("args", "command.args"))
	if command.IsArray() {
		return append(r.list("command", command), args...)
	}
	// Some clients hand a whole line to the shell.
	if len(args) == 0 && strings.Contains(command.Str, " ") && !filepath.IsAbs(command.Str) && !strings.ContainsAny(command.Str, `\$;&|<>`) {
		if line, err := shellwords.Parse(command.Str); err == nil {
			return line
		}
	}
	return append([]string{strings.TrimSpace(command.Str)}, args...)
}

func (r *entryReader) readStdio() {
	server := &r.Server.Server
	server.Transport = model.Stdio
	line := r.commandLine()
	if len(line) == 0 || line[0] == "" {
		r.leave("its command is empty")
		return
	}
	server.Command = r.translate(line[0], inCommand)
	for _, arg := range line[1:] {
		server.Args = append(server.Args, r.translate(arg, inArgs))
	}
	server.Env = r.values("env", r.env)
	inherited := r.list("env_vars", r.entry.Get("env_vars"))
	for i, arg := range line[1:] {
		// docker run -e NAME takes the value from the client's environment.
		if (line[i] == "-e" || line[i] == "--env") && r.client.Passes(arg) && r.machine.Getenv(arg) != "" {
			inherited = append(inherited, arg)
		}
	}
	for name, value := range server.Env {
		if value == "${"+name+"}" {
			inherited = append(inherited, name)
			delete(server.Env, name)
		}
	}
	slices.Sort(inherited)
	server.EnvKeys = slices.DeleteFunc(slices.Compact(inherited), func(name string) bool { return server.Env[name] != "" })
	if folder := r.translate(r.entry.Get("cwd").Str, inCommand); folder != "" && folder != "." && r.machine.fold(filepath.Clean(folder)) != r.machine.fold(r.project) {
		r.leave("it must start in %s, and a connector starts where its agent does", folder)
	}
}

func (r *entryReader) readHTTP(address gjson.Result, kind string) {
	server := &r.Server.Server
	server.Transport, server.URL = model.HTTP, r.translate(strings.TrimSpace(address.Str), inURL)
	server.Headers = r.values("headers", r.first("headers", "http_headers"))
	for header, variable := range r.entry.Get("env_http_headers").Map() {
		server.Headers[header] = "${" + variable.Str + "}"
	}
	if variable := r.entry.Get("bearer_token_env_var").Str; variable != "" {
		server.Headers["Authorization"] = "Bearer ${" + variable + "}"
	}
	if kind == "ws" || strings.HasPrefix(server.URL, "ws") {
		r.leave("patchbay does not speak WebSocket")
	}
	for _, settings := range []gjson.Result{r.entry.Get("oauth"), r.entry.Get("auth")} {
		for name := range settings.Map() {
			if name != "enabled" {
				r.leave("it has OAuth settings of its own")
			}
		}
	}
}

func (r *entryReader) list(field string, value gjson.Result) []string {
	var items []string
	for _, item := range value.Array() {
		if !value.IsArray() || item.Type == gjson.JSON || item.Type == gjson.Null {
			r.leave("%s must be a list of strings", field)
		}
		items = append(items, item.String())
	}
	return items
}

func (r *entryReader) values(field string, object gjson.Result) map[string]string {
	values := map[string]string{}
	if object.Exists() && !object.IsObject() {
		r.leave("%s must be an object", field)
		return values
	}
	for name, value := range object.ForEach {
		if value.Type == gjson.JSON {
			r.leave("%s in %s must be a string", name.Str, field)
		} else if value.Type != gjson.Null {
			values[name.Str] = r.translate(value.String(), inValues)
		}
	}
	return values
}

func (r *entryReader) listedTools() gjson.Result {
	return r.first("enabled_tools", "includeTools", "toolFilter.include")
}

func (r *entryReader) readTools() {
	listed := r.listedTools()
	allowed := r.list("its list of tools", listed)
	excluded := r.list("its list of tools", r.first("disabled_tools", "excludeTools", "disabledTools", "toolFilter.exclude"))
	switch {
	case strings.ContainsAny(strings.Join(slices.Concat(allowed, excluded), ""), "*?("):
		r.leave("it picks tools by pattern, and a connector lists them by name")
	case listed.Exists():
		r.Server.Server.Tools = model.Only(slices.DeleteFunc(allowed, func(tool string) bool { return slices.Contains(excluded, tool) }))
	case len(excluded) > 0:
		r.leave("it denies some tools, and a connector lists those that it allows")
	}
	for _, mode := range r.entry.Get("[default_tools_approval_mode,tools.@values.#.approval_mode]|@flatten").Array() {
		r.Asks = r.Asks || mode.Str != "approve" && mode.Str != "auto"
	}
}

// readTimeout takes the longer of the start's and a call's, since a connector has one for both.
func (r *entryReader) readTimeout() {
	limits := r.client.timeouts
	stated := func(field string, unit time.Duration) time.Duration {
		return time.Duration(min(max(r.entry.Get(field).Float()*float64(unit), 0), float64(24*time.Hour)))
	}
	call, start := stated(limits.call, limits.unit), max(stated(limits.start, limits.unit), stated("startup_timeout_ms", time.Millisecond))
	r.OwnTimeout = call > 0 || start > 0
	if !r.pasted {
		call = cmp.Or(call, limits.usual)
	}
	r.Server.Server.TimeoutMS = int(max(call, start).Milliseconds())
}

func (r *entryReader) checkOtherFields() {
	for name, value := range r.entry.ForEach {
		switch {
		case value.Type == gjson.False && name.Str != "sslVerify" || value.Type == gjson.Null:
		case slices.Contains(strings.Fields(clientOnlyFields), name.Str):
			r.leave("a connector has nothing like its %s", name.Str)
		case !slices.Contains(strings.Fields(harmlessFields), name.Str):
			r.setAside(name.Str, value)
			if r.Left == "" && value.Raw != "{}" {
				r.note("its field %s is not carried over", name.Str)
			}
		}
	}
}

// setAside adds the strings in a value to Unused, but for those that refer to a variable.
func (r *entryReader) setAside(name string, value gjson.Result) {
	if value.Type == gjson.JSON {
		for key, item := range value.ForEach {
			r.setAside(cmp.Or(key.Str, name), item)
		}
	} else if text := value.Str; text != "" && !r.client.references.within(text) {
		r.Unused[name] = text
	}
}
