package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/pool"
	"patchbay/core/task"
	"patchbay/core/toolset"
)

// library relays prompts and resources. Prompts are named as tools are; a resource keeps its address.
type library struct {
	task    *task.Task
	naming  toolset.Naming
	indexes sync.Map // protocol.List: *index
}

// known joins the connectors' lists as they were last seen. It asks no server, and works nothing out twice.
func (l *library) known(list protocol.List) *index {
	members := l.task.Members()
	if last, ok := l.indexes.Load(list); ok && last.(*index).current(members) {
		return last.(*index)
	}
	made := newIndex(list, l.naming, members)
	l.indexes.Store(list, made)
	return made
}

// fresh is known, once the connectors have had their time to answer.
func (l *library) fresh(ctx context.Context, list protocol.List) *index {
	patient, cancel := l.task.Patiently(ctx)
	defer cancel()
	var fetching sync.WaitGroup
	for _, member := range l.task.Members() {
		fetching.Go(func() {
			wait := patient
			if member.Running() {
				var cancel context.CancelFunc
				wait, cancel = context.WithTimeout(ctx, task.ListPatience)
				defer cancel()
			}
			_, _ = member.List(wait, list) // a broken connector is left out
		})
	}
	fetching.Wait()
	return l.known(list)
}

func (l *library) List(ctx context.Context, list protocol.List) ([]json.RawMessage, error) {
	var items []json.RawMessage
	if list == protocol.Prompts {
		items = slices.Clone(l.task.Briefing().Prompts())
	}
	for _, e := range l.fresh(ctx, list).entries {
		if e.public != e.own {
			e.item = jsonrpc.Set(e.item, list.Key, jsonrpc.Quote(e.public))
		}
		items = append(items, e.item)
	}
	return items, ctx.Err()
}

func (l *library) Request(ctx context.Context, method string, params json.RawMessage, caller model.Caller) (json.RawMessage, error) {
	// The thing that a request is about is named in its params, or for a completion in their ref.
	subject, withSubject := params, func(subject json.RawMessage) json.RawMessage { return subject }
	if method == protocol.Complete {
		subject = jsonrpc.Get(params, "ref")
		withSubject = func(ref json.RawMessage) json.RawMessage { return jsonrpc.Set(params, "ref", ref) }
	}
	send := func(member *pool.Member, key, own string) (json.RawMessage, error) {
		result, err := member.Request(ctx, method, withSubject(jsonrpc.Set(subject, key, jsonrpc.Quote(own))), caller)
		if method == protocol.Complete && jsonrpc.CodeOf(err) == jsonrpc.MethodNotFound {
			return json.RawMessage(`{"completion":{"values":[]}}`), nil
		}
		return result, err
	}

	if uri := jsonrpc.Get(subject, "uri"); uri != nil && method != protocol.GetPrompt {
		var first error
		tried := map[*pool.Member]bool{}
		for member, own := range l.owners(ctx, jsonrpc.String(uri)) {
			if tried[member] {
				continue
			}
			result, err := send(member, "uri", own)
			if err == nil || ctx.Err() != nil {
				return result, err
			}
			first, tried[member] = cmp.Or(first, err), true
		}
		return nil, cmp.Or[error](first, model.Errorf(model.NotFound, "no connector has the resource %s", uri))
	} else if method == protocol.ReadResource {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "%s needs a uri", method)
	}
	name := jsonrpc.String(jsonrpc.Get(subject, "name"))
	if skill, err := l.task.Briefing().GetPrompt(name); err == nil && method == protocol.GetPrompt {
		return skill, nil
	}
	prompt, found := l.known(protocol.Prompts).find(name)
	if !found {
		prompt, found = l.fresh(ctx, protocol.Prompts).find(name)
	}
	if !found {
		return nil, model.Errorf(model.NotFound, "unknown prompt %q", name)
	}
	return send(prompt.member, "name", prompt.own)
}

// owners yields the connectors that may have a resource, likeliest first, each with its address there.
// Servers are asked for their lists only when what is known has not been enough.
func (l *library) owners(ctx context.Context, uri string) iter.Seq2[*pool.Member, string] {
	return func(yield func(*pool.Member, string) bool) {
		members := l.task.Members()
		if len(members) == 1 {
			yield(members[0], uri)
			return
		}
		if alias, isAlias := strings.CutPrefix(uri, aliasScheme); isAlias {
			id, own, _ := strings.Cut(alias, "/")
			if i := slices.IndexFunc(members, func(m *pool.Member) bool { return m.Connector().ID == id }); i >= 0 {
				yield(members[i], own)
				return
			}
		}
		for _, look := range []func(protocol.List) *index{l.known, func(list protocol.List) *index { return l.fresh(ctx, list) }} {
			if resource, found := look(protocol.Resources).find(uri); found {
				yield(resource.member, uri)
				return
			}
			for _, template := range look(protocol.Templates).entries {
				if start, _, _ := strings.Cut(template.own, "{"); strings.HasPrefix(uri, start) && !yield(template.member, uri) {
					return
				}
			}
		}
		// A tool result can link to a resource that no list has. Only a server that has run can have given it.
		for _, member := range members {
			if member.Running() && jsonrpc.Get(member.Info().Capabilities, "resources") != nil && !yield(member, uri) {
				return
			}
		}
	}
}

// update names a connector's changed resource as the client knows it.
func (l *library) update(connector string, params json.RawMessage) json.RawMessage {
	alias := aliasOf(connector, jsonrpc.String(jsonrpc.Get(params, "uri")))
	if _, aliased := l.known(protocol.Resources).find(alias); aliased {
		return jsonrpc.Set(params, "uri", jsonrpc.Quote(alias))
	}
	return params
}

func (l *library) Notify(method string, params json.RawMessage) {
	for _, member := range l.task.Members() {
		go member.Notify(method, params)
	}
}
