package connection

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/task"
	"patchbay/core/toolset"
	"patchbay/core/workspace"
)

// Access is one local connection at work. It has servers of its own, which it shares with no other.
type Access struct {
	Connection model.Connection

	gate     *Gate
	ctx      context.Context
	cancel   context.CancelCauseFunc
	onChange atomic.Pointer[func()]
	// checksItself is for a holder whose requests do not each pass Admit.
	checksItself atomic.Bool
	// outside are the role's connectors of which the grant holds nothing.
	outside atomic.Pointer[[]string]

	// The gate's lock covers these three.
	holders          int
	usedAt, markedAt time.Time

	mu    sync.Mutex
	task  *task.Task // opened by the first request that needs it
	calls sync.WaitGroup
}

func newAccess(g *Gate, connection model.Connection) *Access {
	a := &Access{Connection: connection, gate: g}
	a.ctx, a.cancel = context.WithCancelCause(context.Background())
	return a
}

// Context ends when the key is revoked or expires, when nobody has held the access for long, or when the gate closes.
func (a *Access) Context() context.Context { return a.ctx }

// Release undoes one Admit.
func (a *Access) Release() {
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	a.holders--
}

// OnChange sets who hears that the list of tools has changed.
func (a *Access) OnChange(changed func()) { a.onChange.Store(&changed) }

func (a *Access) check() error {
	return a.gate.judge(a.gate.connections.grants.ByID(a.Connection.ID))
}

// limit is the grant as a rule. It holds ids, so a role that grows adds nothing to it,
// and it holds reads apart, so a read that its server now calls a write drops out.
func (a *Access) limit() func(connector string) toolset.Rule {
	isRead, isWrite := set(a.Connection.Reads), set(a.Connection.Writes)
	return func(connector string) toolset.Rule {
		prefix := toolset.ForOperation.Prefix(connector)
		return toolset.Rule{
			Allows: func(tool model.Tool) bool { return isWrite(prefix+tool.Name) || tool.Read && isRead(prefix+tool.Name) },
			Refusal: func(tool model.Tool) error {
				if id := prefix + tool.Name; isRead(id) {
					return model.Errorf(model.Forbidden, "%s was granted as a read, and its server now calls it a write", id).WithFix(fixNotGranted)
				}
				return model.Errorf(model.Forbidden, "%s is not in this connection's grant", prefix+tool.Name).WithFix(fixNotGranted)
			},
		}
	}
}

// narrow leaves out the connectors of which nothing was granted, so that a key cannot even start them.
func (a *Access) narrow() func(model.Role) model.Role {
	granted := map[string]bool{}
	for _, id := range slices.Concat(a.Connection.Reads, a.Connection.Writes) {
		granted[connectorID(id)] = true
	}
	isOutside := func(id string) bool { return !granted[id] }
	return func(role model.Role) model.Role {
		outside := slices.DeleteFunc(slices.Clone(role.MCP), func(id string) bool { return granted[id] })
		a.outside.Store(&outside)
		// A plugin comes in by the role's programs too.
		role.MCP, role.Tools = slices.DeleteFunc(slices.Clone(role.MCP), isOutside), slices.DeleteFunc(slices.Clone(role.Tools), isOutside)
		return role
	}
}

const fixNotGranted = "a grant never grows: ask the person to replace the key with one that allows it"

// enter returns the task for one request. Call calls.Done afterwards.
func (a *Access) enter(ctx context.Context) (*task.Task, error) {
	if a.checksItself.Load() {
		if err := a.check(); err != nil {
			return nil, err
		}
		a.gate.mu.Lock()
		a.usedAt = time.Now()
		a.gate.mu.Unlock()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return nil, context.Cause(a.ctx)
	}
	if a.task == nil {
		opened, err := task.Open(ctx, a.gate.connections.org, task.Options{
			Role: a.Connection.Role, Connection: a.Connection.Name, Narrow: a.narrow(), Limit: a.limit(),
			Dir: a.gate.dir, Log: a.gate.log, IdleAfter: serverIdle, Stopping: a.gate.Stopping,
		})
		if err != nil {
			return nil, a.roleGone(err)
		}
		opened.OnNotice(func(_, method string, _ json.RawMessage) {
			if changed := a.onChange.Load(); changed != nil && method == protocol.ToolsChanged {
				(*changed)()
			}
		})
		a.task = opened
	}
	a.calls.Add(1)
	return a.task, nil
}

func (a *Access) roleGone(cause error) error {
	return model.Errorf(model.Forbidden, "this connection's role, %s, cannot be used: %s", a.Connection.Role, cause).WithFix("ask the person to restore it")
}

// within runs a request that the end of the access cuts short, and whose answer it then withholds.
func within[T any](ctx context.Context, a *Access, request func(context.Context, *task.Task) (T, error)) (answer T, err error) {
	t, err := a.enter(ctx)
	if err != nil {
		return answer, err
	}
	defer a.calls.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	got, err := request(ctx, t)
	switch {
	case a.ctx.Err() != nil:
		return answer, context.Cause(a.ctx)
	case err != nil && t.Role().ID == "":
		return answer, a.roleGone(err)
	}
	return got, discreet(err)
}

// discreet keeps a server's stderr and command line, which are the owner's, out of what a key's holder is told.
func discreet(err error) error {
	if _, ours := errors.AsType[*model.Error](err); !ours {
		return err
	}
	told := model.AsError(err)
	told.Stderr = ""
	if told.Code == model.StartFailed || told.Code == model.BearerFailed {
		told.Fix = "ask the person to look into it with `patchbay mcp test`"
	}
	return told
}

func (a *Access) close() {
	// Whoever enters after this lock sees that the context has ended.
	a.mu.Lock()
	opened := a.task
	a.mu.Unlock()
	if a.calls.Wait(); opened != nil {
		opened.Close()
	}
}

// MCP is the grant as the tools of an MCP server: <id>__<tool>, and get_agent_guide.
func (a *Access) MCP() toolset.Source { return mcpTools{a} }

type mcpTools struct{ access *Access }

func (m mcpTools) Tools(ctx context.Context) ([]model.Tool, error) {
	return within(ctx, m.access, func(ctx context.Context, t *task.Task) ([]model.Tool, error) {
		tools, err := t.Source(toolset.ForGateway).Tools(ctx)
		guide := model.NewTool(workspace.GuideTool, "Read how to work with this workspace.", model.Reads, `{"type":"object","properties":{}}`)
		return append([]model.Tool{guide}, tools...), err
	})
}

func (m mcpTools) Call(ctx context.Context, call model.Call) (model.Result, error) {
	return within(ctx, m.access, func(ctx context.Context, t *task.Task) (model.Result, error) {
		if call.Tool == workspace.GuideTool {
			return model.TextResult(Guide), nil
		}
		return t.Source(toolset.ForGateway).Call(ctx, call)
	})
}

// Operations is the grant as the agent API offers it, by <id>.<tool>.
func (a *Access) Operations() workspace.Operations { return grantedOperations{a} }

type grantedOperations struct{ access *Access }

func (grantedOperations) Guide(context.Context) (string, error) { return Guide, nil }

func (g grantedOperations) Catalog(ctx context.Context) (model.Catalog, error) {
	return within(ctx, g.access, func(ctx context.Context, t *task.Task) (model.Catalog, error) {
		catalog, err := t.Catalog(ctx)
		for _, id := range *g.access.outside.Load() {
			catalog.Excluded = append(catalog.Excluded, model.Exclusion{ID: wholeConnector(id), Reason: "nothing of " + id + " is in this connection's grant"})
		}
		explained := IDs(catalog.Operations)
		for _, exclusion := range catalog.Excluded {
			explained = append(explained, exclusion.ID)
		}
		isExplained := set(explained)
		for _, id := range slices.Concat(g.access.Connection.Reads, g.access.Connection.Writes) {
			if !isExplained(id) && !isExplained(wholeConnector(id)) {
				catalog.Excluded = append(catalog.Excluded, model.Exclusion{ID: id, Reason: "it was granted, and the role no longer offers it"})
			}
		}
		return catalog, err
	})
}

func (g grantedOperations) Tools(ctx context.Context) ([]model.Tool, error) {
	catalog, err := g.Catalog(ctx)
	return catalog.Tools(), err
}

func (g grantedOperations) Call(ctx context.Context, call model.Call) (model.Result, error) {
	return within(ctx, g.access, func(ctx context.Context, t *task.Task) (model.Result, error) {
		result, err := t.Source(toolset.ForOperation).Call(ctx, call)
		// The answer is the same whether or not the org has such a tool outside the grant.
		if model.Is(err, model.NotFound) {
			err = model.Errorf(model.Forbidden, "this connection has no operation %q", call.Tool).WithFix("the catalog lists what this key can run")
		}
		return result, err
	})
}
