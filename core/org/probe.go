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
	if absent := c.Server.Tools.Absent(report.Tools); report.Err == nil && absent != nil {
		observer.Warning("its tools list names " + plain.Count(len(absent), "tool") + " that the server does not have: " + strings.Join(absent, ", "))
	}
	servers.Close()
	mu.Lock()
	defer mu.Unlock()
	report.Warnings = slices.Clone(warnings)
	return report
}

// TestByID tests a connector of the catalog. Only an unknown id is an error: an entry that cannot run fails its test.
func (o *Org) TestByID(ctx context.Context, id string, observer model.Observer) (model.TestReport, error) {
	c, heldBack, err := o.Approved(id)
	if model.Is(err, model.NotFound) {
		return model.TestReport{}, err
	} else if err != nil {
		return model.TestReport{Connector: c, Err: err}, nil
	}
	if heldBack != "" && observer.Warning != nil {
		observer.Warning(heldBack)
	}
	report := o.Test(ctx, c, observer)
	if heldBack != "" {
		report.Warnings = slices.Insert(report.Warnings, 0, heldBack)
	}
	return report, nil
}
