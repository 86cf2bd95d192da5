package nav

import (
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

const (
	margin     = 1
	headHeight = 2 // the tabs and their rule
	footHeight = 2 // a rule that carries the toast, and the keys
	// A smaller window gets a request for more room instead of the screen.
	leastWidth, leastHeight = 24, 8
)

// drawn is where the last frame put things, for the mouse.
type drawn struct {
	tabs         []area
	named        bool // the tab bar had room for the product's name
	bodyX, bodyY int
	footer       ui.Footer
}

// View implements tea.Model.
func (h *Host) View() tea.View {
	frame := h.frame()
	if !h.knowsEmoji {
		frame = ui.PlainEmoji(frame)
	}
	if theme.Spins(frame) && h.redrawDue.CompareAndSwap(false, true) {
		time.AfterFunc(theme.SpinnerStep, func() { h.Post(func() { h.redrawDue.Store(false) }) })
	}
	view := tea.NewView(frame)
	view.AltScreen, view.MouseMode, view.WindowTitle = true, tea.MouseModeCellMotion, "patchbay"
	return view
}

func (h *Host) frame() string {
	if h.width < leastWidth || h.height < leastHeight {
		return ui.Center(ui.Wrap("The window is too small.", h.width), h.width, h.height)
	}
	width := h.width - 2*margin
	offer := h.offerLine(width)
	height := h.height - headHeight - footHeight - ui.Height(offer)
	base := h.base()
	trail := h.trail(width)
	switch base.page().Body.(type) {
	case *ui.Form, *ui.Text: // unlike a list, they have no heading to part them from the trail
		if trail != "" && base.Header(width) == "" {
			trail += "\n"
		}
	}
	h.drawn.bodyX, h.drawn.bodyY = margin, headHeight+ui.Height(trail)
	body := ui.Fit(ui.Lines(trail, h.draw(base, width, height-ui.Height(trail))), width, height)
	frame := h.tabBar() + "\n" + withMargin(ui.Lines(body, offer))
	if top := h.top(); top != base {
		frame = h.float(frame, top)
	}
	return frame + "\n" + h.statusRule() + "\n " + h.footer(width)
}

func withMargin(block string) string { return " " + strings.ReplaceAll(block, "\n", " \n ") + " " }

// draw stacks a screen's header, view and status, and moves bodyY down to the view.
func (h *Host) draw(screen Screen, width, height int) string {
	header, status := screen.Header(width), screen.Status(width)
	h.drawn.bodyY += ui.Height(header)
	room := max(height-ui.Height(header)-ui.Height(status), 1)
	view := screen.View(width, room)
	if status != "" && screen.page().Float == 0 {
		view = ui.Fit(view, width, room)
	}
	return ui.Lines(header, view, status)
}

func (h *Host) float(back string, dialog Screen) string {
	const padding = 1
	p := dialog.page()
	width, room := min(p.Float, h.width-2*margin), h.height-footHeight
	inner := width - 4 - 2*padding
	h.drawn.bodyY = 0
	body := h.draw(dialog, inner, room-2-2*padding)
	height := min(ui.Height(body)+2+2*padding, room)
	x, y := (h.width-width)/2, (room-height)/2
	h.drawn.bodyX, h.drawn.bodyY = x+2+padding, h.drawn.bodyY+y+1+padding
	box := ui.Box{Title: theme.Heading.Render(plain.Line(p.Title)), Corner: more(p), Focused: true}
	front := box.Render("\n "+strings.ReplaceAll(body, "\n", "\n "), width, height)
	return ui.Overlay(back, withMargin(front), x-margin, y)
}

func more(p *Page) string {
	if text, ok := p.Body.(*ui.Text); ok {
		return text.More()
	}
	return ""
}

// trail names the screens that esc goes back through. A tab's own screen has none.
func (h *Host) trail(width int) string {
	t := h.tabs[h.active]
	names := []string{t.Title}
	for _, screen := range t.stack[1:] {
		if p := screen.page(); p.Float == 0 && p.Title != "" {
			names = append(names, plain.Line(p.Title))
		}
	}
	names = slices.Compact(names)
	last := len(names) - 1
	if last == 0 {
		return ""
	}
	crumb := " " + theme.Crumb + " "
	way := strings.Join(names[:last], crumb) + crumb
	if ui.Width(way+names[last]) > width {
		way = "…" + crumb
	}
	return theme.Muted.Render(way) + theme.Strong.Render(names[last])
}

// tabBar draws the tabs over a rule that is heavy under the active one. As the window narrows,
// the name goes, then the digits, and then the tabs scroll.
func (h *Host) tabBar() string {
	const gap = 2
	logo := " " + theme.Heading.Render(theme.Logo)
	var brand string
	var labels []string
	fits := func(labels []string) bool { return ui.Width(brand+strings.Join(labels, "  "))+margin <= h.width }
	for _, look := range []struct{ name, digits bool }{{true, true}, {false, true}, {true, false}, {false, false}} {
		if brand = logo + "  "; look.name {
			brand = logo + theme.Strong.Render(" patchbay") + "   "
		}
		h.drawn.named = look.name
		if labels = h.tabLabels(look.digits); fits(labels) {
			break
		}
	}
	first, end := 0, len(labels)
	roomForArrow := func() bool { return end == len(labels) || fits(append(labels[first:end:end], "")) }
	for end-first > 1 && (!fits(labels[first:end]) || !roomForArrow()) {
		if end-1-h.active > h.active-first {
			end--
		} else {
			first++
		}
	}
	if first > 0 {
		brand = theme.Muted.Render(" ‹  ")
	}
	h.drawn.tabs = make([]area, len(labels))
	x := ui.Width(brand)
	for i := first; i < end; i++ {
		h.drawn.tabs[i] = area{x: x, width: ui.Width(labels[i])}
		x += ui.Width(labels[i]) + gap
	}
	bar := brand + strings.Join(labels[first:end], "  ")
	if end < len(labels) {
		bar += theme.Muted.Render(" ›")
	}
	on := h.drawn.tabs[h.active]
	underline := rule(on.x) + theme.Accent.Render(strings.Repeat("━", on.width)) + rule(h.width-on.x-on.width)
	return ui.Pad(bar, h.width) + "\n" + ui.Pad(underline, h.width)
}

func (h *Host) tabLabels(digits bool) []string {
	labels := make([]string, len(h.tabs))
	for i, t := range h.tabs {
		digit, title := theme.Muted, theme.Muted
		if i == h.active {
			digit, title = theme.Accent, theme.Heading
		}
		if labels[i] = title.Render(t.Title); digits {
			labels[i] = digit.Render(strconv.Itoa(i+1)) + " " + labels[i]
		}
	}
	return labels
}

func rule(width int) string { return theme.Faint.Render(strings.Repeat("─", max(width, 0))) }

// statusRule carries what is being waited for or was just done, and how much more there is to read.
func (h *Host) statusRule() string {
	p := h.top().page()
	var left, right string
	if p.busy != nil {
		left = theme.Spinner() + " " + plain.Line(p.busy.label)
	} else if time.Now().Before(h.toastUntil) {
		left = h.toast
	}
	quiet := left == ""
	if quiet && !h.drawn.named && p.Float == 0 && h.width >= 56 {
		left = theme.Strong.Render("patchbay")
	}
	if left != "" {
		left = " " + plain.Cut(left, h.width-4) + " "
	}
	if below := more(p); below != "" && p.Float == 0 && quiet {
		right = " " + below + " "
	} else if p.Float == 0 && quiet {
		right = " " + ui.Hint("ctrl+p", "any action") + " "
		if !h.top().Typing() && len(h.tabs) > 1 {
			right = " " + ui.Hint("1-"+strconv.Itoa(len(h.tabs)), "tabs") + "  " + right
		}
	}
	return ui.Pad(rule(1)+left+rule(h.width-2-ui.Width(left+right))+right+rule(1), h.width)
}

func (h *Host) footer(width int) string {
	set := h.keys()
	var keys, last []ui.Key
	ordered := slices.Concat(set.screen, set.body, set.app)
	if h.top().Typing() {
		ordered = slices.Concat(set.body, set.screen, set.app)
	}
	rank := func(key ui.Key) int { return slices.Index([]string{"space", "enter"}, key.Label()) }
	slices.SortStableFunc(ordered, func(a, b ui.Key) int { return rank(b) - rank(a) })
	for _, key := range ordered {
		switch label := key.Label(); {
		case key.IsQuiet || key.Off != "" || label == "" || label == "f1":
		case label == "esc" || label == "?" || label == "→":
			last = append(last, key)
		default:
			keys = append(keys, key)
		}
	}
	return h.drawn.footer.View(keys, last, width)
}
