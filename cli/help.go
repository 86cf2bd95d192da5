package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

type helpSection struct {
	title    string
	commands []string
}

// rootSections orders the top-level commands. Any that it leaves out come last.
var rootSections = []helpSection{
	{"Connectors", []string{"mcp", "registry", "keys", "plugins"}},
	{"Agents", []string{"roles", "skills", "clients", "serve", "activity", "run"}},
	{"Connections", []string{"connections", "workspace", "daemon"}},
	{"Services", []string{"higgsfield", "jev"}},
	{"Setup", []string{"init", "trust", "doctor", "completion"}},
}

// help prints a command's page. Cobra's own goes through text/template, which is slower and cannot style.
func (e *env) help(cmd *cobra.Command, _ []string) {
	page := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)) + "\n"
	section := func(title, body string) {
		if body != "" {
			page += "\n" + bold(e.stdout, title) + "\n" + strings.TrimRight(body, "\n") + "\n"
		}
	}
	usage := cmd.UseLine()
	if cmd.HasAvailableSubCommands() {
		usage = cmd.CommandPath() + " COMMAND [flags]"
	}
	section("Usage", "  "+usage)
	for _, group := range helpSections(cmd) {
		section(group.title, commandLines(cmd, group.commands))
	}
	section("Flags", cmd.LocalFlags().FlagUsagesWrapped(e.width()))
	section("Flags of every command", cmd.InheritedFlags().FlagUsagesWrapped(e.width()))
	section("Examples", strings.TrimLeft(cmd.Example, "\n"))
	if cmd.HasAvailableSubCommands() {
		page += fmt.Sprintf("\nRun `%s COMMAND --help` for a command's flags and examples.\n", cmd.CommandPath())
	}
	fmt.Fprint(e.stdout, page)
}

func helpSections(cmd *cobra.Command) []helpSection {
	var sections []helpSection
	rest := helpSection{title: "Commands"}
	if !cmd.HasParent() {
		sections, rest.title = slices.Clone(rootSections), "More"
	}
	for _, child := range cmd.Commands() {
		placed := slices.ContainsFunc(sections, func(s helpSection) bool { return slices.Contains(s.commands, child.Name()) })
		if !placed {
			rest.commands = append(rest.commands, child.Name())
		}
	}
	return append(sections, rest)
}

func commandLines(parent *cobra.Command, names []string) string {
	var lines strings.Builder
	for _, name := range names {
		for _, child := range parent.Commands() {
			if child.Name() == name && child.IsAvailableCommand() {
				fmt.Fprintf(&lines, "  %-*s  %s\n", child.NamePadding(), name, child.Short)
			}
		}
	}
	return lines.String()
}
