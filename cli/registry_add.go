package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/core/keys"
	"patchbay/core/org"
)

// registryAdd is one run of `registry add`.
type registryAdd struct {
	*env
	org    *org.Org
	entry  model.Entry
	choice discover.Choice

	id, via    string
	sets, keys []string
	yes        bool
}

func newRegistryAddCmd(e *env) *cobra.Command {
	a := &registryAdd{env: e}
	cmd := &cobra.Command{
		Use:   "add ID",
		Short: "Add a connector from the registry, with its reads allowed",
		Long: "Add a connector from the registry. ID is a verified entry, or a name in the official registry. " +
			"Unless --tool or --all says otherwise, the server is started once and only its reads are allowed.",
		Example: "  patchbay registry add memory --role assistant\n" +
			"  patchbay registry add filesystem --set folder=~/notes --set folder=~/src\n" +
			"  patchbay registry add github --as github-work    # its key is GH_TOKEN_WORK",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeEntries,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if a.choice.Tools, err = toolNames(cmd, a.choice.Tools); err != nil {
				return err
			}
			return a.run(cmd.Context(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&a.choice.Roles, "role", nil, "give it to this `ROLE` (repeat for more)")
	flags.StringArrayVar(&a.choice.Tools, "tool", nil, "allow this `TOOL` instead of the reads (repeat for more)")
	flags.BoolVar(&a.choice.All, "all", false, "allow every tool, future ones too")
	flags.StringVar(&a.id, "as", "", "save it under this `ID`; a second copy gets keys of its own")
	flags.StringArrayVar(&a.sets, "set", nil, "answer one of the entry's questions, as `NAME=VALUE` (repeat for more)")
	flags.StringArrayVar(&a.keys, "key", nil, "use an optional key, or take a key from another in the vault: `NAME[=VAULT_NAME]`")
	flags.StringVar(&a.via, "via", "", viaHelp)
	flags.BoolVar(&a.choice.Replace, "replace", false, "overwrite the connector with this id, keeping its tools list")
	flags.BoolVar(&a.yes, "yes", false, "add an entry that is not reviewed without being asked")
	cmd.MarkFlagsMutuallyExclusive("tool", "all")
	completeFlag(cmd, "role", e.completeRoles())
	return cmd
}

func (a *registryAdd) run(ctx context.Context, ref string) (err error) {
	if a.entry, _, err = a.lookupEntry(ref, a.via); err != nil {
		return err
	}
	if a.org, err = a.openOrg(ctx); err != nil {
		return err
	}
	a.id = cmp.Or(a.id, a.entry.ID)
	if err := cmp.Or(discover.CheckUsable(a.entry), a.checkTarget()); err != nil {
		return err
	}
	answers := model.Answers{ID: a.id}
	if answers.Keys, err = a.keyNames(); err != nil {
		return err
	}
	if answers.Fields, err = a.fieldValues(ctx); err != nil {
		return err
	}
	connector, err := discover.Build(a.entry, answers)
	if err != nil {
		return err
	}
	if !a.entry.Verified {
		if err := a.approve(ctx, a.org, a.entry, connector, a.yes); err != nil {
			return err
		}
	}
	if err := a.askKeys(ctx, answers.Keys); err != nil {
		return err
	}
	live := a.live()
	added, err := discover.Add(ctx, a.org, connector, a.choice, model.Observer{Step: live.step})
	live.endSteps(added.Unlisted)
	live.close()
	if err != nil {
		return err
	}
	return a.report(added, answers)
}

// checkTarget refuses what the org would, before the person is asked anything.
func (a *registryAdd) checkTarget() error {
	snapshot, err := a.org.Load()
	if err != nil {
		return err
	}
	if discover.Occupied(snapshot, a.entry, a.id) && !a.choice.Replace {
		return model.Errorf(model.Exists, "%s exists (use --replace)", a.id).
			WithFix("`patchbay roles set ROLE --add-mcp %s` gives it to a role, and --as %s adds a second copy", a.id, discover.FreeID(a.entry, snapshot.Taken))
	}
	for _, role := range a.choice.Roles {
		if _, err := snapshot.Role(role); err != nil {
			return err
		}
	}
	return model.CheckConnectorID(a.id)
}

// keyNames chooses a key of the vault for each of the entry's. A verified entry takes an optional key that is set.
func (a *registryAdd) keyNames() (map[string]string, error) {
	names := map[string]string{}
	var known []string
	for _, key := range a.entry.Keys {
		known = append(known, key.Name)
		if name := discover.KeyName(a.entry, key.Name, a.id); !key.Optional || a.entry.Verified && a.org.Keys.Present(name) {
			names[key.Name] = name
		}
	}
	for _, flag := range a.keys {
		key, name, renamed := strings.Cut(flag, "=")
		if !slices.Contains(known, key) {
			return nil, usagef("--key names no key of %s", a.entry.ID).WithFix("its keys: %s", listOrDash(known))
		}
		// What follows the = may be a secret typed by mistake, so it is never repeated.
		if renamed && keys.CheckName(name) != nil {
			return nil, usagef("--key %s=... takes the name of a key in the vault, never its value", key).WithFix("save the value with `patchbay keys set NAME`")
		}
		names[key] = cmp.Or(name, discover.KeyName(a.entry, key, a.id))
	}
	return names, nil
}

func (a *registryAdd) fieldValues(ctx context.Context) (map[string][]string, error) {
	values := map[string][]string{}
	var known []string
	for _, field := range a.entry.Fields {
		known = append(known, field.Name)
	}
	for _, flag := range a.sets {
		name, value, found := strings.Cut(flag, "=")
		if slices.ContainsFunc(a.entry.Keys, func(key model.EntryKey) bool { return key.Name == name }) {
			return nil, usagef("%s is a secret, which does not belong on a command line", name).WithFix("save it with `patchbay keys set %s`", name)
		}
		if !found || !slices.Contains(known, name) {
			return nil, usagef("--set takes NAME=VALUE, for one of the questions of %s", a.entry.ID).WithFix("its questions: %s", listOrDash(known))
		}
		values[name] = append(values[name], value)
	}
	for _, field := range a.entry.Fields {
		if len(values[field.Name]) == 0 && discover.CheckField(field, nil) != nil {
			question := describeQuestion(field.Name, false, strings.TrimSuffix(field.Description, "."), strings.Join(field.Choices, " | "))
			value, err := a.ask(ctx, question, "pass --set "+plain.ShellWords(field.Name+"="+cmp.Or(field.Example, "VALUE")))
			if err != nil {
				return nil, err
			}
			values[field.Name] = []string{value}
		}
	}
	return values, nil
}

// approve shows exactly what an entry that nobody reviewed would run and get, and waits for a yes.
func (e *env) approve(ctx context.Context, o *org.Org, entry model.Entry, connector model.Connector, yes bool) error {
	verb := "runs this on your machine"
	if connector.Server.Transport == model.HTTP {
		verb = "connects to"
	}
	e.note("%s is not reviewed. It %s:\n\n  %s\n", entry.Source, verb, strings.ReplaceAll(discover.CommandLine(connector.Server), "\n", "\n  "))
	for _, name := range connector.Server.Keys() {
		if o.Keys.Present(name) {
			e.note("It gets your key %s, which is already set.", name)
		}
	}
	if entry.Note != "" {
		e.note("%s", entry.Note)
	}
	if yes {
		return nil
	}
	approved, err := e.confirm(ctx, "Go ahead?", "pass --yes if you trust it")
	if err == nil && !approved {
		e.note("Nothing was changed.")
		return errSilent
	}
	return err
}

// askKeys takes the keys that are missing into the vault, if there is someone to ask.
func (a *registryAdd) askKeys(ctx context.Context, names map[string]string) error {
	for _, key := range a.entry.Keys {
		name := names[key.Name]
		if name == "" || a.org.Keys.Present(name) || !a.interactive() {
			continue
		}
		a.note("%s", describeQuestion(name, false, key.Description, key.SignupURL))
		value, err := a.askHidden(ctx, "Value (enter to set it later)", "")
		if err == nil && strings.TrimSpace(value) != "" {
			err = a.org.Keys.Set(ctx, name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *registryAdd) report(added discover.Added, answers model.Answers) error {
	allowed := "allows " + strings.Join(added.Tools, ", ")
	switch {
	case added.Tools.All():
		allowed = "allows every tool"
	case added.Tools.None():
		allowed = "allows no tool yet"
	case added.Offered > 0:
		allowed = "allows the " + plain.Count(len(added.Tools), "read") + " of its " + plain.Count(added.Offered, "tool")
	}
	if err := a.printResult(added, "added %s  %s  roles: %s", added.ID, allowed, listOrDash(added.Roles)); err != nil {
		return err
	}
	if a.entry.Verified && a.entry.Note != "" {
		a.note("%s", a.entry.Note)
	}
	var next []string
	for _, key := range a.entry.Keys {
		if name := answers.Keys[key.Name]; slices.Contains(added.MissingKeys(), name) {
			next = append(next, strings.TrimSuffix("patchbay keys set "+name+"    # "+key.SignupURL, "    # "))
		}
	}
	missesKeys := len(next) > 0
	needsSignIn := model.Is(added.Unlisted, model.NeedsSignIn)
	if needsSignIn || a.entry.OAuth && added.Offered == 0 && !a.choice.Replace {
		next = append(next, "patchbay mcp login "+added.ID)
	}
	switch {
	case added.Unlisted != nil:
		cause := model.Explain(added.Unlisted)
		if missesKeys || needsSignIn {
			cause = added.Unlisted.Error()
		}
		a.note("Its tools cannot be listed yet: %s", cause)
		next = append(next, "patchbay mcp allow "+added.ID+" --reads    # add --tool TOOL for each other tool that you want")
	case added.Tools.None():
		a.note("None of its tools is marked as a read.")
		next = append(next, "patchbay mcp test "+added.ID, "patchbay mcp allow "+added.ID+" --tool TOOL")
	}
	if len(added.Roles) == 0 {
		next = append(next, "patchbay roles set "+model.DefaultRole+" --add-mcp "+added.ID+"    # no agent gets it until a role lists it")
	}
	if len(next) > 0 {
		a.note("next:\n  %s", strings.Join(next, "\n  "))
	}
	return nil
}
