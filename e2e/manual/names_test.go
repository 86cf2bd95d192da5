package manual

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"

	"patchbay/cli"
)

// find is cobra's Find, with the commands and flags that cobra adds only when it runs.
func find(words []string) (cmd *cobra.Command, rest []string, err error) {
	root := cli.Command()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	if cmd, rest, err = root.Find(words); err == nil {
		cmd.InitDefaultHelpFlag()
	}
	return cmd, rest, err
}

// checkExample says why a shell line's call of patchbay would be wrong usage.
func checkExample(line string) error {
	args := call.FindStringSubmatch(line)[1]
	if strings.Contains(line, "$(patchbay") {
		args = args[:strings.LastIndex(args, ")")]
	}
	words, err := shellwords.Parse(args) // up to a pipe or a redirection
	if err != nil {
		return err
	}
	cmd, rest, err := find(words)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// checkMention is for a command named in a sentence, which may leave out arguments and the values of flags.
func checkMention(words []string) error {
	cmd, rest, err := find(words)
	if err != nil {
		return err
	}
	if len(rest) > 0 && cmd.HasSubCommands() && rest[0][0] >= 'a' && rest[0][0] <= 'z' && cmd.ValidateArgs(rest[:1]) != nil {
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), rest[0])
	}
	for _, word := range rest {
		flag, _, _ := strings.Cut(word, "=")
		if name, isFlag := strings.CutPrefix(flag, "--"); isFlag && name != "" && cmd.Flag(name) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), flag)
		}
	}
	return nil
}

func TestEveryCommandAndFlagNamedExists(t *testing.T) {
	for _, p := range pages(t) {
		for _, line := range p.examples {
			if err := checkExample(line); err != nil {
				t.Errorf("%s: %s: %v", p.name, line, err)
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(p.prose, -1) {
			if args, ok := strings.CutPrefix(span[1], "patchbay "); ok {
				if err := checkMention(strings.Fields(args)); err != nil {
					t.Errorf("%s: %s: %v", p.name, span[0], err)
				}
			}
		}
	}
}

func TestAWrongNameIsNoticed(t *testing.T) {
	for _, args := range []string{"mpc list", "mcp lst", "mcp list --nope"} {
		if checkExample("true | patchbay "+args) == nil || checkMention(strings.Fields(args)) == nil {
			t.Errorf("patchbay %s passes", args)
		}
	}
}
