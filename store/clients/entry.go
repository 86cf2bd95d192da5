package clients

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/store/splice"
)

// shortestTimeout leaves room for a server's first start, which may be a download.
const shortestTimeout = 2 * time.Minute

// Entry is a server that a client is to start or call. It never holds a secret.
type Entry struct {
	Command string
	Args    []string
	Env     map[string]string
	Forward []string // variables to pass on by name
	Needs   []string // the same, but only where the client would drop them
	Keys    []string // the same, for secrets
	Timeout time.Duration

	URL       string // in place of Command
	BearerVar string // the variable that holds its bearer token
}

// Passes reports whether a server inherits this variable from the client.
func (c *Client) Passes(name string) bool {
	name = strings.ToUpper(name)
	if c.passes != "" {
		return slices.Contains(strings.Fields(c.passes), name)
	}
	return !slices.ContainsFunc(c.hides, func(word string) bool { return strings.Contains(name, word) })
}

// Snippet writes a config that holds just this entry.
func (c *Client) Snippet(name string, entry Entry) (string, error) {
	value, err := c.Render(entry, nil)
	if err != nil {
		return "", err
	}
	return splice.Render(c.syntax, c.key.With(name), value), nil
}

// Render returns an entry in the client's own shape. What the user added to the entry that it replaces stays.
func (c *Client) Render(entry Entry, replaces json.RawMessage) (json.RawMessage, error) {
	texts := slices.Concat([]string{entry.Command, entry.URL}, entry.Args, slices.Collect(maps.Values(entry.Env)))
	for _, text := range texts {
		if c.references.within(text) {
			return nil, model.Errorf(model.BadRequest, "%s would read part of %q as a variable", c.Name, text).WithFix("use a path or name without it")
		}
	}
	var value json.RawMessage
	if entry.URL != "" {
		value = c.renderHTTP(entry)
	} else {
		value = c.renderStdio(entry, replaces)
	}
	if limits := c.timeouts; limits.call != "" && (limits.always || entry.Timeout > limits.usual) {
		units := int64((max(entry.Timeout, shortestTimeout) + limits.unit - 1) / limits.unit)
		value = jsonrpc.Set(value, limits.call, model.JSON(max(units, gjson.GetBytes(replaces, limits.call).Int())))
	}
	for name, kept := range jsonrpc.Members(jsonrpc.Without(replaces, "args", c.envName(), "enabled", "disabled")) {
		if jsonrpc.Get(value, name) == nil {
			value = jsonrpc.Set(value, name, kept)
		}
	}
	return value, nil
}

func (c *Client) envName() string { return cmp.Or(c.envField, "env") }

func (c *Client) renderHTTP(entry Entry) json.RawMessage {
	value := jsonrpc.Extend([]byte(c.httpFields), 0).String("url", entry.URL)
	switch {
	case entry.BearerVar == "":
	case c.bearerField != "":
		value = value.String(c.bearerField, entry.BearerVar)
	case c.references.format != "":
		value = value.Raw("headers", model.JSON(map[string]string{"Authorization": "Bearer " + c.references.to(entry.BearerVar)}))
	}
	return value.Close()
}

func (c *Client) renderStdio(entry Entry, replaces json.RawMessage) json.RawMessage {
	value := jsonrpc.Extend([]byte(c.stdioFields), 0)
	if c.commandIsList {
		value = value.Raw("command", model.JSON(append([]string{entry.Command}, entry.Args...)))
	} else {
		value = value.String("command", entry.Command).Raw("args", model.JSON(append([]string{}, entry.Args...)))
	}
	env := map[string]string{}
	for name, kept := range gjson.GetBytes(replaces, c.envName()).Map() {
		if !slices.Contains(homeVariables, name) {
			env[name] = kept.String()
		}
	}
	if c.needsPath {
		env["PATH"] = cmp.Or(env["PATH"], ThisMachine().Getenv("PATH"))
	}
	maps.Copy(env, entry.Env)
	forward := slices.Concat(entry.Forward, slices.DeleteFunc(slices.Concat(entry.Needs, entry.Keys), c.Passes))
	if c.hides != nil {
		// It also drops a variable of any name whose value looks like a secret.
		forward = append(forward, entry.Keys...)
	}
	for _, kept := range gjson.GetBytes(replaces, c.forwardField).Array() {
		forward = append(forward, kept.Str)
	}
	slices.Sort(forward)
	forward = slices.DeleteFunc(slices.Compact(forward), func(name string) bool { return env[name] != "" })
	if c.references.format != "" {
		for _, name := range forward {
			env[name] = c.references.to(name)
		}
	}
	if len(env) > 0 {
		value = value.Raw(c.envName(), model.JSON(env))
	}
	if c.forwardField != "" && len(forward) > 0 {
		value = value.Raw(c.forwardField, model.JSON(forward))
	}
	return value.Close()
}
