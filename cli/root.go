// Package cli is the command line: each command parses, calls core, and prints text or JSON.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/auth"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// errSilent ends a command with exit status 1 when its output has already said why.
var errSilent = errors.New("failed")

// commands holds the constructor of each top-level command.
var commands = map[string]func(*env) *cobra.Command{
	"activity": newActivityCmd, "clients": newClientsCmd, "connections": newConnectionsCmd, "daemon": newDaemonCmd,
	"doctor": newDoctorCmd, "higgsfield": newHiggsfieldCmd, "init": newInitCmd, "jev": newJevCmd, "keys": newKeysCmd,
	"mcp": newMCPCmd, "notes": newNotesCmd, "plugins": newPluginsCmd, "registry": newRegistryCmd, "roles": newRolesCmd,
	"run": newRunCmd, "serve": newServeCmd, "skills": newSkillsCmd, "trust": newTrustCmd, "workspace": newWorkspaceCmd,
}

// Run runs one command line, without the program's name, and returns the exit status.
func Run(ctx context.Context, args []string) int {
	e := &env{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	return e.run(ctx, args)
}

// Command returns the whole tree of commands, for the manual and the completion scripts.
func Command() *cobra.Command {
	return newRootCmd(&env{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}, nil)
}

func (e *env) run(ctx context.Context, args []string) int {
	defer auth.AwaitRenewals()
	root := newRootCmd(e, args)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errSilent):
		return exitFailed
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		e.note("cancelled")
		return exitFailed
	case e.started && !model.Is(err, model.Usage):
		e.printError(err)
		return exitFailed
	}
	wrong := model.AsError(err)
	if wrong.Fix == "" {
		wrong.Fix = fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	}
	e.printError(wrong)
	return exitUsage
}

// newRootCmd builds only the command that args begin with, if there is one: the whole tree is a twentieth of a short run.
func newRootCmd(e *env, args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "patchbay",
		Short: "Manage MCP connectors and your agents' connections",
		Long: "patchbay manages MCP connectors and your agents' connections.\n" +
			"Run it alone to open the app. Every action in the app is also a command.",
		Example: `  patchbay                                        open the app
  patchbay mcp test notes                         try the built-in connector
  patchbay registry add memory --role assistant   add another
  patchbay clients connect claude-code            give them to an agent`,
		Version:       model.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          e.runApp,
	}
	root.SetIn(e.stdin)
	root.SetOut(e.stdout)
	root.SetErr(e.stderr)
	root.SetVersionTemplate("patchbay {{.Version}}\n")
	root.SetHelpFunc(e.help)
	root.SetFlagErrorFunc(explainFlag)
	flags := root.PersistentFlags()
	flags.StringVar(&e.orgDir, "org", "", "use the org in `DIR` instead of the default one")
	flags.BoolVar(&e.json, "json", false, "print JSON")
	_ = root.MarkPersistentFlagDirname("org")
	if len(args) > 0 && commands[args[0]] != nil {
		root.AddCommand(commands[args[0]](e))
	} else {
		for _, build := range commands {
			root.AddCommand(build(e))
		}
	}
	e.applyUsageRules(root)
	return root
}

// applyUsageRules gives cmd and all below it the shared rules for wrong usage.
func (e *env) applyUsageRules(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		e.applyUsageRules(child)
	}
	if cmd.ValidArgsFunction == nil && len(cmd.ValidArgs) == 0 && !takesPath(cmd) {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Args = explainArgs(cmd.Args)
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e.started = true
		if run == nil {
			return cmd.Help()
		}
		return run(cmd, args)
	}
}

func takesPath(cmd *cobra.Command) bool {
	return strings.Contains(cmd.Use, "FILE") || strings.Contains(cmd.Use, "DIR") || strings.Contains(cmd.Use, "PATH")
}

// explainArgs rewords a wrong number of arguments. It never repeats one, since it may be a secret.
// A command that sets no rule takes no arguments.
func explainArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	if check == nil {
		check = cobra.NoArgs
	}
	return func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		switch {
		case err == nil || model.Is(err, model.Usage):
			return err
		case cmd.HasSubCommands() && len(args) > 0:
			return unknownCommand(cmd, args[0])
		case len(cmd.ValidArgs) > 0:
			return usagef("%s takes one of %s", cmd.CommandPath(), strings.Join(cmd.ValidArgs, ", "))
		}
		return usagef("%s cannot run with %s", cmd.CommandPath(), plain.Count(len(args), "argument")).
			WithFix("write it as `%s`", cmd.UseLine())
	}
}

// explainFlag rewords the flag parser's errors where they would repeat a whole argument, which may be a secret.
func explainFlag(_ *cobra.Command, err error) error {
	text := err.Error()
	if letter, ok := strings.CutPrefix(text, "unknown shorthand flag: '"); ok {
		return usagef("unknown flag: -%.1s", letter)
	}
	if strings.HasPrefix(text, "bad flag syntax") {
		return usagef("an argument begins with dashes, and is no flag")
	}
	if before, _, ok := strings.Cut(text, " flag: strconv.ParseInt"); ok {
		return usagef("%s takes a whole number", strings.Trim(before[strings.LastIndex(before, " "):], ` "`))
	}
	return err
}

func unknownCommand(parent *cobra.Command, name string) error {
	err := usagef("unknown command %q for %s", name, parent.CommandPath())
	parent.SuggestionsMinimumDistance = 2
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		return err.WithFix("did you mean `%s %s`?", parent.CommandPath(), near[0])
	}
	return err
}

// usagef is a wrong command line: exit status 2.
func usagef(format string, args ...any) *model.Error {
	return model.Errorf(model.Usage, format, args...)
}
