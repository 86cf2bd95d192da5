package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
)

// shownOffers keeps a terminal from being flooded with the whole registry.
const shownOffers = 50

func newRegistryCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{Use: "registry", Short: "Find connectors to add"}
	cmd.AddCommand(newRegistryListCmd(e), newRegistryShowCmd(e), newRegistryAddCmd(e), newRegistryUpdateCmd(e), newRegistrySyncCmd(e))
	return cmd
}

// openOffers warns of a copy that cannot be read, and goes on with the verified entries.
func (e *env) openOffers() (*discover.Offers, error) {
	dirs, err := home.Find()
	if err != nil {
		return nil, err
	}
	offers, err := discover.Open(dirs)
	if err != nil {
		e.note("warning: %s", model.Explain(err))
	}
	return offers, nil
}

func newRegistryListCmd(e *env) *cobra.Command {
	var category string
	var limit int
	cmd := &cobra.Command{
		Use:     "list [QUERY]",
		Aliases: []string{"ls", "search"},
		Short:   "Search the verified connectors and the local copy of the official registry",
		Example: "  patchbay registry list\n  patchbay registry list postgres\n  patchbay registry list --category search",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			category, err := categoryNamed(category)
			if err != nil {
				return err
			}
			offers, err := e.openOffers()
			if err != nil {
				return err
			}
			found := offers.Find(strings.Join(args, " "), category)
			if !cmd.Flags().Changed("limit") && !e.json && isTerminal(e.stdout) {
				limit = shownOffers
			}
			if total := len(found); limit > 0 && total > limit {
				found = found[:limit]
				defer e.note("and %s more: narrow the query, or pass --limit 0", plain.Number(total-limit))
			} else if offers.Synced().IsZero() && isTerminal(e.stdout) {
				defer e.note("`patchbay registry sync` adds the servers of the official registry.")
			}
			if e.json {
				entries, err := offers.Entries(found)
				if err != nil {
					return err
				}
				return e.printJSON(entries)
			}
			return printList(e, found, "Nothing matches.", func(i int) []string {
				offer := offers.At(i)
				if offer.Verified { // the name of any other starts with its vendor
					offer.Description = offer.Vendor + ": " + offer.Description
				}
				return []string{offer.Ref, offer.Standing(), offer.Category, offer.Description}
			})
		},
	}
	cmd.Flags().StringVar(&category, "category", "", "only this `CATEGORY`: "+strings.Join(discover.Categories(), ", "))
	cmd.Flags().IntVar(&limit, "limit", 0, "show at most `N`; 0 for all (default 50 on a terminal, else all)")
	completeFlag(cmd, "category", cobra.FixedCompletions(discover.Categories(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func categoryNamed(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	for _, category := range discover.Categories() {
		if first, _, _ := strings.Cut(category, " "); strings.EqualFold(name, category) || strings.EqualFold(name, first) {
			return category, nil
		}
	}
	return "", usagef("there is no category %q", name).WithFix("choose one of %s", strings.Join(discover.Categories(), ", "))
}

func newRegistryShowCmd(e *env) *cobra.Command {
	var via string
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Show what an entry would run, and what it asks for",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeEntries,
		RunE: func(_ *cobra.Command, args []string) error {
			entry, others, err := e.lookupEntry(args[0], via)
			if err != nil {
				return err
			}
			if e.json {
				return e.printJSON(entry)
			}
			standing := discover.Offer{Verified: entry.Verified}.Standing()
			e.print("%s (%s, %s, %s)\n%s\n", entry.Name, entry.Vendor, entry.Category, standing, entry.Description)
			fact := func(label, text string) {
				if text != "" {
					e.print("%-8s %s", label, strings.ReplaceAll(text, "\n", "\n         "))
				}
			}
			fact("source", entry.Source)
			fact("site", entry.Site)
			if fact("unusable", entry.Unusable); entry.Unusable == "" {
				fact("server", discover.CommandLine(entry.Server))
			}
			fact("--via", strings.Join(others, ", "))
			for _, key := range entry.Keys {
				fact("key", describeQuestion(key.Name, key.Optional, key.Description, key.SignupURL))
			}
			for _, field := range entry.Fields {
				fact("--set", describeQuestion(field.Name, field.Optional || field.Default != "", field.Description, strings.Join(field.Choices, " | ")))
			}
			if entry.OAuth {
				fact("sign-in", "OAuth, with `patchbay mcp login`")
			}
			fact("note", entry.Note)
			return nil
		},
	}
	cmd.Flags().StringVar(&via, "via", "", viaHelp)
	return cmd
}

func describeQuestion(name string, optional bool, about ...string) string {
	if optional {
		name += " (optional)"
	}
	return strings.TrimSuffix(name+": "+plain.Line(strings.Join(about, " ")), ": ")
}

const viaHelp = "the `WAY` to run an entry that has several: remote, npm, pypi, oci or nuget"

// lookupEntry returns an entry in the way that via names, or its best, and the other usable ways.
func (e *env) lookupEntry(ref, via string) (entry model.Entry, others []string, err error) {
	offers := discover.Verified()
	if _, builtin := discover.Builtin(ref); !builtin {
		if offers, err = e.openOffers(); err != nil {
			return entry, nil, err
		}
	}
	ways, err := offers.Lookup(ref)
	if err != nil {
		return entry, nil, err
	}
	for _, way := range ways {
		if entry.ID == "" && (via == "" || way.Via == via) {
			entry = way
		} else if way.Unusable == "" && way.Via != "" {
			others = append(others, way.Via)
		}
	}
	if entry.ID == "" {
		return entry, nil, usagef("%s cannot be run via %s", ref, via).WithFix("`patchbay registry show %s` lists its ways", ref)
	}
	return entry, others, nil
}

func completeEntries(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, entry := range discover.Builtins() {
			ids = append(ids, cobra.CompletionWithDesc(entry.ID, entry.Description))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func newRegistrySyncCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "sync",
		Short: "Bring the local copy of the official registry up to date",
		Long: "Bring the local copy of the official registry up to date. A sync that fails or is stopped keeps the previous copy, " +
			"and the next one goes on from there. PATCHBAY_REGISTRY_URL names another registry that speaks the same API.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			dirs, err := home.Find()
			if err != nil {
				return err
			}
			redraws := isTerminal(e.stderr) && os.Getenv("TERM") != "dumb"
			told := time.Now()
			synced, err := discover.Sync(cmd.Context(), dirs, func(fetched int) {
				line := "syncing: " + plain.Number(fetched) + " fetched"
				if redraws {
					fmt.Fprint(e.stderr, "\r"+line)
				} else if time.Since(told) > 2*time.Second {
					told = time.Now()
					e.note("%s", line)
				}
			})
			if redraws {
				fmt.Fprint(e.stderr, "\r"+ansi.EraseLineRight)
			}
			if err != nil {
				return err
			}
			return e.printResult(synced, "%s: %s", synced.Registry, discover.Summary(synced))
		},
	}
}
