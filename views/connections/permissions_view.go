package connections

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/theme"
	"patchbay/ui"
)

// Status implements nav.Screen. It counts what is ticked, whatever the search shows.
func (s *permissionsStep) Status(width int) string {
	reads := len(s.wizard.offer.Reads)
	summary := theme.Good.Render("Read only")
	switch {
	case s.selecting && len(s.writes) == 0:
		summary = theme.Muted.Render("No write is ticked")
	case s.selecting:
		summary = theme.Warn.Render(plain.Count(len(s.writes), "write")) + ", plus " + plain.Count(reads+len(s.reads), "read")
	case s.wizard.workspace.Local():
		summary += ": " + plain.Count(reads, "read")
	}
	return theme.Faint.Render(strings.Repeat("─", width)) + "\n" +
		ui.Spread(summary, theme.Muted.Render("expires in "+plain.Count(s.wizard.days, "day")), width)
}

func (s *permissionsStep) View(width, height int) string {
	chosen := 0
	if s.selecting {
		chosen = 1
	}
	mode := ui.Radio([]string{"Read only", "Selected operations"}, chosen)
	if place := theme.Muted.Render(s.wizard.place()); ui.Width(mode+place) < width {
		mode = ui.Spread(mode, place, width)
	}
	height -= modeLines
	var body string
	switch s.listWidth = width; {
	case !s.selecting:
		body = s.readsPane.View(width, height)
	case width >= sidePaneFrom:
		side := min(width/3, 48)
		s.listWidth = width - side - 1
		body = ui.Beside(s.listsView(s.listWidth, height), 1, s.grantPane(side, height))
	default:
		reads := s.readsStrip(width, height)
		body = ui.Lines(s.listsView(width, height-ui.Height(reads)), reads)
	}
	return ui.Fit(mode+"\n\n"+body, width, height+modeLines)
}

func (s *permissionsStep) readOnlyView(width int) string {
	w := s.wizard
	about := "The agent can run every query that the workspace permits, and can change nothing."
	var reads string
	if w.workspace.Local() {
		about = "The agent can run the reads that this role has now, and can change nothing. A tool that comes later is not added."
		reads = ui.Section("Reads", idsView(connection.IDs(w.offer.Reads), len(w.offer.Reads), theme.Plain, width))
	}
	return ui.Sections(ui.Wrap(about, min(width, 80)), ui.Hint("space", "selects writes instead, one by one"), reads)
}

func (s *permissionsStep) grantPane(width, height int) string {
	grant := model.Connection{Writes: s.writes, Reads: append(connection.IDs(s.wizard.offer.Reads[:min(len(s.wizard.offer.Reads), height)]), s.reads...)}
	writes := theme.Muted.Render("None yet: space ticks one")
	if len(grant.Writes) > 0 {
		writes = idsView(grant.Writes, max(height/2-2, 1), theme.Warn, width-4)
	}
	body := ui.Sections(ui.Section("Writes", writes), ui.Section("Reads that go with them", idsView(grant.Reads, height, theme.Plain, width-4)))
	return ui.Box{Title: theme.Strong.Render(plain.Line(s.wizard.name))}.Render(body, width, height)
}

// readsStrip shows the reads that go with any write, where there is no room for the side pane.
func (s *permissionsStep) readsStrip(width, height int) string {
	const mostLines, shortestList = 3, 8
	reads := s.wizard.offer.Reads
	if height < mostLines+shortestList || len(reads) == 0 {
		return ""
	}
	ids := plain.Line(strings.Join(connection.IDs(reads[:min(len(reads), width)]), ", "))
	lines := strings.Split(ui.Wrap("With any write: "+ids, width), "\n")
	if len(lines) > mostLines {
		lines = append(lines[:mostLines-1], plain.Cut(lines[mostLines-1], width-2)+" …")
	}
	return theme.Muted.Render(strings.Join(lines, "\n"))
}

// listsView stacks the two lists. Where both do not fit, Setup folds to its title while the search has the cursor.
func (s *permissionsStep) listsView(width, height int) string {
	const roomToSearch = 8
	var setup string
	if all := len(s.setup.Items()); all > 0 {
		setup = s.title("Setup", &s.setup, width)
		if s.focus == &s.setup || height >= 1+all+roomToSearch {
			// The list's own first line is its filter, which six rows do not need.
			_, rows, _ := strings.Cut(s.listView(&s.setup, width, 1+min(all, max(height-2, 1))), "\n")
			setup += "\n" + rows
		}
		if height >= 2+all+roomToSearch {
			setup += "\n"
		}
	}
	s.setupTop, s.moreTitleAt = modeLines, modeLines+ui.Height(setup)
	s.moreTop = s.moreTitleAt + 1
	room := height - ui.Height(setup) - 1
	caveat := s.caveat(width)
	if ui.Height(caveat) > room-3 && len(s.more.Items()) > 0 {
		caveat = ""
	}
	var more string
	if len(s.more.Items()) > 0 && room > 1 {
		s.more.Note = ""
		if !s.more.Typing() && s.more.Query() == "" {
			s.more.Note = ui.Hint("/", "searches ids and descriptions")
		}
		more = s.listView(&s.more, width, room-ui.Height(caveat))
	}
	return ui.Fit(ui.Lines(setup, s.title(moreTitle, &s.more, width), more, caveat), width, height)
}

func (s *permissionsStep) listView(list *checklist, width, height int) string {
	view := list.View(width, height)
	if list == s.focus {
		return view
	}
	// Only one list shows a cursor.
	lines := strings.Split(view, "\n")
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(ansi.Strip(line), theme.Pointer); ok {
			lines[i] = " " + rest
		}
	}
	return strings.Join(lines, "\n")
}

func (s *permissionsStep) title(name string, list *checklist, width int) string {
	style, ticked := theme.Strong, len(s.setup.Ticked())
	if list == s.focus {
		style = theme.Heading
	}
	count := ""
	if list == &s.more {
		if ticked = len(s.writes) + len(s.reads) - ticked; s.looking {
			count = " " + theme.Spinner()
		} else if !s.wizard.workspace.Local() {
			name += theme.Muted.Render(" (may be partial)")
		}
	}
	count += theme.Muted.Render(" " + strconv.Itoa(ticked) + " of " + strconv.Itoa(len(list.Items())) + " ticked")
	return style.Render(name) + " " + theme.Faint.Render(strings.Repeat("─", max(width-ui.Width(name+count)-1, 0))) + count
}

func (s *permissionsStep) caveat(width int) string {
	text := theme.Muted.Render("Masheev shows a terminal only what your saved connections can see. ") +
		ui.Hint("+", "takes an id. ") + ui.Hint("l", "links by OAuth, whose consent screen has the full list.")
	switch {
	case !s.wizard.workspace.Local():
	case len(s.more.Items()) == 0:
		text = theme.Muted.Render("This role allows no write. Tick one for its connector under Connectors first.")
	default:
		return ""
	}
	return ui.Hang("  ", text, width)
}
