package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/plain"
	"patchbay/core/org"
)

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

func described(name, description string) cobra.Completion {
	return cobra.CompletionWithDesc(plain.Line(name), plain.Cut(plain.Line(description), widestPadding))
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
