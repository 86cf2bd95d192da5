package cli

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"

	"patchbay/base/plain"
	"patchbay/core/doctor"
	"patchbay/theme"
	"patchbay/ui"
)

func newDoctorCmd(e *env) *cobra.Command {
	var orgOnly bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the whole setup, and say how to fix what is wrong",
		Long: `Check the whole setup, and say how to fix what is wrong.

It looks at the org's files, the vault, keys, programs, sign-ins, agent clients
and connections. It starts no server and uses no network. The exit status is 1
if there is a fault; warnings leave it at 0.`,
		Example: `  patchbay doctor
  patchbay doctor --org-only --org .`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			report, err := doctor.Run(cmd.Context(), o, orgOnly)
			if err != nil {
				return err
			}
			if e.json {
				err = e.printJSON(report)
			} else {
				_, err = lipgloss.Fprintln(e.stdout, drawReport(report, e.width()))
			}
			if err == nil && report.Count(doctor.Fault) > 0 {
				return errSilent
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&orgOnly, "org-only", false, "check only the org's files, which needs no keys: for CI")
	return cmd
}

// drawReport wraps its lines unless width is 0.
func drawReport(report doctor.Report, width int) string {
	var lines []string
	add := func(prefix, text string) {
		if width == 0 {
			lines = append(lines, prefix+text)
		} else {
			lines = append(lines, ui.Hang(prefix, text, width))
		}
	}
	for _, check := range report {
		mark := theme.Done("")
		if check.Count(doctor.Fault) > 0 {
			mark = theme.Failed("")
		} else if len(check.Findings) > 0 {
			mark = theme.Attention("")
		}
		add(mark+" "+theme.Strong.Render(fmt.Sprintf("%-13s", check.Area)), theme.Muted.Render(plain.Line(check.Summary)))
		for _, finding := range check.Findings {
			level := theme.Warn
			if finding.Level == doctor.Fault {
				level = theme.Bad
			}
			add("    "+level.Render(fmt.Sprintf("%-11s", finding.Level)), theme.Strong.Render(plain.Line(finding.Subject))+": "+plain.Line(finding.Message))
			add("    "+theme.Muted.Render(fmt.Sprintf("%-11s", "fix")), plain.Line(finding.Fix))
		}
	}
	return strings.Join(lines, "\n") + "\n\n" + report.Verdict()
}
