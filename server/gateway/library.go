package gateway

import (
	"cmp"
	"context"
	"encoding/json"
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

// aliasScheme sets apart a resource whose address an earlier connector has too: patchbay://<id>/<address>.
const aliasScheme = "patchbay://"

// library relays prompts and resources. Prompts are named as tools are; a resource keeps its address.
type library struct {
	task   *task.Task
	naming toolset.Naming
}

// entry is one item of a connector's list.
type entry struct {
	member      *pool.Member
	own, public string // its name or address
	item        json.RawMessage
}

// entries joins the connectors' lists, which fetch gets.
func (l *library) entries(list protocol.List, fetch func(*pool.Member) []json.RawMessage) []entry {
	members := l.task.Members()
	lists, ids := make([][]json.RawMessage, len(members)), make([]string, len(members))
	var fetching sync.WaitGroup
	for i, member := range members {
		ids[i] = member.Connector().ID
		fetching.Go(func() { lists[i] = fetch(member) })
	}
	fetching.Wait()

	var all []entry
	taken := map[string]bool{}
	for i, items := range lists {
		own := make([]string, len(items))
		for j, item := range items {
			own[j] = jsonrpc.String(jsonrpc.Get(item, list.Key))
		}
		public := slices.Clone(own)
		if list == protocol.Prompts {
			public = l.naming.Names(ids[i], own, ids)
		}
		for j, item := range items {
			if taken[public[j]] {
				public[j] = aliasScheme + ids[i] + "/" + own[j]
			}
			taken[public[j]], all = true, append(all, entry{members[i], own[j], public[j], item})
		}
	}
	return all
}

func (l *library) fresh(ctx context.Context, list protocol.List) []entry {
	patient, cancel := l.task.Patiently(ctx)
	defer cancel()
	return l.entries(list, func(member *pool.Member) []json.RawMessage {
		wait := patient
		if member.Running() {
			var cancel context.CancelFunc
			wait, cancel = context.WithTimeout(ctx, task.ListPatience)
			defer cancel()
		}
		items, _ := member.List(wait, list) // a broken connector is left out
		return items
	})
}

func (l *library) List(ctx context.Context, list protocol.List) ([]json.RawMessage, error) {
	var items []json.RawMessage
	if list == protocol.Prompts {
		items = l.task.Briefing().Prompts()
	}
	for _, e := range l.fresh(ctx, list) {
		if e.public != e.own {
			e.item = jsonrpc.Set(e.item, list.Key, jsonrpc.Quote(e.public))
		}
		items = append(items, e.item)
	}
	return items, ctx.Err()
}

// find looks among what is known first, which asks no server.
func (l *library) find(ctx context.Context, list protocol.List, public string) (entry, bool) {
	matches := func(e entry) bool { return e.public == public }
	entries := l.entries(list, func(member *pool.Member) []json.RawMessage { return member.Known(list) })
	if !slices.ContainsFunc(entries, matches) {
		entries = l.fresh(ctx, list)
	}
	if i := slices.IndexFunc(entries, matches); i >= 0 {
		return entries[i], true
	}
	return entry{}, false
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
		owners, own := l.owners(ctx, jsonrpc.String(uri))
		var first error
		for _, member := range owners {
			result, err := send(member, "uri", own)
			if err == nil {
				return result, nil
			}
			first = cmp.Or(first, err)
		}
		return nil, cmp.Or[error](first, model.Errorf(model.NotFound, "no connector has the resource %s", uri))
	}
	name := jsonrpc.String(jsonrpc.Get(subject, "name"))
	if skill, err := l.task.Briefing().GetPrompt(name); err == nil && method == protocol.GetPrompt {
		return skill, nil
	}
	if prompt, found := l.find(ctx, protocol.Prompts, name); found {
		return send(prompt.member, "name", prompt.own)
	}
	return nil, model.Errorf(model.NotFound, "unknown prompt %q", name)
}

// owners lists the connectors that may have a resource, likeliest first, and gives its address there.
func (l *library) owners(ctx context.Context, uri string) (owners []*pool.Member, own string) {
	members := l.task.Members()
	if alias, isAlias := strings.CutPrefix(uri, aliasScheme); isAlias {
		id, own, _ := strings.Cut(alias, "/")
		return slices.DeleteFunc(slices.Clone(members), func(m *pool.Member) bool { return m.Connector().ID != id }), own
	}
	if len(members) == 1 {
		return members, uri
	}
	if resource, found := l.find(ctx, protocol.Resources, uri); found {
		return []*pool.Member{resource.member}, uri
	}
	for _, template := range l.fresh(ctx, protocol.Templates) {
		if start, _, _ := strings.Cut(template.own, "{"); strings.HasPrefix(uri, start) && !slices.Contains(owners, template.member) {
			owners = append(owners, template.member)
		}
	}
	if owners != nil {
		return owners, uri
	}
	// A tool result can link to a resource that no list has. Only a server that has run can have given it.
	for _, member := range members {
		if member.Running() && jsonrpc.Get(member.Info().Capabilities, "resources") != nil {
			owners = append(owners, member)
		}
	}
	return owners, uri
}

func (l *library) Notify(method string, params json.RawMessage) {
	for _, member := range l.task.Members() {
		go member.Notify(method, params)
	}
}
