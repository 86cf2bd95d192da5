package plugins

import (
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/integration"
	"patchbay/theme"
	"patchbay/ui"
)

const (
	// sideBySide is the least width at which two modes stand next to each other.
	sideBySide = 40
	modeGap    = 2
)

func (t *Tab) card(p model.Plugin, width int) string {
	state, keys := checks(p.Checks, width), p.Keys
	if p.Mode != nil {
		state, keys = modes(p, width), nil
		if !t.onePane {
			state = ui.Sections(modeLine(p, width), state)
		}
		for _, mode := range p.Modes {
			keys = append(keys, mode.Keys...)
		}
	}
	return ui.Sections(
		ui.Wrap(p.Description, width),
		state,
		ui.Facts(width, "Keys", keyFacts(keys), "Brings", brings(p.Brings, t.missing[p.ID])),
		hints(t.actions(p), width),
	)
}

func modeLine(p model.Plugin, width int) string {
	choice := *p.Mode
	if choice.Effective == integration.NoMode && running(p.PluginState) {
		choice.Effective = "…"
	}
	return ui.Spread(theme.Strong.Render(choice.String()), ui.Hint("m", "switch"), width)
}

func modes(p model.Plugin, width int) string {
	if width < sideBySide {
		return ui.Sections(mode(p.Modes[0], width), mode(p.Modes[1], width))
	}
	half := (width - modeGap) / 2
	left, right := mode(p.Modes[0], half), mode(p.Modes[1], width-half-modeGap)
	return ui.Beside(ui.Fit(left, half, max(ui.Height(left), ui.Height(right))), modeGap, right)
}

func mode(m model.PluginMode, width int) string {
	name, rule := theme.Muted.Render(theme.Ring+" "+m.Name), theme.Faint.Render(strings.Repeat("─", width))
	if m.Active {
		name, rule = theme.Accent.Render(theme.Dot+" "+m.Name), theme.Accent.Render(strings.Repeat("━", width))
	}
	_, word := standing(m.PluginState)
	return ui.Lines(ui.Spread(name, word, width), rule, ui.Wrap(theme.Muted.Render("$ "+m.Billing), width), checks(m.Checks, width))
}

func checks(all []model.PluginCheck, width int) string {
	lines := make([]string, len(all))
	for i, check := range all {
		mark, detail := theme.Muted.Render(theme.Ring), theme.Muted.Render(check.Detail)
		switch {
		case check.Running:
			mark = theme.Spinner()
		case check.Unsure:
			mark = theme.Warn.Render("?")
		case check.Broken:
			mark = theme.Failed("")
		case check.OK:
			mark = theme.Done("")
		}
		gap := "  "
		if check.Detail != "" && ui.Width(check.Label+check.Detail)+4 > width {
			gap = "\n"
		}
		lines[i] = ui.Hang(mark+" ", strings.TrimSpace(check.Label+gap+detail), width)
	}
	return ui.Lines(lines...)
}

func keyFacts(keys []model.KeyPresence) string {
	lines := make([]string, len(keys))
	for i, key := range keys {
		lines[i] = having(key.Present, plain.Line(key.Name), "(not set)")
	}
	return ui.Lines(lines...)
}

func brings(all, missing model.Brings) string {
	var lines []string
	for _, id := range all.Connectors {
		lines = append(lines, having(!slices.Contains(missing.Connectors, id), id+" connector", "(a adds it)"))
	}
	for _, id := range all.Skills {
		lines = append(lines, having(!slices.Contains(missing.Skills, id), id+" skill", "(a adds it)"))
	}
	if len(all.Tools) > 0 {
		lines = append(lines, having(true, plain.Count(len(all.Tools), "API tool"), ""))
	}
	return ui.Lines(lines...)
}

func having(has bool, name, otherwise string) string {
	if has {
		return theme.Done("") + " " + name
	}
	return theme.Muted.Render(theme.Ring) + " " + name + theme.Muted.Render(" "+otherwise)
}

// hints sets the keys out in as many columns as fit.
func hints(keys []ui.Key, width int) string {
	column := 0
	for _, key := range keys {
		column = max(column, ui.Width(ui.Hint(key.Label(), key.Long))+2)
	}
	var lines []string
	for some := range slices.Chunk(keys, max((width+2)/column, 1)) {
		line := ""
		for _, key := range some {
			line += ui.Pad(ui.Hint(key.Label(), key.Long), column)
		}
		lines = append(lines, plain.Cut(strings.TrimRight(line, " "), width))
	}
	return ui.Lines(lines...)
}
