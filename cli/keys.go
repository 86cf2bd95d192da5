package cli

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/core/keys"
)

func newKeysCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Keep API keys and tokens in the vault",
		Long: `Keep API keys and tokens in the vault.

The vault is the OS keyring, or an encrypted file where there is none.
A key comes from the environment, with the vault on top.`,
	}
	cmd.AddCommand(newKeysSetCmd(e), newKeysListCmd(e), newKeysUnsetCmd(e), newKeysImportCmd(e))
	return cmd
}

func newKeysSetCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set NAME [VALUE]",
		Short: "Save a key",
		Long: `Save a key.

With no VALUE it is asked for at a hidden prompt, or read from stdin. Prefer
that: an argument stays in your shell's history. Put -- before a VALUE that
begins with a dash.`,
		Example: `  patchbay keys set GH_TOKEN
  gh auth token | patchbay keys set GH_TOKEN`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: e.completeKeys(),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, name := cmd.Context(), args[0]
			if err := keys.CheckName(name); err != nil {
				return err
			}
			value, err := e.keyValue(ctx, args)
			if err != nil {
				return err
			}
			// With the value piped in, a passphrase can still be asked for on the terminal.
			if isTerminal(e.stderr) && !isTerminal(e.stdin) {
				if terminal, screen, err := tea.OpenTTY(); err == nil {
					defer terminal.Close()
					defer screen.Close()
					e.stdin = terminal
				}
			}
			o, err := e.openOrg(ctx)
			if err != nil {
				return err
			}
			if err := o.Keys.Set(ctx, name, value); err != nil {
				return err
			}
			vault, err := o.Keys.Info()
			if err != nil {
				return err
			}
			return e.printResult(model.KeySaved{Name: name, Set: true}, "%s saved in %s", name, vault.Place)
		},
	}
	// The parser's own message would repeat a value that begins with a dash.
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error {
		return model.Errorf(model.Usage, "an argument that begins with a dash is not a flag of this command").
			WithFix("leave the value out to be asked for it, or put -- before it")
	})
	return cmd
}

// keyValue takes the value from the arguments, a person or stdin.
func (e *env) keyValue(ctx context.Context, args []string) (string, error) {
	const instead = "type it at the prompt, or pipe it to stdin"
	if len(args) > 1 {
		return args[1], nil
	}
	if isTerminal(e.stdin) {
		return e.askHidden(ctx, "Value of "+args[0], instead)
	}
	// Well past the limit, so that too long a value is refused and not cut.
	value, err := e.readHead(ctx, 4*keys.MaxValueBytes)
	if err == nil && value == "" {
		err = model.Errorf(model.BadRequest, "no value was given for %s", args[0]).WithFix(instead)
	}
	return value, err
}

func newKeysListCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show which keys are set, masked, and which are missing",
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, snapshot, err := e.loadOrg(cmd.Context())
			if err != nil {
				return err
			}
			rows, closed := o.Keys.List(cmd.Context(), snapshot.Connectors)
			if rows == nil {
				return closed
			}
			if !e.json {
				slices.SortStableFunc(rows, func(a, b model.Key) int { return strings.Compare(keyState(b), keyState(a)) })
			}
			err = printList(e, rows, "", func(key model.Key) []string {
				value := ""
				if key.Locked {
					value = "locked (vault)"
				} else if key.Set {
					value = key.Masked + " (" + string(key.Source) + ")"
				}
				return []string{keyState(key), key.Name, value, key.Description}
			})
			if closed != nil {
				e.note("%s", model.Explain(closed))
			}
			return err
		},
	}
}

func keyState(key model.Key) string {
	if key.Set {
		return "set"
	}
	return "missing"
}

func newKeysUnsetCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "unset NAME",
		Short:             "Remove a key from the vault",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeKeys(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			result := model.KeyRemoved{Name: args[0]}
			if result.Removed, err = o.Keys.Unset(cmd.Context(), result.Name); err != nil {
				return err
			}
			if o.Keys.Present(result.Name) {
				e.note("%s is still set in the environment", result.Name)
			}
			if !result.Removed {
				return e.printResult(result, "%s was not in the vault", result.Name)
			}
			return e.printResult(result, "%s removed", result.Name)
		},
	}
}

func newKeysImportCmd(e *env) *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Save the keys of a .env file, or of Shibaox's secrets.json",
		Example: `  patchbay keys import .env
  patchbay keys import ~/.shibaox/secrets.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			report, err := o.Keys.Import(cmd.Context(), args[0], replace)
			if err != nil {
				return err
			}
			count := map[keys.Outcome]int{}
			for _, row := range report {
				count[row.Outcome]++
			}
			if err := printList(e, report, "", func(row keys.Imported) []string { return []string{string(row.Outcome), row.Name, row.Reason} }); err != nil {
				return err
			}
			switch {
			case count[keys.Skipped] == len(report):
				return model.Errorf(model.BadRequest, "no key of %s could be imported", args[0])
			case count[keys.Differs] > 0:
				e.note("Run it again with --replace to overwrite the keys that differ.")
			case count[keys.Skipped] == 0:
				e.note("%s still holds them in clear: delete it once nothing else reads it.", args[0])
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "overwrite keys that the vault holds with another value")
	return cmd
}
