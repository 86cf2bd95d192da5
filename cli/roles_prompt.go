package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/skills"
)

func newRolesPromptCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "prompt [ID]",
		Short:             "Print what a model gets for a role: its system prompt, then each skill",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: e.completeRoles(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			snapshot, err := o.Runnable()
			if err != nil {
				return err
			}
			role, err := snapshot.Role(append(args, model.DefaultRole)[0])
			if err != nil {
				return err
			}
			prompt, err := skills.Prompt(o.Dir, role)
			switch {
			case err != nil:
			case e.json:
				err = e.printJSON(struct {
					Role   string `json:"role"`
					Prompt string `json:"prompt"`
					Tokens int    `json:"tokens"`
				}{role.ID, prompt, model.EstimateTokens(len(prompt))})
			case prompt == "":
				e.note("%s has no system prompt and no skills.", role.ID)
			case isTerminal(e.stdout):
				e.print("%s", plain.Reveal(prompt))
				e.note("\n(%s)", plain.Tokens(model.EstimateTokens(len(prompt))))
			default:
				_, err = fmt.Fprintln(e.stdout, prompt)
			}
			return err
		},
	}
}
