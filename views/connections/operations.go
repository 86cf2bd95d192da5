package connections

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"patchbay/base/model"
	"patchbay/core/connection"
	"patchbay/core/workspace"
	"patchbay/theme"
	"patchbay/ui/markdown"
	"patchbay/views/nav"
	"patchbay/views/viewer"
)

func (t *Tab) showOperations(choice connection.Choice, title string) {
	choice.Workspace = t.workspace.ID
	source := &operations{open: func(ctx context.Context) (*connection.Opened, error) { return t.connections.Open(ctx, choice) }}
	t.Push(viewer.New(viewer.Options{Title: title, Noun: "operation", Source: source, Badge: source.badge, Note: source.note, Close: source.close}))
}

func (t *Tab) showGuide() {
	choice := connection.Choice{Workspace: t.workspace.ID}
	if selected, _ := t.list.Selected(); selected.Held() && !t.workspace.Local() {
		choice.Connection = selected.ID
	}
	nav.Wait(t, "Fetching the guide", func(ctx context.Context) (string, error) { return t.connections.Guide(ctx, choice) }, func(guide string, err error) {
		if err != nil {
			t.Fail(err)
			return
		}
		t.Push(nav.Reader("Guide", func(width int) string { return markdown.Render(guide, width) }))
	})
}

// operations shows a catalog in the viewer, with its exclusions as rows that say why they cannot run.
type operations struct {
	open func(context.Context) (*connection.Opened, error)

	mu     sync.Mutex
	opened *connection.Opened
	marks  atomic.Pointer[map[string]mark] // by id
}

type mark struct {
	excluded bool // or else it waits for approval
	note     string
}

func (o *operations) get(ctx context.Context) (opened *connection.Opened, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err = ctx.Err(); err == nil && o.opened == nil {
		o.opened, err = o.open(ctx)
	}
	return o.opened, err
}

func (o *operations) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.opened != nil {
		o.opened.Close()
	}
}

func (o *operations) Tools(ctx context.Context) ([]model.Tool, error) {
	opened, err := o.get(ctx)
	if err != nil {
		return nil, err
	}
	catalog, err := opened.Catalog(ctx)
	tools, marks := catalog.Tools(), map[string]mark{}
	for _, operation := range catalog.Operations {
		if !operation.AvailableBeforeApproval {
			marks[operation.ID] = mark{note: workspace.AfterApproval}
		}
	}
	for _, exclusion := range catalog.Excluded {
		marks[exclusion.ID] = mark{excluded: true, note: "Excluded: " + exclusion.Reason}
		tools = append(tools, model.NewTool(exclusion.ID, "", model.Reads, `{"type":"object"}`))
	}
	o.marks.Store(&marks)
	return tools, err
}

func (o *operations) Call(ctx context.Context, call model.Call) (model.Result, error) {
	if mark := o.markOf(call.Tool); mark.excluded {
		return nil, model.Errorf(model.Forbidden, "%s", mark.note)
	}
	opened, err := o.get(ctx)
	if err != nil {
		return nil, err
	}
	return opened.Call(ctx, call)
}

func (o *operations) markOf(id string) mark {
	if marks := o.marks.Load(); marks != nil {
		return (*marks)[id]
	}
	return mark{}
}

func (o *operations) note(tool model.Tool) string {
	return strings.TrimSpace(o.markOf(tool.Name).note + " " + connection.SetupCaveat(tool.Name))
}

func (o *operations) badge(tool model.Tool) string {
	switch mark := o.markOf(tool.Name); {
	case mark.excluded:
		return theme.Muted.Render("excluded")
	case mark.note != "":
		return theme.Muted.Render("gated ") + theme.Kind(tool)
	}
	return ""
}
