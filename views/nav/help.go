package nav

import (
	"slices"
	"strconv"

	"patchbay/theme"
	"patchbay/ui"
)

func (h *Host) openHelp() {
	set := h.keys()
	here := slices.Concat(set.screen, set.body)
	isMotion := func(key ui.Key) bool { return key.IsMotion }
	moving := slices.DeleteFunc(slices.Clone(here), func(key ui.Key) bool { return !isMotion(key) })
	here = slices.DeleteFunc(here, isMotion)
	everywhere := foldDigits(set.app)
	if h.top().Typing() {
		moving = append(moving, ui.Bind("ctrl+u", "delete to the start", nil), ui.Bind("ctrl+w", "delete a word", nil))
	}
	const columnWidth = 34
	help := &Dialog{Page: Page{Title: "Help", Float: 2*columnWidth + 10}, Text: func(width int) string {
		if width < 2*columnWidth {
			return ui.Sections(keyTable("Here", here, width), keyTable("Moving", moving, width), keyTable("Everywhere", everywhere, width))
		}
		half := width/2 - 1
		left := keyTable("Here", here, half)
		right := ui.Sections(keyTable("Everywhere", everywhere, half), keyTable("Moving", moving, half))
		return ui.Beside(ui.Fit(left, half, max(ui.Height(left), 1)), 2, right)
	}}
	h.top().page().Push(help)
}

// foldDigits turns the keys that go to each tab into one.
func foldDigits(keys []ui.Key) []ui.Key {
	var folded []ui.Key
	for _, key := range keys {
		switch digit, _ := strconv.Atoi(key.Label()); digit {
		case 0:
			folded = append(folded, key)
		case 1:
			folded = append(folded, ui.Bind("1", "go to a tab", nil))
		default:
			folded[len(folded)-1].Names = []string{"1-" + key.Label()}
		}
	}
	return folded
}

// keyTable lists keys, with those that are off now muted at the end.
func keyTable(title string, keys []ui.Key, width int) string {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key ui.Key) bool { return len(key.Names) == 0 })
	slices.SortStableFunc(keys, func(a, b ui.Key) int { return min(len(a.Off), 1) - min(len(b.Off), 1) })
	const widest = 9
	labels, column := make([]string, len(keys)), 0
	for i, key := range keys {
		if labels[i] = key.Label(); len(key.Names) > 1 && ui.Width(labels[i]+ui.KeyLabel(key.Names[1])) < widest {
			labels[i] += " " + ui.KeyLabel(key.Names[1])
		}
		column = max(column, ui.Width(labels[i]))
	}
	lines := make([]string, len(keys))
	for i, key := range keys {
		label, name := theme.Accent, theme.Plain
		if key.Off != "" {
			label, name = theme.Muted, theme.Muted
		}
		lines[i] = ui.Hang(label.Render(ui.Pad(labels[i], column))+"  ", name.Render(key.Name()), width)
	}
	return ui.Section(title, ui.Lines(lines...))
}
