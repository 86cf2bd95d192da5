package cli

import (
	"context"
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

// toolNames splits the values of --tool. An empty one is refused, since no names would mean another choice.
func toolNames(cmd *cobra.Command, values []string) ([]string, error) {
	tools := commaList(values)
	if cmd.Flags().Changed("tool") && len(tools) == 0 {
		return nil, usagef("--tool takes a tool's name")
	}
	return tools, nil
}
