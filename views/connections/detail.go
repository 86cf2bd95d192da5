package connections

import (
	"strconv"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/theme"
	"patchbay/ui"
)

const (
	endsSoon   = 12 * time.Hour
	dateLayout = "2 Jan 2006, 15:04"
	// mostListed keeps a pane that is drawn on every key quick, whatever the size of a grant.
	mostListed = 200
)

func (t *Tab) detail(one model.Connection, width int) string {
	now := time.Now()
	kind, about := "agent key", ""
	if one.Kind == model.OAuthLink {
		kind, about = "OAuth connection", "Masheev does not list its permissions or its end. "+connection.LinkLifetime
	}
	where := t.workspace.Slug
	if one.Workspace == "" {
		where = "unknown: it may be another"
	}
	held := ""
	if one.SavedAs != "" {
		held = "in the vault as " + one.SavedAs
	} else if one.Held() {
		held = "linked from here"
	}
	if one.Unlisted {
		about = "No list of the workspace shows this connection: patchbay knows it only by the credential that it holds."
	}
	return ui.Sections(
		lifeBar(one, now, width),
		ui.Facts(width,
			"Kind", kind,
			"Workspace", plain.Line(where),
			"Role", plain.Line(one.Role),
			"Last use", strings.TrimPrefix(one.LastUse(now), "used "),
			"Created", date(one.CreatedAt),
			"Expires", date(one.ExpiresAt),
			"Scopes", plain.Line(strings.Join(one.Scopes, " ")),
			"Held", plain.Line(held),
			"Id", plain.Line(one.ID)),
		ui.Wrap(theme.Muted.Render(about), width),
		ui.Sections(grantView(one, mostListed, width)),
	)
}

func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(dateLayout)
}

// lifeBar shows how much of a key's life is left.
func lifeBar(one model.Connection, now time.Time, width int) string {
	life := one.ExpiresAt.Sub(one.CreatedAt)
	if one.CreatedAt.IsZero() || life <= 0 {
		return ""
	}
	left := " " + one.TimeLeft(now)
	return theme.Bar(float64(one.ExpiresAt.Sub(now))/float64(life), min(width-ui.Width(left), 32)) + left
}

// grantView lists what a connection may do, up to most ids of each kind.
func grantView(grant model.Connection, most, width int) (writes, reads string) {
	heading := func(title string, ids []string) string {
		return title + theme.Muted.Render(" "+strconv.Itoa(len(ids)))
	}
	writes = ui.Section(heading("Writes", grant.Writes), idsView(grant.Writes, most, theme.Warn, width))
	reads = ui.Section(heading("Reads", grant.Reads), idsView(grant.Reads, most, theme.Plain, width))
	if grant.Mode == model.ReadMode {
		writes = ui.Section("Writes", theme.Good.Render("None: read only"))
		if reads == "" {
			reads = ui.Section("Reads", ui.Wrap("Every query that the workspace permits", width))
		}
	}
	return writes, reads
}

// idsView sets ids in as many columns as fit. None is cut short, since the person consents to exactly these.
func idsView(ids []string, most int, style theme.Style, width int) string {
	const gap = 3
	shown, column := make([]string, min(len(ids), most)), 0
	for i := range shown {
		shown[i] = plain.Line(ids[i])
		column = max(column, ui.Width(shown[i])+gap)
	}
	if len(shown) == 0 {
		return ""
	}
	columns := max((width+gap)/column, 1)
	lines := make([]string, (len(shown)+columns-1)/columns)
	for i, id := range shown {
		if row := i % len(lines); i+len(lines) < len(shown) {
			lines[row] += style.Render(ui.Pad(id, column))
		} else if columns > 1 {
			lines[row] += style.Render(id)
		} else {
			lines[row] = ui.Wrap(style.Render(id), width)
		}
	}
	if len(ids) > most {
		lines = append(lines, theme.Muted.Render("and "+strconv.Itoa(len(ids)-most)+" more"))
	}
	return ui.Lines(lines...)
}
