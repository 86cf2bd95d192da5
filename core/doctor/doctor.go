// Package doctor looks for what would stop an agent from getting its tools, and says how to mend it.
// It starts no server, uses no network, and changes nothing but a vault's lost index.
package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/store/vault"
)

// Level says how bad a finding is.
type Level string

// A fault stops something from working, or exposes a secret. A warning does not, yet.
const (
	Fault   Level = "fault"
	Warning Level = "warning"
)

// Finding is one thing to mend.
type Finding struct {
	Level   Level      `json:"level"`
	Code    model.Code `json:"code"`
	Subject string     `json:"subject"` // a file with its line, or the name of a key, connector, client or connection
	Message string     `json:"message"`
	Fix     string     `json:"fix"`
	// Connector, File and Keys say what the fix works on, where that is known.
	Connector string   `json:"connector,omitempty"`
	File      string   `json:"file,omitempty"`
	Keys      []string `json:"keys,omitempty"`
}

// Check is what was found in one area.
type Check struct {
	Area     string    `json:"area"`
	Summary  string    `json:"summary"` // what was looked at
	Findings []Finding `json:"findings"`
}

// Count counts the findings of a level.
func (c Check) Count(level Level) (n int) {
	for _, finding := range c.Findings {
		if finding.Level == level {
			n++
		}
	}
	return n
}

// Report is the checks, in a fixed order.
type Report []Check

// Count counts the findings of a level.
func (r Report) Count(level Level) (n int) {
	for _, check := range r {
		n += check.Count(level)
	}
	return n
}

// Verdict sums the report up in a few words.
func (r Report) Verdict() string {
	var parts []string
	for _, level := range []Level{Fault, Warning} {
		if n := r.Count(level); n > 0 {
			parts = append(parts, plain.Count(n, string(level)))
		}
	}
	if parts == nil {
		return "all is well"
	}
	return strings.Join(parts, ", ")
}

// exam is one area's look at an org.
type exam struct {
	org      *org.Org
	snapshot *org.Snapshot
	findings []Finding
}

// areas are the checks. Each returns its summary. Those marked inOrg read nothing but the org's files.
var areas = []struct {
	name  string
	inOrg bool
	check func(*exam, context.Context) string
}{
	{"org", true, (*exam).files},
	{"trust", false, (*exam).trust},
	{"settings", false, (*exam).settings},
	{"vault", false, (*exam).vault},
	{"keys", false, (*exam).keys},
	{"programs", false, (*exam).programs},
	{"sign-ins", false, (*exam).signIns},
	{"clients", false, (*exam).clients},
	{"connections", false, (*exam).connections},
}

// Run makes every check, or with orgOnly those that give the same answer on any machine.
func Run(ctx context.Context, o *org.Org, orgOnly bool) (Report, error) {
	snapshot, err := o.Load()
	if err != nil {
		return nil, err
	}
	if !orgOnly {
		// Several areas read the index. The vault's own reports a failure.
		_, _ = o.Keys.Recover(vault.WithoutPrompt(ctx))
	}
	report := make(Report, len(areas))
	var running sync.WaitGroup
	for i, area := range areas {
		if orgOnly && !area.inOrg {
			continue
		}
		running.Go(func() {
			e := &exam{org: o, snapshot: snapshot, findings: []Finding{}}
			summary := area.check(e, ctx)
			report[i] = Check{Area: area.name, Summary: summary, Findings: e.findings}
		})
	}
	running.Wait()
	return slices.DeleteFunc(report, func(c Check) bool { return c.Area == "" }), ctx.Err()
}

// add records err as a finding, and returns that so that it can be filled in.
func (e *exam) add(level Level, subject string, err error) *Finding {
	failure := model.AsError(err)
	finding := Finding{Level: level, Code: failure.Code, Subject: subject, Message: failure.Message, Fix: failure.Fix, Keys: failure.Keys}
	if finding.Fix == "" {
		finding.Fix = "mend what the message names, and check again"
	}
	e.findings = append(e.findings, finding)
	return &e.findings[len(e.findings)-1]
}

// tally sums an area up, such as "2 keys, all set". Beside findings it only counts.
func (e *exam) tally(n int, noun, state string) string {
	switch {
	case len(e.findings) > 0:
		return plain.Count(n, noun)
	case n == 0:
		return "none needed"
	case n == 1:
		return "1 " + noun + ", " + state
	}
	return plain.Count(n, noun) + ", all " + state
}
