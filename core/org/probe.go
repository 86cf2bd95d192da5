package org

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
)

const mostWarnings = 20

// Test starts a connector, lists its tools, which fills the cache, and stops it.
// The connector is one that Connector or Runnable gave, or one that is about to be added.
func (o *Org) Test(ctx context.Context, c model.Connector, observer model.Observer) model.TestReport {
	report, began := model.TestReport{Connector: c}, time.Now()
	var mu sync.Mutex
	var warnings []string
	passOn := observer.Warning
	observer.Warning = func(text string) {
		mu.Lock()
		defer mu.Unlock()
		if len(warnings) < mostWarnings {
			if warnings = append(warnings, text); passOn != nil {
				passOn(text)
			}
		}
	}
	servers := o.Pool("")
	member := servers.Add(c, observer)
	if report.Err = member.Start(ctx); report.Err == nil {
		report.Tools, report.Err = member.Tools(ctx)
		report.Info = member.Info()
	}
	report.Took = time.Since(began)
	if absent := absentTools(c.Server.Tools, report.Tools); report.Err == nil && absent != nil {
		observer.Warning("its tools list names " + plain.Count(len(absent), "tool") + " that the server does not have: " + strings.Join(absent, ", "))
	}
	servers.Close()
	mu.Lock()
	defer mu.Unlock()
	report.Warnings = slices.Clone(warnings)
	return report
}

func absentTools(allowed model.Allowlist, tools []model.Tool) (absent []string) {
	if allowed.All() {
		return nil
	}
	has := map[string]bool{model.NoTools: true}
	for _, tool := range tools {
		has[tool.Name] = true
	}
	for _, name := range allowed {
		if !has[name] {
			absent = append(absent, name)
		}
	}
	return absent
}
