// Package task puts a role's tools to work. A gateway, a run and each client of the daemon hold one task.
package task

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/clock"
	"patchbay/base/model"
	"patchbay/core/activity"
	"patchbay/core/org"
	"patchbay/core/plugin"
	"patchbay/core/pool"
	"patchbay/core/skills"
	"patchbay/core/toolset"
)

// Options says whose tools a task has, and under what policy.
type Options struct {
	Role      string // the default role if both this and Connector are empty
	Connector string // serves this one connector in place of a role
	Dir       string // where stdio servers run
	ReadOnly  bool
	// Eager starts every server as soon as the client is known.
	Eager bool
	// Connection names the connection for Activity.
	Connection string
	// IdleAfter stops a server that has had no call for this long. Zero never does.
	IdleAfter time.Duration
	// Narrow leaves out part of the role.
	Narrow func(model.Role) model.Role
	// Skills offers the role's skills too, for a client that has no other way to get them.
	Skills bool
	// Limit adds a rule of the holder's own to a connector's.
	Limit func(connector string) toolset.Rule
	// Stopping ends when the holder begins to stop, so that a paid job is cancelled before the other calls drain. It may be nil.
	Stopping context.Context
	// Log gets the servers' stderr and our warnings, a line at a time. It may be nil.
	Log func(line string)
}

// Task is a running role. It follows the org and the vault until it is closed.
type Task struct {
	org      *org.Org
	options  Options
	pool     *pool.Pool
	recorder *activity.Recorder
	way      *plugin.Way
	lineup   atomic.Pointer[lineup]
	onNotice atomic.Pointer[func(connector, method string, params json.RawMessage)]

	stopFollowing context.CancelFunc
	following     sync.WaitGroup

	mu       sync.Mutex // orders the changes of lineup, and covers the rest
	snapshot *org.Snapshot
	hosted   bool
	skipped  map[string]bool
	warned   map[string]bool
}

// Open reads the org and starts nothing.
func Open(ctx context.Context, o *org.Org, options Options) (*Task, error) {
	if options.Connector == "" {
		options.Role = cmp.Or(options.Role, model.DefaultRole)
	}
	snapshot, err := o.Runnable()
	if err != nil {
		return nil, err
	}
	log := activity.Open(o.Home)
	t := &Task{org: o, options: options, pool: o.Pool(options.Dir), recorder: log.Recorder(), skipped: map[string]bool{}}
	if _, err := t.roleIn(snapshot); err != nil {
		return nil, err
	}
	t.pool.IdleAfter = options.IdleAfter
	t.way = plugin.Higgsfield{
		Keys: o.Keys, Log: log, Clock: clock.Wall{}, Warn: t.warn, Dir: options.Dir, Origin: t.who(""),
		Protected: func() []string { return t.Role().Protected }, Stopping: options.Stopping,
	}.Way(func() (string, error) {
		settings, err := o.Settings()
		return settings.HiggsfieldMode, err
	})
	t.lineup.Store(&lineup{})
	t.apply(snapshot)
	ctx, t.stopFollowing = context.WithCancel(context.WithoutCancel(ctx))
	t.following.Go(func() { o.Follow(ctx, snapshot, t.apply) })
	return t, nil
}

// roleIn returns the task's role. A single connector counts as a role that lists only it.
func (t *Task) roleIn(snapshot *org.Snapshot) (model.Role, error) {
	if id := t.options.Connector; id != "" {
		_, err := snapshot.Connector(id)
		return model.Role{MCP: []string{id}}, err
	}
	role, err := snapshot.Role(t.options.Role)
	if err == nil && t.options.Narrow != nil {
		role = t.options.Narrow(role)
	}
	return role, err
}

// Role is the task's role as it stands now.
func (t *Task) Role() model.Role { return t.lineup.Load().role }

// Briefing holds the role's skills, if the task offers them.
func (t *Task) Briefing() skills.Briefing { return t.lineup.Load().briefing }

// Host says which client the servers will see, and starts them if the task is eager.
func (t *Task) Host(host model.Host) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pool.SetHost(host)
	if t.hosted = true; t.options.Eager {
		for _, member := range t.Members() {
			member.Warm()
		}
	}
}

// OnNotice sets who hears of changed lists, changed resources and logs. A change of the org names no connector.
func (t *Task) OnNotice(notice func(connector, method string, params json.RawMessage)) {
	t.onNotice.Store(&notice)
}

func (t *Task) notice(connector, method string, params json.RawMessage) {
	if notice := t.onNotice.Load(); notice != nil {
		(*notice)(connector, method, params)
	}
}

// Members are the task's connectors, in the role's order.
func (t *Task) Members() []*pool.Member { return t.lineup.Load().members }

// Start brings every server up side by side, for a task that must not begin without them.
// A connector whose bearer_command fails is left out, with a note.
func (t *Task) Start(ctx context.Context) (notes []string, err error) {
	current := t.lineup.Load()
	if len(current.unusable) > 0 {
		return nil, current.unusable[0]
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	failures := make([]error, len(current.members))
	var starting sync.WaitGroup
	for i, member := range current.members {
		starting.Go(func() {
			if failures[i] = member.Start(ctx); failures[i] != nil && !model.Is(failures[i], model.BearerFailed) {
				giveUp(failures[i])
			}
		})
	}
	if starting.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, failure := range failures {
		if id := current.members[i].Connector().ID; failure != nil {
			t.skipped[id], notes = true, append(notes, "going on without "+id+": "+model.Explain(failure))
		}
	}
	if notes != nil {
		t.rebuild()
	}
	return notes, nil
}

// Close stops every server, and writes out the activity. Calls under way should have returned first.
func (t *Task) Close() {
	t.stopFollowing()
	t.following.Wait()
	t.pool.Close()
	if err := t.recorder.Close(); err != nil {
		t.warn(err.Error())
	}
}

func (t *Task) who(connector string) model.Activity {
	return model.Activity{Role: t.options.Role, Connection: t.options.Connection, Connector: connector}
}

func (t *Task) log(prefix, text string) {
	if t.options.Log != nil {
		t.options.Log(prefix + text)
	}
}

func (t *Task) warn(text string) { t.log("warning: ", text) }

// observer logs what a connector's server does. calls counts those that wait for it.
func (t *Task) observer(id string, calls *atomic.Int32) model.Observer {
	prefix := "[mcp " + id + "] "
	var failing atomic.Value // the code of the last start; each list tries again, which is no news
	return model.Observer{
		Stderr:  func(line string) { t.log(prefix, line) },
		Warning: func(text string) { t.log(prefix, "warning: "+text) },
		Exited:  func(err error) { t.warn(err.Error() + "; its next call starts it again") },
		Notice:  func(method string, params json.RawMessage) { t.notice(id, method, params) },
		Step: func(step model.Step) {
			if step.Err == nil && step.Done && step.Kind == model.StepTools {
				failing.Store(model.Code(""))
			}
			if step.Err == nil || model.OutcomeOf(nil, step.Err) == model.OutcomeCancelled {
				return
			}
			failure := model.AsError(step.Err)
			if failing.Swap(failure.Code) == failure.Code {
				return
			}
			failure.Stderr = "" // it is in the log already
			t.warn(model.Explain(failure))
			if calls.Load() == 0 { // a call records the failure as its own
				entry := t.who(id)
				entry.Time, entry.Took, entry.Outcome, entry.Code = time.Now().Add(-step.Took), step.Took, model.OutcomeNotStarted, failure.Code
				t.recorder.Record(entry)
			}
		},
	}
}
