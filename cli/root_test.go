package cli

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasHelpAndAPlaceInIt(t *testing.T) {
	root := Command()
	sections := helpSections(root)
	for _, name := range sections[len(sections)-1].commands {
		if cmd, _, _ := root.Find([]string{name}); !cmd.Hidden {
			t.Errorf("%s is in no section of the help", name)
		}
	}
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" || cmd.Run != nil {
			t.Errorf("%s needs a Short, and RunE in place of Run", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(root)
}

func TestEachCommandIsFiledUnderItsName(t *testing.T) {
	for name, build := range commands {
		if got := build(&env{}).Name(); got != name {
			t.Errorf("%s is filed under %s", got, name)
		}
	}
}

func TestColumnsFitAndTheFirstGivesWayLast(t *testing.T) {
	for room, want := range map[int][]int{200: {45, 20, 0, 60}, 80: {45, 15, 0, 16}, 60: {40, 8, 0, 8}} {
		widths := []int{45, 20, 0, 60}
		if shrink(widths, room); !slices.Equal(widths, want) {
			t.Errorf("in %d cells: %v, want %v", room, widths, want)
		}
	}
}

func BenchmarkCommandTree(b *testing.B) {
	for b.Loop() {
		Command()
	}
}
