package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"patchbay/base/model"
	"patchbay/client/llm"
	"patchbay/core/plugin"
	"patchbay/core/reason"
	"patchbay/core/skills"
)

// subscription is the provider whose models only Claude Code can reach.
const subscription = "anthropic-subscription"

// engine is a model, and the runtime that reaches it.
type engine struct {
	runtime string
	ref     string

	endpoint llm.Endpoint // of the direct runtime

	program     string // of claude-code, as is claudeModel
	claudeModel string
}

// namedModel is a model that somebody chose for this task or this role, which routing leaves alone.
func (r *runner) namedModel() string { return cmp.Or(r.options.Model, r.models.Roles[r.role.ID].Model) }

func (r *runner) usualModel() string {
	return cmp.Or(r.namedModel(), r.models.Tiers[r.role.ModelTier], r.models.Tiers[reason.Strong])
}

// engine checks that a model can be used, and calls nothing.
func (r *runner) engine(ctx context.Context, ref string) (e engine, err error) {
	provider, name, qualified := strings.Cut(ref, "/")
	e = engine{runtime: Direct, ref: ref}
	// A broken org.yaml is no reason to refuse a task.
	if info, _ := r.org.Info(); provider == subscription || info.Adapter == ClaudeCode && r.options.Model == "" {
		e.runtime = ClaudeCode
	}
	if e.runtime = cmp.Or(r.options.Runtime, r.models.Roles[r.role.ID].Runtime, e.runtime); e.runtime == ClaudeCode && r.options.Serve == nil {
		e.runtime = Direct
	}
	switch {
	case e.runtime == ClaudeCode:
		switch {
		case provider == subscription || provider == "anthropic":
			e.claudeModel = name
		case !qualified && !reason.IsJev(ref):
			e.claudeModel = ref // one of Claude Code's own names, such as sonnet
		case ref == r.options.Model:
			return e, model.Errorf(model.Usage, "Claude Code cannot run %s", ref).WithFix("name an Anthropic model, or pass --runtime direct")
		default:
			e.ref = ""
		}
		e.program, err = findClaude()
	case e.runtime != Direct:
		err = model.Errorf(model.Usage, "there is no runtime %q", e.runtime).WithFix("use %s or %s", Direct, ClaudeCode)
	case ref == "":
		err = model.Errorf(model.BadRequest, "no model is set up for the role %s", r.role.ID).
			WithFix("name one, such as ollama/qwen3 or openai/gpt-5, with --model or in the app's form, or write `tiers: {strong: ollama/qwen3}` in %s. "+
				"`patchbay run --runtime claude-code` uses your Claude Code login", r.models.File)
	case provider == subscription:
		err = model.Errorf(model.BadRequest, "%s runs only in Claude Code", ref).WithFix("patchbay run --role %s --runtime claude-code TASK", r.role.ID)
	default:
		e.endpoint, err = r.models.Endpoint(ctx, ref)
	}
	return e, err
}

// route asks Jev, where that is on, for the task's tier and for what it needs. Whatever goes wrong, the task runs.
func (r *runner) route(ctx context.Context, usual engine) engine {
	var asking sync.WaitGroup
	var narrowed reason.Narrowed
	var narrowCost model.Cost
	var narrowErr error
	candidates := r.candidates()
	if len(candidates) > 0 {
		asking.Go(func() { narrowed, narrowCost, narrowErr = r.models.Narrow(ctx, r.options.Task, candidates) })
	}
	if r.models.JevRoutes() {
		usual = r.routeTier(ctx, usual)
	}
	asking.Wait()
	if r.spend(narrowCost); narrowErr != nil && ctx.Err() == nil {
		r.watch.Note("not autorouted, so the task gets the whole role: " + model.Explain(narrowErr))
	} else if narrowErr == nil && len(candidates) > 0 {
		r.outcome.Autoroute = &narrowed
		r.watch.Note("[autoroute] " + narrowed.String())
	}
	return usual
}

func (r *runner) routeTier(ctx context.Context, usual engine) engine {
	cheapRef := r.models.Tiers[reason.Cheap]
	route, cost, err := r.models.Route(ctx, r.options.Task, slices.Concat(r.role.MCP, r.role.Skills), r.namedModel() == "" && cheapRef != "")
	if r.spend(cost); err != nil {
		if ctx.Err() == nil {
			r.watch.Note("not routed: " + err.Error())
		}
		return usual
	}
	if route.Tier == reason.Cheap {
		cheap, err := r.engine(ctx, cheapRef)
		if err == nil && cheap.ref == "" {
			err = fmt.Errorf("%s does not run in Claude Code", cheapRef)
		}
		if err == nil {
			usual = cheap
		} else {
			route.Tier = reason.Strong
			r.watch.Note("the cheap tier cannot take the task: " + err.Error())
		}
	}
	r.outcome.Route = &route
	r.watch.Note(route.String())
	return usual
}

func (r *runner) spend(cost model.Cost) {
	if cost.Model != "" {
		r.outcome.Spend.Add(cost)
	}
}

// candidates describes what --autoroute may leave out. A connector and a skill with one id stay or go together.
func (r *runner) candidates() map[string]string {
	if !r.options.Autoroute {
		return nil
	}
	described := map[string]string{}
	if slices.Contains(r.role.Tools, plugin.HiggsfieldID) {
		described[plugin.HiggsfieldID] = "Generates images, video and audio."
	}
	for _, id := range r.role.MCP {
		connector, _ := r.snapshot.Connector(id) // a broken one is reported at the start, if it is needed
		described[id] = connector.Description
	}
	all, _ := skills.List(r.org) // and so is a skill that cannot be read
	for _, skill := range all {
		if slices.Contains(r.role.Skills, skill.ID) {
			described[skill.ID] = strings.TrimSpace(described[skill.ID] + " " + skill.Description)
		}
	}
	return described
}

// narrow takes what Jev dropped off a role. It can only remove.
func (r *runner) narrow(role model.Role) model.Role {
	if r.outcome.Autoroute == nil {
		return role
	}
	without := func(ids []string) []string {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(r.outcome.Autoroute.Dropped, id) })
	}
	role.MCP, role.Skills, role.Tools = without(role.MCP), without(role.Skills), without(role.Tools)
	return role
}
