package discover

import (
	"context"
	"fmt"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// details are the entries of the offer that the pane last showed.
type details struct {
	ref  string
	ways []model.Entry // empty until they have been read
	way  int
	err  error
}

// selected returns the entry under the cursor, if it has been read, and the number of ways to run it.
func (t *Tab) selected() (entry model.Entry, ways int) {
	item, ok := t.list.Selected()
	if !ok {
		return entry, 0
	}
	offer := item.offer()
	if offer.Verified {
		entry, _ = discover.Builtin(offer.Ref)
		return entry, 1
	}
	if t.shown.ref != offer.Ref || len(t.shown.ways) == 0 {
		return entry, 0
	}
	return t.shown.ways[t.shown.way], len(t.shown.ways)
}

func (t *Tab) read(item listed) {
	ref := item.offer().Ref
	nav.Do(t, func(context.Context) ([]model.Entry, error) { return item.offers.Lookup(ref) }, func(ways []model.Entry, err error) {
		if t.shown.ref == ref {
			t.shown = details{ref: ref, ways: ways, err: err}
		}
	})
}

func (t *Tab) detail(item listed, width int) string {
	offer := item.offer()
	standing := theme.Info.Render(theme.Dot + " verified")
	var problem error
	if !offer.Verified {
		if t.shown.ref != offer.Ref {
			t.shown = details{ref: offer.Ref}
			t.Post(func() { t.read(item) })
		}
		standing, problem = theme.Attention("not reviewed"), t.shown.err
	}
	entry, ways := t.selected()
	head := ui.Sections(
		ui.Wrap(ui.Dotted(standing, plain.Line(offer.Category)), width),
		ui.Wrap(plain.Line(offer.Description), width))
	if ways == 0 {
		return ui.Sections(head, ui.Problem(problem, width))
	}
	var signIn, way, server string
	if entry.Unusable == "" {
		server = serverSection(entry.Server, width)
	}
	if entry.OAuth {
		signIn = "in the browser"
	}
	if ways > 1 {
		way = entry.Via + theme.Muted.Render(fmt.Sprintf(" (%d of %d)", t.shown.way+1, ways))
	}
	return ui.Sections(head,
		ui.Problem(discover.CheckUsable(entry), width),
		ui.Facts(width, "By", entry.Vendor, "Added", t.addedAs(offer.Ref), "Source", entry.Source, "Site", theme.Link.Render(entry.Site), "Way", way, "Sign-in", signIn),
		server,
		ui.Section("Asks for", questions(entry, width)),
		ui.Wrap(theme.Muted.Render(entry.Note), width))
}

func (t *Tab) addedAs(ref string) string {
	var lines []string
	for _, connector := range t.inOrg.copies[ref] {
		line := "as " + theme.Strong.Render(connector.ID)
		if newer := t.inOrg.newer[connector.ID]; newer != "" {
			line += theme.Warn.Render(" " + theme.Newer + " " + plain.Line(newer) + " is newer")
		}
		lines = append(lines, line)
	}
	return ui.Lines(lines...)
}

func serverSection(server model.Server, width int) string {
	title := "Runs"
	if server.Transport == model.HTTP {
		title = "Connects to"
	}
	return ui.Section(title, ui.Wrap(theme.Info.Render(plain.Text(discover.CommandLine(server))), width))
}

func questions(entry model.Entry, width int) string {
	var lines []string
	question := func(name, kind string, optional bool, description string) {
		if optional {
			kind = "optional " + kind
		}
		lines = append(lines, ui.Wrap(name+" "+theme.Muted.Render("("+kind+")"), width))
		if description != "" {
			lines = append(lines, ui.Hang("  ", theme.Muted.Render(description), width))
		}
	}
	for _, key := range entry.Keys {
		question(key.Name, "key", key.Optional, key.Description)
		if key.SignupURL != "" {
			lines = append(lines, ui.Hang("  ", theme.Link.Render(key.SignupURL), width))
		}
	}
	for _, field := range entry.Fields {
		question(field.Name, "setting", field.Optional || field.Default != "", field.Description)
	}
	return strings.Join(lines, "\n")
}
