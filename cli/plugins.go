package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/integration"
	"patchbay/core/plugin"
	"patchbay/theme"
	"patchbay/ui"
)

func newPluginsCmd(e *env) *cobra.Command {
	cmd := e.withDaemonFlag(&cobra.Command{
		Use:   "plugins",
		Short: "Check Higgsfield, GitHub, Telegram and TypeSafe",
		Long:  "Check Higgsfield, GitHub, Telegram and TypeSafe, side by side. A plugin is ready when every check\npasses, partial when some do, and off when none does.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := fetch(cmd.Context(), e, "/plugins", func() ([]model.Plugin, error) { return e.checkPlugins(cmd.Context()) })
			if err != nil {
				return err
			}
			if e.json {
				return e.printJSON(all)
			}
			for _, p := range all {
				_, _ = lipgloss.Fprint(e.stdout, pluginText(p))
			}
			return nil
		},
	})
	cmd.AddCommand(newHiggsfieldModeCmd(e), newTypeSafeCmd(e), newPluginsAddCmd(e))
	return cmd
}

func (e *env) checkPlugins(ctx context.Context) ([]model.Plugin, error) {
	o, err := e.openOrg(ctx)
	if err != nil {
		return nil, err
	}
	board := integration.New(o)
	if e.interactive() {
		board.Reset(ctx) // which may ask for the vault's passphrase
	}
	return board.Check(ctx, nil)
}

// pluginText makes every text plain, since with --daemon they come from another machine.
func pluginText(p model.Plugin) string {
	text := fmt.Sprintf("%s  %s  %s\n", ui.Pad(theme.Strong.Render(plain.Line(p.ID)), 10), ui.Pad(theme.PluginStatus(p.Status), 7), plain.Line(p.Name))
	if p.Mode == nil {
		return text + stateText("  ", p.ID, p.PluginState)
	}
	text += "  " + plain.Line(p.Mode.String()) + "\n"
	for _, mode := range p.Modes {
		active := ""
		if mode.Active {
			active = " active"
		}
		text += fmt.Sprintf("  [%s]%s %s\n", plain.Line(mode.ID), active, theme.PluginStatus(mode.Status)) + stateText("    ", p.ID, mode.PluginState)
	}
	return text
}

func stateText(indent, pluginID string, state model.PluginState) string {
	var text strings.Builder
	for _, check := range state.Checks {
		mark, detail := theme.Bad.Render("no"), ""
		if check.OK {
			mark = theme.Good.Render("ok")
		}
		if check.Detail != "" {
			detail = theme.Muted.Render(" (" + plain.Line(check.Detail) + ")")
		}
		fmt.Fprintf(&text, "%s%s  %s%s\n", indent, mark, plain.Line(check.Label), detail)
	}
	var more []string
	if state.Status != model.PluginReady {
		more = setUpSteps(pluginID, state)
	}
	if brings := broughtNames(state.Brings); len(brings) > 0 {
		more = append(more, "Brings: "+strings.Join(brings, ", "))
	}
	for _, line := range more {
		fmt.Fprintf(&text, "%s    %s\n", indent, theme.Muted.Render(plain.Line(line)))
	}
	return text.String()
}

// setUpSteps gives a card's actions as addresses and commands.
func setUpSteps(pluginID string, state model.PluginState) (steps []string) {
	for _, action := range state.Actions {
		switch action.ID {
		case "docs", "open":
		case integration.ActionLogin:
			steps = append(steps, action.Label+": patchbay higgsfield login")
		default:
			steps = append(steps, action.Label+": "+cmp.Or(action.Command, action.Href, "patchbay plugins "+pluginID+" "+action.ID))
		}
	}
	if len(state.Keys) > 0 && !slices.ContainsFunc(state.Keys, func(key model.KeyPresence) bool { return key.Present }) {
		steps = append(steps, "Save the key: patchbay keys set "+state.Keys[0].Name)
	}
	return steps
}

func broughtNames(brings model.Brings) (names []string) {
	for _, id := range brings.Connectors {
		names = append(names, id+" connector")
	}
	for _, id := range brings.Skills {
		names = append(names, id+" skill")
	}
	if len(brings.Tools) > 0 {
		names = append(names, plain.Count(len(brings.Tools), "API tool"))
	}
	return names
}

func newHiggsfieldModeCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "higgsfield-mode auto|account|api",
		Short: "Choose how tasks use Higgsfield",
		Long: "Choose how tasks use Higgsfield: through the account and its MCP server, or through the API.\n" +
			"auto means the API when a key is saved. A running task keeps the way that it began with.",
		ValidArgs: []string{plugin.ModeAuto, plugin.ModeAccount, plugin.ModeAPI},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			if err := o.SetHiggsfieldMode(cmd.Context(), args[0]); err != nil {
				return err
			}
			return e.printHiggsfieldMode(cmd.Context(), integration.New(o))
		},
	}
}

func (e *env) printHiggsfieldMode(ctx context.Context, board *integration.Board) error {
	state, err := board.Higgsfield(ctx)
	if err != nil {
		return err
	}
	err = e.printResult(state, "%s", model.ModeChoice{Configured: state.Mode, Effective: state.Effective})
	switch {
	case state.Effective != integration.NoMode:
	case state.Mode == plugin.ModeAPI:
		e.note("nothing can generate yet: save a key with `patchbay keys set %s`", plugin.APIKey)
	default:
		e.note("nothing can generate yet: sign in with `patchbay higgsfield login`")
	}
	return err
}

func newTypeSafeCmd(e *env) *cobra.Command {
	done := map[string]string{
		integration.ActionUseJev:     "Jev decides: tiers.decision is jev-latest",
		integration.ActionRoutingOn:  "Jev routes requests: routing.jev is true",
		integration.ActionRoutingOff: "Jev routes no requests: routing.jev is false",
	}
	return &cobra.Command{
		Use:       "typesafe use_jev|routing_on|routing_off",
		Short:     "Let Jev decide, or start or stop its routing, in models.yaml",
		ValidArgs: []string{integration.ActionUseJev, integration.ActionRoutingOn, integration.ActionRoutingOff},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			models, err := integration.Act(cmd.Context(), o, integration.TypeSafeID, args[0])
			if err != nil {
				return err
			}
			return e.printResult(models, "%s", done[args[0]])
		},
	}
}

func newPluginsAddCmd(e *env) *cobra.Command {
	var role string
	cmd := &cobra.Command{
		Use:       "add PLUGIN",
		Short:     "Add the connectors and skills that a plugin brings",
		Example:   "  patchbay plugins add higgsfield --role assistant",
		ValidArgs: []string{plugin.HiggsfieldID, integration.GitHubID, integration.TypeSafeID},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			brought, err := integration.Bring(cmd.Context(), o, args[0], role, func(step string) { e.note("%s", step) })
			if err != nil {
				return err
			}
			if brought.Next != "" {
				defer e.note("next: %s", brought.Next)
			}
			return e.printResult(brought, "%s", brought)
		},
	}
	cmd.Flags().StringVar(&role, "role", "", "also list them on the role `R`")
	completeFlag(cmd, "role", e.completeRoles())
	return cmd
}
