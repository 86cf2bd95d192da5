package toolset

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/model"
)

// Part is one source among several.
type Part struct {
	ID string
	// All has every tool. Names come from it, so that ticking a tool never renames another.
	All Source
	// Offered is All under its policy. It is what gets listed and called.
	Offered Source
	// Bare marks tools of patchbay's own, which keep their names except as operations.
	Bare bool
	// Calls counts the calls that wait for All's list or for an answer. It may be nil.
	Calls *atomic.Int32
}

// Merged is several sources as one. A part that fails or is slow is left out of the list, and harms no other.
type Merged struct {
	naming Naming
	parts  []*namedPart
	ids    []string
	// OnMiss hears of a call that reached no part: one with an unknown name, or for the
	// connector id whose tools cannot be listed. It may be nil.
	OnMiss func(id string, call model.Call, err error)
	// Deadline says until when a list may wait for a slow part. It may be nil.
	Deadline func() time.Time
}

type namedPart struct {
	Part
	prefix string
	names  derived[nameTable]
}

type nameTable struct {
	public map[string]string // by the server's own name
	own    map[string]string // by the public name
}

// Merge joins parts under a naming, in their order.
func Merge(naming Naming, parts ...Part) *Merged {
	m := &Merged{naming: naming}
	for _, part := range parts {
		part.Bare = part.Bare && naming != ForOperation
		part.Calls = cmp.Or(part.Calls, new(atomic.Int32))
		named := &namedPart{Part: part}
		if !part.Bare {
			named.prefix = naming.Prefix(part.ID)
			m.ids = append(m.ids, part.ID)
		}
		m.parts = append(m.parts, named)
	}
	return m
}

func (m *Merged) table(ctx context.Context, part *namedPart) (nameTable, error) {
	all, err := part.All.Tools(ctx)
	if err != nil {
		return nameTable{}, err
	}
	return part.names.of(all, func(all []model.Tool) nameTable {
		own := model.ToolNames(all, func(model.Tool) bool { return true })
		public := own
		if !part.Bare {
			public = m.naming.Names(part.ID, own, m.ids)
		}
		table := nameTable{public: make(map[string]string, len(all)), own: make(map[string]string, len(all))}
		for i := range own {
			table.public[own[i]], table.own[public[i]] = public[i], own[i]
		}
		return table
	}), nil
}

// Tools lists the parts side by side.
func (m *Merged) Tools(ctx context.Context) ([]model.Tool, error) {
	patient := ctx
	if m.Deadline != nil {
		var cancel context.CancelFunc
		patient, cancel = context.WithDeadline(ctx, m.Deadline())
		defer cancel()
	}
	lists := make([][]model.Tool, len(m.parts))
	var listing sync.WaitGroup
	for i, part := range m.parts {
		listing.Go(func() { lists[i] = m.list(patient, part) })
	}
	listing.Wait()

	count := 0
	for _, list := range lists {
		count += len(list)
	}
	tools, taken := make([]model.Tool, 0, count), make(map[string]bool, count)
	for _, list := range lists {
		for _, tool := range list {
			if !taken[tool.Name] {
				tools, taken[tool.Name] = append(tools, tool), true
			}
		}
	}
	return tools, ctx.Err()
}

func (m *Merged) list(ctx context.Context, part *namedPart) []model.Tool {
	offered, err := part.Offered.Tools(ctx)
	if err != nil {
		return nil
	}
	table, _ := m.table(ctx, part)
	renamed := make([]model.Tool, 0, len(offered))
	for _, tool := range offered {
		// A tool that went away between the two looks has no name.
		if tool.Name = table.public[tool.Name]; tool.Name != "" {
			renamed = append(renamed, tool)
		}
	}
	return renamed
}

// Name gives the name under which a part's tool is offered.
func (m *Merged) Name(ctx context.Context, part int, tool string) string {
	table, _ := m.table(ctx, m.parts[part]) // a part that cannot be listed has no names
	return table.public[tool]
}

// Call hands a call to the part that its name belongs to, under the server's own name.
func (m *Merged) Call(ctx context.Context, call model.Call) (model.Result, error) {
	var failure error
	missed := call
	id := ""
	for _, part := range m.parts {
		if !strings.HasPrefix(call.Tool, part.prefix) {
			continue
		}
		part.Calls.Add(1)
		table, err := m.table(ctx, part)
		if own, found := table.own[call.Tool]; found {
			call.Tool = own
			result, err := part.Offered.Call(ctx, call)
			part.Calls.Add(-1)
			return result, err
		}
		part.Calls.Add(-1)
		if failure == nil && !part.Bare {
			failure, id, missed.Tool = err, part.ID, call.Tool[len(part.prefix):]
		}
	}
	if failure == nil {
		failure = UnknownTool(call.Tool)
	}
	if m.OnMiss != nil {
		m.OnMiss(id, missed, failure)
	}
	return nil, failure
}
