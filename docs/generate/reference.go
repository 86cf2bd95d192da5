package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const preface = `# Commands

<!-- Written by "go run ./docs/generate" from the commands' own help. Edit that, not this file. -->

Data goes to stdout, progress and errors to stderr. The exit status is 0 when done, 1 on a failure and 2 on wrong usage.
With no terminal nothing prompts: the error names the flag to pass. Every command takes these flags:
`

// reference writes the manual page that lists every command.
func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(preface + block(root.PersistentFlags().FlagUsages()))
	page.WriteString("\n| Command | Purpose |\n|---|---|\n")
	for _, group := range root.Commands() {
		if group.IsAvailableCommand() {
			fmt.Fprintf(&page, "| [`%[1]s`](#%[1]s) | %s |\n", group.Name(), group.Short)
		}
	}
	for _, cmd := range visible(root)[1:] {
		name := strings.TrimPrefix(cmd.CommandPath(), root.Name()+" ")
		// The shells' own set-up is in each one's help.
		if strings.HasPrefix(name, "completion ") {
			continue
		}
		fmt.Fprintf(&page, "\n##%s %s\n", strings.Repeat("#", strings.Count(name, " ")), name)
		page.WriteString("\n" + asText(cmp.Or(cmd.Long, cmd.Short+".")) + "\n")
		if usage := cmd.UseLine(); !cmd.HasSubCommands() || cmd.HasAvailableLocalFlags() {
			page.WriteString(block(usage + "\n" + cmd.NonInheritedFlags().FlagUsages()))
		}
		page.WriteString(block(strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")))
	}
	return page.String()
}

func block(text string) string {
	if text = strings.Trim(text, "\n"); text == "" {
		return ""
	}
	return "\n```\n" + text + "\n```\n"
}

// asText keeps Markdown from reading help text as markup, outside its code spans.
func asText(help string) string {
	parts := strings.Split(strings.TrimSpace(help), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, "__", `\_\_`, "$", `\$`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
