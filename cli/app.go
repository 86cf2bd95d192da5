package cli

import (
	"github.com/spf13/cobra"

	"patchbay/views/app"
)

// runApp opens the terminal app. With no terminal to draw on, it prints the help.
func (e *env) runApp(cmd *cobra.Command, _ []string) error {
	if !isTerminal(e.stdin) || !isTerminal(e.stdout) {
		return cmd.Help()
	}
	o, err := e.openOrg(cmd.Context())
	if err != nil {
		return err
	}
	return app.Run(cmd.Context(), o, e.stdin, e.stdout)
}
