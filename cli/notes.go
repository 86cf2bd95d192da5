package cli

import (
	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/core/notes"
	"patchbay/server/mcpserve"
)

func newNotesCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:    "notes",
		Short:  "Run the built-in notes connector on stdio",
		Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dirs, err := home.Find()
			if err != nil {
				return err
			}
			server := mcpserve.New(mcpserve.Options{Name: "patchbay-notes", Tools: notes.Source(dirs)})
			return server.ServeStdio(cmd.Context(), e.stdin, e.stdout)
		},
	}
}
