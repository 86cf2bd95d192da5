package task

import (
	"context"
	"slices"
	"sync"

	"patchbay/base/model"
	"patchbay/core/toolset"
)

// Source offers the task's tools under a naming. It stays current when the org changes.
func (t *Task) Source(naming toolset.Naming) toolset.Source { return source{t, view{naming: naming}} }

type source struct {
	task *Task
	view view
}

// view is one way to offer a lineup.
type view struct {
	naming toolset.Naming
	only   string // a connector, or "" for all
}

func (s source) Tools(ctx context.Context) ([]model.Tool, error) {
	return s.task.merged(s.task.current(), s.view).Tools(ctx)
}

func (s source) Call(ctx context.Context, call model.Call) (model.Result, error) {
	current := s.task.current()
	if current.roleErr != nil {
		err := failing{current.roleErr}.reason()
		s.task.missed("", call, err)
		return nil, err
	}
	result, err := s.task.merged(current, s.view).Call(ctx, call)
	if err != nil && model.Is(err, model.ShuttingDown) && s.task.lineup.Load() != current {
		// Its server was replaced before the call was sent.
		return s.Call(ctx, call)
	}
	return result, err
}

// ConnectorIDs lists, once each, the ids that Connector takes.
func (t *Task) ConnectorIDs() []string {
	var ids []string
	for _, part := range t.lineup.Load().parts {
		if !slices.Contains(ids, part.ID) {
			ids = append(ids, part.ID)
		}
	}
	return ids
}

// Connector offers one connector's tools as `serve --connector` does.
func (t *Task) Connector(id string) toolset.Source {
	return source{t, view{naming: toolset.ForConnector, only: id}}
}

// current is the lineup for one request. A connection's request already sees an edit that was saved just before it.
func (t *Task) current() *lineup {
	if t.options.Connection != "" {
		t.org.Settle()
	}
	return t.lineup.Load()
}

func (t *Task) merged(current *lineup, v view) *toolset.Merged {
	found, ok := current.merged.Load(v)
	if !ok {
		var parts []toolset.Part
		for _, part := range current.parts {
			if v.only == "" || v.only == part.ID {
				parts = append(parts, part.Part)
			}
		}
		merged := toolset.Merge(v.naming, parts...)
		merged.OnMiss, merged.Deadline = t.missed, current.deadline
		found, _ = current.merged.LoadOrStore(v, merged)
	}
	return found.(*toolset.Merged)
}

// missed records a call that reached no connector. Nothing is known that could mask its input, so a watcher gets none.
func (t *Task) missed(id string, call model.Call, err error) {
	record := toolset.Recorded{Recorder: t.recorder, Who: t.who(id), Mask: func([]byte) []byte { return nil }}
	record.Missed(call, err)
}

// Patiently limits ctx to what a slow server may still hold up a list.
func (t *Task) Patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, t.lineup.Load().deadline())
}

// Catalog lists the task's tools as operations, and says why each other tool of its connectors is left out.
func (t *Task) Catalog(ctx context.Context) (model.Catalog, error) {
	current := t.current()
	patient, cancel := t.Patiently(ctx)
	defer cancel()
	lists, failures := make([][]model.Tool, len(current.parts)), make([]error, len(current.parts))
	var listing sync.WaitGroup
	for i, part := range current.parts {
		listing.Go(func() { lists[i], failures[i] = part.All.Tools(patient) })
	}
	listing.Wait()

	catalog := model.Catalog{Version: model.CatalogVersion, Operations: []model.Operation{}, Excluded: []model.Exclusion{}}
	exclude := func(id, reason string) {
		catalog.Excluded = append(catalog.Excluded, model.Exclusion{ID: id, Reason: reason})
	}
	gateway := t.merged(current, view{naming: toolset.ForGateway})
	for i, part := range current.parts {
		prefix := toolset.ForOperation.Prefix(part.ID)
		if failure := failures[i]; failure != nil && model.AsError(failure).Code == model.Internal && patient.Err() != nil {
			exclude(prefix+"*", "the connector is still starting")
		} else if failure != nil {
			exclude(prefix+"*", failure.Error())
		}
		for _, tool := range lists[i] {
			id := prefix + tool.Name
			if refusal := toolset.Check(tool, part.rules); refusal != nil {
				exclude(id, refusal.Error())
				continue
			}
			tool.Name = gateway.Name(patient, i, tool.Name)
			catalog.Operations = append(catalog.Operations, model.OperationOf(id, tool))
		}
	}
	return catalog, ctx.Err()
}
