// Command generate writes what is derived from the command tree. It is no part of the binary.
//
//	go run ./docs/generate        rewrites docs/commands.md
//	go run ./docs/generate DIR    writes the man pages and completion scripts under DIR
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"patchbay/cli"
)

const referenceFile = "docs/commands.md"

func main() {
	var err error
	if len(os.Args) > 1 {
		err = writeReleaseFiles(commands(), os.Args[1])
	} else {
		err = os.WriteFile(referenceFile, []byte(reference(commands())), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func commands() *cobra.Command {
	root := cli.Command()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	root.DisableAutoGenTag = true
	return root
}

// visible lists a command and all below it, but for hidden ones.
func visible(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			all = append(all, visible(child)...)
		}
	}
	return all
}
