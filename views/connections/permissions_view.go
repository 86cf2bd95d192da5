package connections

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

// Status implements nav.Screen. It counts what is ticked, whatever the search shows.
func (s *permissionsStep) Status(width int) string {
	reads := len(s.usualReads)
	summary := theme.Good.Render("Read only")
	switch {
	case s.selecting && len(s.writes) == 0:
		summary = theme.Muted.Render("No write is ticked")
	case s.selecting:
		summary = theme.Warn.Render(plain.Count(len(s.writes), "write")) + ", plus " + plain.Count(reads+len(s.reads), "read")
	case s.wizard.workspace.Local():
		summary += ": " + plain.Count(reads, "read")
	}
	return ui.Spread(summary, theme.Muted.Render("expires in "+plain.Count(s.wizard.days, "day")), width)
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
		strip := s.strip(width, height)
		body = ui.Lines(s.listsView(width, height-ui.Height(strip)), strip)
	}
	return ui.Fit(mode+"\n\n"+body, width, height+modeLines)
}

func (s *permissionsStep) readOnlyView(width int) string {
	w := s.wizard
	about, instead := "every query that the workspace permits", "six setup writes, and more workspace actions"
	var reads string
	if w.workspace.Local() {
		about, instead = "the reads that this role has now, and none that come later", "the role's "+plain.Count(len(w.offer.More), "write")
		reads = ui.Section("Reads", idsView(s.usualReads, len(s.usualReads), theme.Plain, width))
	}
	return ui.Sections(ui.Lines(
		ui.Hang(theme.Done("")+" ", "It can run "+about+".", width),
		ui.Hang(theme.Muted.Render(theme.Cross)+" ", "It can change nothing.", width)),
		ui.Wrap(ui.Hint("space", "lets you choose among "+instead+". None starts ticked."), width), reads)
}

// grantPane shows the grant as it grows, under the whole description of the operation that has the cursor.
func (s *permissionsStep) grantPane(width, height int) string {
	const descriptionLines = 5
	inner := width - 4
	operation, _ := s.focus.Selected()
	about := ui.Box{Title: theme.Strong.Render(plain.Line(operation.ID))}.Render(excerpt(operation.Description, inner, descriptionLines), width, descriptionLines+2)
	height -= ui.Height(about)
	writes := ui.Section("Writes", cmp.Or(idsView(s.writes, max(height/3, 1), theme.Warn, inner), theme.Muted.Render("None yet: space ticks one")))
	reads := slices.Concat(s.reads, s.usualReads)
	// The frame takes two lines, and so does the heading with the gap above it.
	room := height - ui.Height(writes) - 4
	if len(reads) > room {
		room--
	}
	body := ui.Sections(writes, ui.Section("Reads that go with them", idsView(reads, max(room, 1), theme.Plain, inner)))
	return about + "\n" + ui.Box{Title: theme.Strong.Render("This key")}.Render(body, width, height)
}

// strip stands in for the side pane: Masheev's nine reads, or the description of a connector's tool, which is often long.
func (s *permissionsStep) strip(width, height int) string {
	const lines, shortestList = 3, 8
	if height < 1+lines+shortestList {
		return ""
	}
	operation, ok := s.more.Selected()
	title, text := plain.Cut(plain.Line(operation.ID), width), operation.Description
	if !s.wizard.workspace.Local() {
		title, text = "Reads that go with any write", strings.Join(s.usualReads, ", ")
	} else if !ok {
		return ""
	}
	return ruled(theme.Muted.Render(title), "", width) + "\n" + ui.Fit(theme.Muted.Render(excerpt(text, width, lines)), width, lines)
}

// excerpt wraps the start of a text to at most this many lines.
func excerpt(text string, width, most int) string {
	const longestCell = 4
	lines := strings.Split(ui.Wrap(plain.Line(text[:min(len(text), longestCell*max(width, 1)*(most+1))]), width), "\n")
	if len(lines) > most {
		lines = append(lines[:most-1], plain.Cut(lines[most-1]+" "+lines[most]+" …", width))
	}
	return strings.Join(lines, "\n")
}

func ruled(left, right string, width int) string {
	return left + " " + theme.Faint.Render(strings.Repeat("─", max(width-ui.Width(left+right)-1, 0))) + right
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
	if all := len(list.Items()); all > 0 {
		count += theme.Muted.Render(" " + strconv.Itoa(ticked) + " of " + strconv.Itoa(all) + " ticked")
	}
	return ruled(style.Render(name), count, width)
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
