package task

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/org"
	"patchbay/core/plugin"
	"patchbay/core/pool"
	"patchbay/core/skills"
	"patchbay/core/toolset"
)

// ListPatience is how long a slow server may hold up a list.
const ListPatience = 5 * time.Second

// skillsID stands in for a connector's id beside the tool that reads skills. No connector can have it.
const skillsID = "patchbay"

// lineup is what a task offers at one moment. A change of the org makes a new one.
type lineup struct {
	role     model.Role
	briefing skills.Briefing
	members  []*pool.Member
	seats    map[string]seat // by connector
	parts    []part
	unusable []error // why the role, or a connector that it lists, cannot be used
	roleErr  error

	// deadline ends the wait for slow servers, once for all lists, so that only the first is ever held up.
	deadline func() time.Time
	merged   sync.Map // toolset.Naming: *toolset.Merged
}

// seat is a connector's place in a lineup.
type seat struct {
	member  *pool.Member
	calls   *atomic.Int32 // under way
	stamp   string
	allowed model.Allowlist
}

type part struct {
	toolset.Part
	rules []toolset.Rule
}

// apply puts a new state of the org in force.
func (t *Task) apply(snapshot *org.Snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.snapshot = snapshot
	t.rebuild()
}

// rebuild makes the next lineup. It keeps every server whose entry, keys and login are unchanged. The caller holds the lock.
func (t *Task) rebuild() {
	last, next := t.lineup.Load(), &lineup{seats: map[string]seat{}}
	next.deadline = sync.OnceValue(func() time.Time { return time.Now().Add(ListPatience) })
	if next.role, next.roleErr = t.roleIn(t.snapshot); next.roleErr != nil {
		next.unusable = append(next.unusable, next.roleErr)
	}
	grant, wayErr := t.way.Grant(next.role.MCP, next.role.Tools)
	for _, id := range grant.Connectors {
		c, err := t.snapshot.Connector(id)
		_, seated := next.seats[id]
		switch {
		case seated || t.skipped[id] || err != nil && !slices.Contains(next.role.MCP, id):
		case err != nil:
			next.unusable = append(next.unusable, err)
			next.parts = append(next.parts, t.part(id, failing{err}, unmasked, false))
		default:
			s := t.seat(c, last.seats[id])
			next.seats[id], next.members = s, append(next.members, s.member)
			part := t.part(id, s.member, s.member.Mask, false, toolset.Allowlist(c))
			part.Calls = s.calls
			next.parts = append(next.parts, part)
		}
	}
	var higgsfield toolset.Source
	if s, seated := next.seats[plugin.HiggsfieldID]; seated {
		higgsfield = s.member
	}
	if own := grant.Tools(higgsfield); own != nil {
		next.parts = slices.Insert(next.parts, 0, t.part(plugin.HiggsfieldID, own, unmasked, true))
	}
	var skillsErr error
	if t.options.Skills {
		if next.briefing, skillsErr = skills.Brief(t.org.Dir, next.role); next.briefing.Tools() != nil {
			next.parts = slices.Insert(next.parts, 0, t.part(skillsID, next.briefing.Tools(), unmasked, true))
		}
	}
	t.lineup.Store(next)

	for id, s := range last.seats {
		if next.seats[id].member != s.member {
			s.member.Retire()
		}
	}
	t.report(append(slices.Clone(next.unusable), wayErr, skillsErr))
	t.announce(last, next)
}

// seat keeps a connector's member, or makes a new one if the server would start differently now.
func (t *Task) seat(c model.Connector, last seat) seat {
	s := seat{member: last.member, calls: last.calls, stamp: t.org.Dialer.Stamp(c), allowed: c.Server.Tools}
	if s.member != nil && s.stamp == last.stamp && s.member.Connector().Server.Timeout() == c.Server.Timeout() {
		return s
	}
	s.calls = new(atomic.Int32)
	if s.member = t.pool.Add(c, t.observer(c.ID, s.calls)); last.member != nil {
		s.member.Succeed(last.member)
	}
	if t.options.Eager && t.hosted {
		s.member.Warm()
	}
	return s
}

// part puts the task's policy around a source. Refusals are inside the record, so that they show in Activity.
func (t *Task) part(id string, source toolset.Source, mask func([]byte) []byte, bare bool, rules ...toolset.Rule) part {
	if own, isOwn := source.(toolset.Funcs); isOwn {
		source = own.Listed()
	}
	if t.options.ReadOnly {
		rules = append(rules, toolset.ReadOnly())
	}
	if t.options.Limit != nil {
		// First, since no tick helps a key that was not granted the tool.
		rules = append([]toolset.Rule{t.options.Limit(id)}, rules...)
	}
	offered := &toolset.Recorded{Source: toolset.Permit(source, rules...), Recorder: t.recorder, Who: t.who(id), Mask: mask}
	return part{toolset.Part{ID: id, All: source, Offered: offered, Bare: bare}, rules}
}

func unmasked(args []byte) []byte { return args }

// failing stands for a connector that the role lists and the org cannot supply, so that a call to it says why.
type failing struct{ err error }

func (f failing) Tools(context.Context) ([]model.Tool, error) { return nil, f.reason() }

func (f failing) Call(context.Context, model.Call) (model.Result, error) { return nil, f.reason() }

func (f failing) reason() error {
	reason := model.AsError(f.err)
	if reason.Code != model.Untrusted {
		reason.Code = model.StartFailed
	}
	return reason
}

// report warns of what is wrong in the org, each thing once for as long as it stays wrong.
func (t *Task) report(problems []error) {
	for _, problem := range t.snapshot.Problems {
		problems = append(problems, problem.Err())
	}
	if len(t.snapshot.Waiting) > 0 {
		problems = append(problems, model.Errorf(model.Untrusted, "the org has outside changes that are not in force").WithFix("review them with `patchbay trust`"))
	}
	warned := map[string]bool{}
	for _, problem := range problems {
		if problem == nil {
			continue
		}
		text := model.Explain(problem)
		if !t.warned[text] && !warned[text] {
			t.warn(text)
		}
		warned[text] = true
	}
	t.warned = warned
}

// announce tells the client which of its lists are outdated.
func (t *Task) announce(last, next *lineup) {
	sameServers := slices.Equal(last.members, next.members)
	sameTools := len(last.parts) == len(next.parts) &&
		maps.EqualFunc(last.seats, next.seats, func(a, b seat) bool { return slices.Equal(a.allowed, b.allowed) })
	if !sameServers || !sameTools {
		t.notice("", protocol.ToolsChanged, nil)
	}
	if !sameServers || !slices.Equal(last.role.Skills, next.role.Skills) {
		t.notice("", protocol.PromptsChanged, nil)
	}
	if !sameServers {
		t.notice("", protocol.ResourcesChanged, nil)
	}
}
