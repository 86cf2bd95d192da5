package connectors

import (
	"context"
	"path/filepath"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/flows"
)

// details are what is known of a connector without starting it or opening the vault.
type details struct {
	org.ConnectorSummary
	stamp   string
	newer   string
	secrets int
	signIn  model.SignInState
}

func readDetails(ctx context.Context, o *org.Org, snapshot *org.Snapshot) map[string]details {
	known := make(map[string]details, len(snapshot.Connectors))
	summaries, newer := o.Summaries(snapshot), discover.Newer(o.Home, snapshot.Connectors)
	for _, c := range snapshot.Connectors {
		if ctx.Err() != nil {
			break
		}
		known[c.ID] = details{
			ConnectorSummary: summaries.Connector(c.ID),
			stamp:            o.Dialer.Stamp(c), newer: newer[c.ID], secrets: len(org.FindSecrets(c)), signIn: o.Auth.State(c),
		}
	}
	return known
}

// trouble is what keeps a connector from working, as far as is known.
func (t *Tab) trouble(it item) error {
	test := t.tests[it.ID]
	switch missing := it.row.MissingKeys(); {
	case it.waits:
		return model.Errorf(model.Untrusted, "it was changed outside patchbay, and the change waits for trust")
	case len(missing) > 0:
		return keys.Missing(missing)
	case test != nil && (test.running() || test.err != nil):
		return test.err
	case t.known[it.ID].signIn == model.SignInNeeded:
		return model.Errorf(model.NeedsSignIn, "%s needs sign-in", it.ID)
	}
	return nil
}

func (t *Tab) row(it item) ui.Row {
	if it.problem != nil {
		return flows.ProblemRow(it.problem)
	}
	row := ui.Row{Title: it.ID, Note: it.Description, Keywords: strings.Join(it.Tags, " ") + " " + strings.Join(it.row.Roles, " ")}
	if row.Group = "In a role"; len(it.row.Roles) == 0 {
		row.Group = "In no role"
	}
	known, test := t.known[it.ID], t.tests[it.ID]
	switch err := t.trouble(it); {
	case test.running() && !test.begun:
		row.Mark, row.Badge = theme.Spinner(), theme.Muted.Render("queued")
	case test.running():
		row.Mark, row.Badge = theme.Spinner(), theme.Info.Render([]string{"keys", "starting", "opening", "listing"}[test.step])
	case flows.WaitsFor(err) != "":
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render(flows.WaitsFor(err))
	case err != nil:
		row.Mark, row.Badge = theme.Failed(""), theme.Bad.Render("failed")
	case known.secrets > 0:
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render("secret in file")
	case test != nil:
		row.Mark, row.Badge = theme.Done(""), theme.Good.Render(plain.Count(test.tools, "tool"))+theme.Muted.Render(" "+plain.Duration(test.took))
	case t.known == nil:
		row.Mark = " " // for the moment until the caches have been read
	case known.Listed && known.Reads+known.Writes == 0:
		row.Mark, row.Badge = theme.Muted.Render(theme.Stopped), theme.Muted.Render("0 allowed")
	case known.Listed:
		row.Mark, row.Badge = theme.Good.Render(theme.Dot), theme.Muted.Render(plain.Number(known.Reads+known.Writes)+" allowed")
	default:
		row.Mark, row.Badge = theme.Muted.Render(theme.Ring), theme.Muted.Render("untested")
	}
	if known.newer != "" {
		row.Badge = theme.Info.Render(theme.Newer+" "+plain.Line(known.newer)) + " " + row.Badge
	}
	return row
}

func (t *Tab) detail(it item, width int) string {
	if it.problem != nil {
		return flows.ProblemDetail(it.problem, width)
	}
	known := t.known[it.ID]
	roles := theme.Muted.Render("none, so no agent gets it") + "\n" + ui.Hint("g", "gives it to one")
	if len(it.row.Roles) > 0 {
		roles = strings.Join(it.row.Roles, ", ")
	}
	var keyLines, report []string
	for _, key := range it.row.Keys {
		if key.Present {
			keyLines = append(keyLines, theme.Done("")+" "+plain.Line(key.Name))
		} else {
			keyLines = append(keyLines, theme.Attention("")+" "+plain.Line(key.Name)+theme.Warn.Render(" missing"))
		}
	}
	var signIn, newer string
	if known.signIn == model.SignedIn {
		signIn = theme.Done("signed in")
	}
	if known.newer != "" {
		newer = theme.Info.Render(theme.Newer+" "+plain.Line(known.newer)+" is in the registry") + "\n" + theme.Muted.Render("Discover updates it")
	}
	if test := t.tests[it.ID]; test != nil && test.begun {
		report = test.steps.Render(width)
		for _, warning := range test.warnings {
			report = append(report, ui.Hang(theme.Attention("")+" ", plain.Text(warning), width))
		}
	}
	if t.known != nil && !known.Listed && report == nil && t.trouble(it) == nil {
		report = []string{ui.Hint("enter", "starts it, to try its tools")}
	}
	return ui.Sections(
		t.advice(it, width),
		ui.Wrap(plain.Text(it.Description), width),
		ui.Lines(report...),
		ui.Facts(width,
			"Tools", allowedTools(it.Server.Tools, known), "Roles", roles, "Keys", ui.Lines(keyLines...), "Account", signIn,
			"Token from", plain.Line(strings.Join(it.Server.BearerCommand, " ")),
			"Source", ui.Lines(plain.Line(it.Source), newer), "File", plain.Line(t.inOrg(it.path))),
		ui.Section("Server", ui.Wrap(theme.Info.Render(plain.Text(flows.CommandLine(it.Connector))), width)),
		ui.Section("Allowed reads", toolNames(known.ReadNames, theme.Good, width)),
		ui.Section("Allowed writes", toolNames(known.WriteNames, theme.Warn, width)))
}

// inOrg shortens the path of one of the org's files.
func (t *Tab) inOrg(path string) string {
	return strings.TrimPrefix(path, t.org.Dir+string(filepath.Separator))
}

func toolNames(names []string, style theme.Style, width int) string {
	const most, longest = 40, 64
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, style.Render(plain.Cut(plain.Line(name), longest)))
	}
	if len(names) > most {
		shown = append(shown, theme.Muted.Render("and "+plain.Number(len(names)-most)+" more"))
	}
	return ui.Wrap(strings.Join(shown, theme.Muted.Render(",")+" "), width)
}

// advice says what is wrong, and the key that mends it.
func (t *Tab) advice(it item, width int) string {
	err := t.trouble(it)
	if err == nil && t.known[it.ID].secrets > 0 {
		return ui.Hang(theme.Attention("")+" ", "its file holds a secret in clear\n"+ui.Hint("m", "move it to the vault"), width)
	}
	if err == nil {
		return ""
	}
	return flows.Trouble(err, flows.Fix(t, t.org, it.ID, err, nil), width)
}

func allowedTools(allowed model.Allowlist, known details) string {
	summary := plain.Number(len(allowed)) + " allowed"
	if allowed.None() {
		return theme.Warn.Render("none allowed") + "\n" + ui.Hint("w", "chooses them")
	}
	if allowed.All() {
		summary = "every tool, future ones too"
	}
	if !known.Listed {
		return summary
	}
	return ui.Lines(summary, ui.ReadsAndWrites(known.Reads, known.Writes), theme.Muted.Render(plain.Tokens(known.Tokens)))
}
