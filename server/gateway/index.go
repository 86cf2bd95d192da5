package gateway

import (
	"encoding/json"
	"slices"

	"patchbay/base/jsonrpc"
	"patchbay/base/protocol"
	"patchbay/core/pool"
	"patchbay/core/toolset"
)

// aliasScheme sets apart a resource whose address an earlier connector has too.
const aliasScheme = "patchbay://"

func aliasOf(connector, address string) string { return aliasScheme + connector + "/" + address }

// entry is one item of a connector's list.
type entry struct {
	member      *pool.Member
	own, public string // its name or address
	item        json.RawMessage
}

// index is one kind of list, joined over the connectors. It never changes.
type index struct {
	list     protocol.List
	members  []*pool.Member
	from     [][]json.RawMessage // each member's items
	entries  []entry
	byPublic map[string]int
}

func newIndex(list protocol.List, naming toolset.Naming, members []*pool.Member) *index {
	x := &index{list: list, members: members, byPublic: map[string]int{}}
	ids := make([]string, len(members))
	for i, member := range members {
		ids[i] = member.Connector().ID
	}
	for i, member := range members {
		items := member.Known(list)
		x.from = append(x.from, items)
		own := make([]string, len(items))
		for j, item := range items {
			own[j] = jsonrpc.String(jsonrpc.Get(item, list.Key))
		}
		names := own
		if list == protocol.Prompts {
			names = naming.Names(ids[i], own, ids)
		}
		for j, public := range names {
			if _, taken := x.byPublic[public]; taken {
				public = aliasOf(ids[i], own[j])
			}
			x.byPublic[public], x.entries = len(x.entries), append(x.entries, entry{member, own[j], public, items[j]})
		}
	}
	return x
}

// current reports whether the index was made from what these members know now.
func (x *index) current(members []*pool.Member) bool {
	return slices.Equal(x.members, members) &&
		slices.EqualFunc(x.from, members, func(items []json.RawMessage, m *pool.Member) bool { return toolset.SameSlice(items, m.Known(x.list)) })
}

func (x *index) find(public string) (entry, bool) {
	if i, found := x.byPublic[public]; found {
		return x.entries[i], true
	}
	return entry{}, false
}
