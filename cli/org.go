package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
)

// orgOptions name the org of this command line. A closed vault is asked about only if there is somebody to ask.
func (e *env) orgOptions(ctx context.Context) org.Options {
	options := org.Options{Dir: e.orgDir}
	if e.interactive() {
		options.Prompt = func(label string) (string, error) { return e.askHidden(ctx, label, "") }
	}
	return options
}

func (e *env) openOrg(ctx context.Context) (*org.Org, error) { return org.Open(ctx, e.orgOptions(ctx)) }

// loadOrg opens and reads the org, and says on stderr what is wrong in it.
func (e *env) loadOrg(ctx context.Context) (*org.Org, *org.Snapshot, error) {
	o, err := e.openOrg(ctx)
	if err != nil {
		return nil, nil, err
	}
	s, err := o.Load()
	if err != nil {
		return nil, nil, err
	}
	e.warnOf(s)
	return o, s, nil
}

// warnOf says on stderr which files are broken, and whether changes wait for trust.
func (e *env) warnOf(s *org.Snapshot) {
	for _, problem := range s.Problems {
		e.note("warning: %v\nfix: %s", problem, problem.Fix)
	}
	if len(s.Waiting) > 0 {
		e.note("warning: the org is under git, and has %s not yet approved\nfix: review with `patchbay trust`", plain.Count(len(s.Waiting), "outside change"))
	}
}

// complete offers what names finds in the org. For a flag it goes on after a comma.
func (e *env) complete(names func(*org.Org, *org.Snapshot, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		o, err := org.Open(cmd.Context(), org.Options{Dir: e.orgDir})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		s, err := o.Load()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var offers []cobra.Completion
		before := typed[:strings.LastIndex(typed, ",")+1]
		for _, name := range names(o, s, args) {
			if strings.HasPrefix(before+name, typed) {
				offers = append(offers, before+name)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func described(name, description string) cobra.Completion {
	return cobra.CompletionWithDesc(plain.Line(name), plain.Cut(plain.Line(description), widestPadding))
}

// completeConnectors offers the ids of the connectors.
func (e *env) completeConnectors() cobra.CompletionFunc {
	return e.complete(func(_ *org.Org, s *org.Snapshot, _ []string) (names []string) {
		for _, c := range s.Connectors {
			names = append(names, described(c.ID, c.Description))
		}
		return names
	})
}

// completeRoles offers the ids of the roles.
func (e *env) completeRoles() cobra.CompletionFunc {
	return e.complete(func(_ *org.Org, s *org.Snapshot, _ []string) (names []string) {
		for _, role := range s.Roles {
			names = append(names, described(role.ID, role.Description))
		}
		return names
	})
}

// completeTools offers the cached tools of the connector that the first argument names.
func (e *env) completeTools() cobra.CompletionFunc {
	return e.complete(func(o *org.Org, s *org.Snapshot, args []string) (names []string) {
		if len(args) == 0 {
			return nil
		}
		c, _ := s.Connector(args[0])
		tools, _ := o.Pool("").Cached(c)
		for _, tool := range tools {
			names = append(names, described(tool.Name, tool.Description))
		}
		return names
	})
}

// completeKeys offers the keys that are set, needed or well known.
func (e *env) completeKeys() cobra.CompletionFunc {
	return e.complete(func(o *org.Org, s *org.Snapshot, _ []string) (names []string) {
		rows, _ := o.Keys.Rows(s.Connectors)
		for _, key := range rows {
			names = append(names, described(key.Name, key.Description))
		}
		return names
	})
}

// byPosition completes each argument with the function in its place, and none after those.
func byPosition(complete ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(complete) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete[len(args)](cmd, args, typed)
	}
}

// completeFlag attaches a completion to one of cmd's flags.
func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(fmt.Errorf("%s: %w", cmd.Name(), err))
	}
}

// commaList splits each value of a repeated flag at its commas, and drops the empty names. It is never nil.
func commaList(values []string) []string {
	names := strings.Split(strings.Join(values, ","), ",")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// toolsText says what a tools list allows.
func toolsText(tools model.Allowlist) string {
	switch {
	case tools.All():
		return "all"
	case tools.None():
		return "none"
	}
	return strings.Join(tools, ", ")
}
