// Package run carries out one task with a role's connectors and skills, on the direct loop or in Claude Code.
package run

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/core/reason"
	"patchbay/core/skills"
	"patchbay/core/task"
	"patchbay/core/toolset"
)

// The runtimes.
const (
	Direct     = "direct"
	ClaudeCode = "claude-code"
)

// clientName is who made a call, in Activity.
const clientName = "patchbay run"

// Options describes a task. Only Role, Task and Dir are required.
type Options struct {
	Role      string
	Task      string
	Dir       string // where the servers run
	Runtime   string
	Model     string // provider/model
	MaxSteps  int
	Autoroute bool
	// Serve is what the claude-code runtime needs. Without it, the task runs on the direct one.
	Serve Serve
}

// Watcher shows a task as it runs. Only Log may be nil. Note and Log may be called from any goroutine.
type Watcher struct {
	Note func(text string)
	Log  func(line string) // the servers' stderr
	Text func(piece string)
	// Retract says that the text since the last call is void: a retry has brought another.
	Retract func()
	// Call shows one tool call around run, which it must call once.
	Call func(tool string, args json.RawMessage, run func(model.Caller) (model.Result, error)) (model.Result, error)
}

// Outcome is what a task did. A failed one has it too, as far as it came.
type Outcome struct {
	Role      string           `json:"role"`
	Runtime   string           `json:"runtime"`
	Model     string           `json:"model,omitempty"`
	Text      string           `json:"text"` // the model's last message
	Steps     int              `json:"steps"`
	ToolCalls int              `json:"tool_calls"`
	Route     *model.Route     `json:"route,omitempty"`
	Autoroute *reason.Narrowed `json:"autoroute,omitempty"`
	Spend     model.Spend      `json:"cost"`
	Took      time.Duration    `json:"duration_ns"`
}

// Summary reads "3 steps, 2 tool calls, 4.1 s · ollama/qwen3: 900 tokens in, 80 out". It is empty if no model was called.
func (o Outcome) Summary() string {
	if o.Steps == 0 {
		return o.Spend.String()
	}
	return strings.TrimSuffix(plain.Count(o.Steps, "step")+", "+plain.Count(o.ToolCalls, "tool call")+", "+plain.Duration(o.Took)+" · "+o.Spend.String(), " · ")
}

// Run returns when the task has ended or ctx has, and every server has stopped.
func Run(ctx context.Context, o *org.Org, options Options, watch Watcher) (Outcome, error) {
	began := time.Now()
	r := &runner{org: o, options: options, watch: watch, outcome: Outcome{Role: options.Role, Spend: model.Spend{}}}
	err := r.run(ctx)
	r.outcome.Took = time.Since(began)
	return r.outcome, err
}

type runner struct {
	org      *org.Org
	options  Options
	watch    Watcher
	outcome  Outcome
	models   *reason.Models
	snapshot *org.Snapshot
	role     model.Role
}

func (r *runner) run(ctx context.Context) (err error) {
	if strings.TrimSpace(r.options.Task) == "" {
		return model.Errorf(model.Usage, "the task is empty")
	}
	if r.snapshot, err = r.org.Runnable(); err != nil {
		return err
	}
	if r.role, err = r.snapshot.Role(r.options.Role); err != nil {
		return err
	}
	if r.models, err = reason.Open(r.org); err != nil {
		return err
	}
	// Before Jev or any server is troubled, so that a missing model or key is said at once.
	engine, err := r.engine(ctx, r.usualModel())
	if err != nil {
		return err
	}
	engine = r.route(ctx, engine)
	if err := ctx.Err(); err != nil {
		return err
	}
	r.outcome.Runtime, r.outcome.Model = engine.runtime, engine.ref
	system, err := r.systemPrompt()
	if err != nil {
		return err
	}
	tools, err := r.start(ctx)
	if err != nil {
		return err
	}
	defer tools.Close()

	if engine.runtime == Direct {
		steps := cmp.Or(r.options.MaxSteps, r.role.MaxSteps, defaultSteps)
		return direct{engine.endpoint, prefixed{tools.Source(toolset.ForModel)}, steps, r.watch, &r.outcome}.run(ctx, system, r.options.Task)
	}
	return claude{
		program: engine.program, model: engine.claudeModel, dir: r.options.Dir, maxTurns: cmp.Or(r.options.MaxSteps, r.role.MaxTurns, defaultTurns),
		task: tools, serve: r.options.Serve, watch: r.watch, outcome: &r.outcome, cards: &cards{},
	}.run(ctx, system, r.options.Task)
}

func (r *runner) systemPrompt() (string, error) {
	prompt, err := skills.Prompt(r.org.Dir, r.narrow(r.role))
	if err != nil || r.outcome.Route == nil {
		return prompt, err
	}
	return strings.TrimSpace(prompt + "\n\n" + r.outcome.Route.String()), nil
}

// start brings all the servers up, or none.
func (r *runner) start(ctx context.Context) (*task.Task, error) {
	// What goes wrong in a start comes back from it, and is not said twice.
	var starting atomic.Bool
	tools, err := task.Open(ctx, r.org, task.Options{Role: r.role.ID, Dir: r.options.Dir, Narrow: r.narrow, Log: func(line string) {
		switch warning := strings.HasPrefix(line, "warning: "); {
		case warning && !starting.Load():
			r.watch.Note(line)
		case !warning && r.watch.Log != nil:
			r.watch.Log(line)
		}
	}})
	if err != nil {
		return nil, err
	}
	heading := r.role.ID + " on " + cmp.Or(r.outcome.Model, "Claude Code")
	if ids := tools.ConnectorIDs(); len(ids) > 0 {
		heading += ", with " + plain.Some(ids, 12)
	}
	r.watch.Note(heading)
	starting.Store(true)
	notes, err := tools.Start(ctx)
	if err != nil {
		tools.Close()
		return nil, err
	}
	starting.Store(false)
	for _, note := range notes {
		r.watch.Note(note)
	}
	return tools, nil
}
