package cli

import (
	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/core/org"
)

func newInitCmd(e *env) *cobra.Command {
	var asDefault bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Create an org",
		Long: "Create an org with the connectors notes, playwright and higgsfield, and the role assistant.\n" +
			"No file is overwritten. The default org is created on first use, so you need this only for another.",
		Example: `  patchbay init --org ~/team/org             an org to share in git
  patchbay init --org ~/team/org --default   and use it without --org`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, created, err := org.Init(cmd.Context(), e.orgOptions(cmd.Context()), asDefault)
			if err != nil {
				return err
			}
			text := "created the org %s"
			if !created {
				text = "the org %s exists already"
			}
			if asDefault {
				text += ", and is now the default"
			}
			return e.printResult(struct {
				Root    string `json:"root"`
				Created bool   `json:"created"`
			}{o.Dir, created}, text, home.Short(o.Dir))
		},
	}
	cmd.Flags().BoolVar(&asDefault, "default", false, "make it the default org")
	return cmd
}
