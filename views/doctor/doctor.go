// Package doctor is the screen that checks the setup, with a key for each fix.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/doctor"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/clients"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// Screen lists the findings, and under them the areas in which there are none.
type Screen struct {
	nav.Page
	org  *org.Org
	list ui.List[item]
}

// item is a finding, or an area with none: then Level is empty.
type item struct {
	doctor.Finding
	area, summary string
}

// New makes the screen.
func New(o *org.Org) *Screen {
	s := &Screen{org: o}
	s.Title = "Doctor"
	s.list = ui.List[item]{Noun: "result", Row: row, Detail: s.detail}
	s.Body = &s.list
	return s
}

// Refresh checks again, so a finding goes as soon as it is mended.
func (s *Screen) Refresh() {
	nav.Load(s, func(ctx context.Context) (doctor.Report, error) { return doctor.Run(ctx, s.org, false) }, func(report doctor.Report, err error) {
		var items []item
		for _, check := range report {
			if len(check.Findings) == 0 {
				items = append(items, item{area: check.Area, summary: check.Summary})
			}
			for _, finding := range check.Findings {
				items = append(items, item{Finding: finding, area: check.Area})
			}
		}
		order := []doctor.Level{doctor.Fault, doctor.Warning, ""}
		slices.SortStableFunc(items, func(a, b item) int { return slices.Index(order, a.Level) - slices.Index(order, b.Level) })
		s.list.SetItems(items)
		s.list.Note, s.list.Err = report.Verdict(), err
	})
}

func row(it item) ui.Row {
	r := ui.Row{ID: fmt.Sprint(it.area, it.Subject, it.Message), Title: it.Subject, Note: it.Message + it.summary, Badge: theme.Muted.Render(it.area), Keywords: it.area}
	switch it.Level {
	case doctor.Fault:
		r.Mark, r.Group = theme.Failed(""), "Faults"
	case doctor.Warning:
		r.Mark, r.Group = theme.Attention(""), "Warnings"
	default:
		r.Mark, r.Group, r.Title, r.Badge = theme.Done(""), "Fine", it.area, ""
	}
	return r
}

func (s *Screen) detail(it item, width int) string {
	if it.Level == "" {
		return ui.Sections(theme.Done("nothing to fix"), ui.Wrap(plain.Line(it.summary), width))
	}
	hint := ""
	if fix := s.fix(it); fix.Off == "" {
		hint = ui.Hint(fix.Label(), fix.Help)
	}
	return ui.Sections(ui.Wrap(plain.Line(it.Message), width), ui.Section("Fix", ui.Wrap(plain.Line(it.Fix), width)), hint)
}

// Keys implements nav.Screen.
func (s *Screen) Keys() []ui.Key {
	selected, _ := s.list.Selected()
	return []ui.Key{s.fix(selected), ui.Bind("r", "check again", func() {
		s.Refresh()
		s.Toast("Checking again")
	})}
}

// fix is enter for a finding: it mends it, or goes to where that is done.
func (s *Screen) fix(it item) ui.Key {
	goTo := func(help, tab, id string) ui.Key { return ui.Bind("enter", help, func() { s.GoTo(tab, id) }) }
	switch {
	case len(it.Keys) > 0:
		return ui.Bind("enter", "set the key", func() { flows.SetKeys(s, s.org, it.Keys, s.Refresh) })
	case it.Code == model.SecretInHeader && it.Connector != "":
		return goTo("show the connector", "Connectors", it.Connector)
	case it.Connector != "" || it.Code == model.Untrusted:
		key := flows.Fix(s, s.org, it.Connector, &model.Error{Code: it.Code}, s.Refresh)
		key.Names = append([]string{"enter"}, key.Names...)
		return key
	case it.Level != "" && it.area == "clients":
		return ui.Bind("enter", "show the clients", func() { s.Push(clients.New(s.org)) })
	case it.Level != "" && it.area == "connections":
		return goTo("show the connections", "Connections", "")
	}
	return ui.Bind("enter", "edit the file", func() { s.Edit(it.File, s.Refresh) }).Unless(it.File == "", "there is nothing to do from here")
}
