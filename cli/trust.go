package cli

import (
	"context"
	"io"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/theme"
)

func newTrustCmd(e *env) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Review and approve outside changes to an org under git",
		Long: "A pull can change what a connector runs and which keys it gets. So in an org under git, a change\n" +
			"that patchbay did not make waits for you, unless it only narrows. Until then the last approved version runs.",
		Example: `  patchbay trust         show the changes and ask
  patchbay trust --yes   show them and approve`,
		RunE: func(cmd *cobra.Command, _ []string) error { return e.trust(cmd.Context(), yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve without asking")
	return cmd
}

func (e *env) trust(ctx context.Context, yes bool) error {
	o, err := e.openOrg(ctx)
	if err != nil {
		return err
	}
	s, err := o.Load()
	switch {
	case err != nil:
		return err
	case !s.Guarded:
		return e.printResult(s.Waiting, "nothing to approve: the org is not under git, so edits apply at once")
	case len(s.Waiting) == 0:
		return e.printResult(s.Waiting, "nothing to approve")
	case e.json:
		err = e.printJSON(s.Waiting)
	default:
		err = printChanges(e.stdout, s.Waiting)
	}
	count := plain.Count(len(s.Waiting), "change")
	if !yes && err == nil {
		yes, err = e.confirm(ctx, "Approve "+count+"?", "read the changes, then pass --yes to approve them")
	}
	if err != nil {
		return err
	}
	if !yes {
		e.note("not approved: the last approved version still runs")
		return errSilent
	}
	if err := o.Trust(ctx, s.Waiting); err != nil {
		return err
	}
	e.note("approved %s", count)
	return nil
}

func printChanges(to io.Writer, changes []model.Change) error {
	var out strings.Builder
	for _, change := range changes {
		state := "changed"
		if change.New {
			state = "new"
		}
		out.WriteString(theme.Strong.Render(plain.Line(change.Kind+" "+change.ID)) + " (" + state + ")\n")
		for line := range strings.Lines(plain.Text(change.Diff)) {
			style := theme.Muted
			switch line[0] {
			case '+':
				style = theme.Good
			case '-':
				style = theme.Bad
			}
			out.WriteString(style.Render(line[:1]+" "+strings.TrimSuffix(line[1:], "\n")) + "\n")
		}
		out.WriteString("\n")
	}
	_, err := lipgloss.Fprint(to, out.String())
	return err
}
