package viewer

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/protocol"
	"patchbay/core/toolset"
	"patchbay/theme"
	"patchbay/ui"
)

// kind is one of the lists.
type kind int

const (
	tools kind = iota
	resources
	prompts
	kinds
)

func (k kind) verb() string { return [...]string{"call", "read", "get"}[k] }

func (it item) invitation() string {
	if it.asksFirst() {
		return "asks, then calls"
	}
	return it.kind.verb() + "s it"
}

func (v *Viewer) plural(k kind) string {
	return [...]string{cmp.Or(v.Noun, "tool"), "resource", "prompt"}[k] + "s"
}

// item is a tool, a resource or a prompt. All three have a name, a title and a description.
type item struct {
	model.Tool
	kind       kind
	address    string // of a resource
	isTemplate bool
}

func toolItems(listed []model.Tool) []item {
	items := make([]item, len(listed))
	for i, tool := range listed {
		items[i] = item{Tool: tool}
	}
	return items
}

func otherItems(k kind, listed ...[]json.RawMessage) []item {
	var items []item
	for _, list := range listed {
		for _, raw := range list {
			template := jsonrpc.String(jsonrpc.Get(raw, "uriTemplate"))
			it := item{Tool: model.ParseTool(raw), kind: k, address: cmp.Or(template, jsonrpc.String(jsonrpc.Get(raw, "uri"))), isTemplate: template != ""}
			it.Name = cmp.Or(it.Name, it.address)
			items = append(items, it)
		}
	}
	return items
}

func (it item) id() string {
	if it.kind == tools {
		return it.Name
	}
	return it.kind.verb() + "\x00" + cmp.Or(it.address, it.Name)
}

func (it item) asksFirst() bool { return it.kind == tools && !it.Read }

// badge is the opener's word for a tool, or else the usual one.
func (v *Viewer) badge(it item) string {
	switch {
	case it.isTemplate:
		return theme.Muted.Render("template")
	case it.kind != tools:
		return ""
	case v.Badge != nil:
		return cmp.Or(v.Badge(it.Tool), theme.Kind(it.Tool))
	}
	return theme.Kind(it.Tool)
}

func (v *Viewer) heading(it item) string {
	return strings.TrimSpace(theme.Strong.Render(plain.Cut(plain.Line(it.Name), 200)) + "  " + v.badge(it))
}

func (v *Viewer) row(it item) ui.Row {
	row := ui.Row{ID: it.id(), Title: it.Name, Badge: v.badge(it), Keywords: it.Description}
	if it.kind == tools && v.server != nil && !v.server.allowed(it.Name) {
		row.Badge = theme.Muted.Render(theme.Stopped+" ") + row.Badge
	}
	return row
}

func (v *Viewer) note(it item) string {
	if it.kind != tools || v.Note == nil {
		return ""
	}
	return v.Note(it.Tool)
}

// schema describes what the item takes. A prompt's arguments and a template's variables are all text.
func (it item) schema() json.RawMessage {
	if it.kind == tools {
		return it.InputSchema()
	}
	properties := jsonrpc.NewObject(0)
	var required []json.RawMessage
	add := func(name, description string, needed bool) {
		properties = properties.Raw(name, jsonrpc.NewObject(0).String("type", "string").String("description", description).Close())
		if needed {
			required = append(required, jsonrpc.Quote(name))
		}
	}
	for _, argument := range jsonrpc.Members(jsonrpc.Get(it.Raw, "arguments")) {
		add(jsonrpc.String(jsonrpc.Get(argument, "name")), jsonrpc.String(jsonrpc.Get(argument, "description")), jsonrpc.IsTrue(jsonrpc.Get(argument, "required")))
	}
	if template, err := uritemplate.New(it.address); it.isTemplate && err == nil {
		query := strings.Index(it.address+"{?", "{?") // variables from there on may be left out
		for _, name := range template.Varnames() {
			add(name, "", strings.Contains(it.address[:query], name))
		}
	}
	return jsonrpc.NewObject(0).String("type", "object").Raw("properties", properties.Close()).Raw("required", jsonrpc.Array(required)).Close()
}

// requester is a source that also has resources and prompts.
type requester interface {
	Request(ctx context.Context, method string, params json.RawMessage, caller model.Caller) (json.RawMessage, error)
}

// request calls a tool, reads a resource or gets a prompt.
func (it item) request(ctx context.Context, source toolset.Source, args json.RawMessage, caller model.Caller) (model.Result, error) {
	if it.kind == tools {
		return source.Call(ctx, model.Call{Tool: it.Name, Args: args, Caller: caller})
	}
	from := source.(requester)
	if it.kind == prompts {
		return from.Request(ctx, protocol.GetPrompt, jsonrpc.NewObject(0).String("name", it.Name).Raw("arguments", args).Close(), caller)
	}
	address := it.address
	if it.isTemplate {
		values := uritemplate.Values{}
		for name, value := range jsonrpc.Members(args) {
			values.Set(name, uritemplate.String(jsonrpc.String(value)))
		}
		template, err := uritemplate.New(address)
		if err == nil {
			address, err = template.Expand(values)
		}
		if err != nil {
			return nil, model.Errorf(model.BadRequest, "the server's address template cannot be filled in: %w", err)
		}
	}
	return from.Request(ctx, protocol.ReadResource, jsonrpc.NewObject(0).String("uri", address).Close(), caller)
}
