package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/activity"
	"patchbay/theme"
	"patchbay/ui/card"
)

const noActivity = "no calls yet: connect an agent with `patchbay clients connect CLIENT`"

type activityOptions struct {
	follow, summary bool
	filter          string
	limit           int
}

func newActivityCmd(e *env) *cobra.Command {
	var opts activityOptions
	cmd := &cobra.Command{
		Use:   "activity",
		Short: "Show the calls that agents have made",
		Long: "Show the calls that agents have made, oldest first. The log has no arguments or results:\n" +
			"--follow shows them live, with credentials masked.",
		Example: `  patchbay activity --follow
  patchbay activity --filter 'github refused'
  patchbay activity --summary`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.limit < 0 {
				return usagef("--limit cannot be negative").WithFix("pass 0 for every call")
			}
			if !cmd.Flags().Changed("limit") && (e.json || opts.summary || !isTerminal(e.stdout)) {
				opts.limit = 0
			}
			dirs, err := home.Find()
			if err != nil {
				return err
			}
			if opts.follow {
				return e.followActivity(cmd.Context(), activity.Open(dirs), opts)
			}
			return e.listActivity(activity.Open(dirs), opts)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&opts.follow, "follow", "f", false, "go on showing calls as they happen; with --json, one object a line")
	flags.BoolVar(&opts.summary, "summary", false, "show one row for each tool")
	flags.StringVar(&opts.filter, "filter", "", "keep the calls whose tool, client, role, connection or outcome has all these `WORDS`")
	flags.IntVarP(&opts.limit, "limit", "n", 50, "show the newest `N` calls, or with 0 all, which is the default in a pipe")
	cmd.MarkFlagsMutuallyExclusive("follow", "summary")
	cmd.AddCommand(newActivityClearCmd(e))
	return cmd
}

func newActivityClearCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "clear",
		Short: "Delete the log, and the counts that `mcp allow --used` goes by",
		RunE: func(*cobra.Command, []string) error {
			dirs, err := home.Find()
			if err != nil {
				return err
			}
			if err := activity.Open(dirs).Clear(); err != nil {
				return err
			}
			return e.printResult(struct {
				Cleared bool `json:"cleared"`
			}{true}, "cleared the activity log and the usage counts")
		},
	}
}

// pick keeps the newest entries that pass the filter.
func (opts activityOptions) pick(entries []model.Activity) []model.Activity {
	entries = slices.DeleteFunc(entries, func(a model.Activity) bool { return !activity.Matches(a, opts.filter) })
	if opts.limit > 0 {
		entries = entries[max(len(entries)-opts.limit, 0):]
	}
	return entries
}

func (e *env) listActivity(log activity.Log, opts activityOptions) error {
	needed, hint := math.MaxInt, noActivity
	if opts.filter != "" {
		hint = fmt.Sprintf("no call matches %q", opts.filter)
	} else if opts.limit > 0 {
		needed = opts.limit
	}
	entries, err := log.Reader().Next(needed)
	if err != nil {
		return err
	}
	if entries = opts.pick(entries); opts.summary {
		return printList(e, activity.Summarise(entries), hint, summaryRow)
	}
	err = printList(e, entries, hint, activityRow)
	for _, entry := range entries {
		// A terminal's columns are cut to fit, and a request can be found again only by its whole id.
		if entry.Ref != "" && !e.json && e.width() > 0 {
			e.print("%s  request %s", entry.Time.Local().Format(time.DateTime), plain.Line(entry.Ref))
		}
	}
	return err
}

func activityRow(a model.Activity) []string {
	return []string{a.Time.Local().Format(time.DateTime), a.Name(), ansi.Strip(card.Word(a.Outcome)), plain.Duration(a.Took), card.Who(a), card.Logged(a)}
}

func summaryRow(s activity.Summary) []string {
	return []string{
		s.Name(), plain.Count(s.Calls, "call"), strconv.Itoa(s.Failed) + " failed", strconv.Itoa(s.Refused) + " refused",
		"median " + plain.Duration(s.Median), card.Size(s.ResultBytes) + " out", humanize.Time(s.Last),
	}
}

// followedPast is how many earlier calls --follow begins with, as tail does.
const followedPast = 10

func (e *env) followActivity(ctx context.Context, log activity.Log, opts activityOptions) error {
	display := e.live()
	defer display.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var unwritten error
	var feed activity.Feed
	first := true
	err := log.Follow(ctx, func(batch []model.LiveCall) {
		unwanted := func(call *model.LiveCall) bool { return !activity.Matches(call.Activity, opts.filter) }
		ended := slices.DeleteFunc(feed.Add(batch), unwanted)
		if first {
			ended = ended[max(len(ended)-followedPast, 0):]
			defer display.aside(func() { e.note("following agents' calls; ctrl+c stops") })
		}
		if display.on() {
			running := slices.DeleteFunc(slices.Clone(feed.Calls), func(call *model.LiveCall) bool {
				return call.Outcome != model.OutcomeRunning || unwanted(call)
			})
			display.update(func(width int) []string { return showCalls(display, running, ended, width) })
		} else if unwritten = e.printCalls(ended); unwritten != nil {
			stop()
		}
		first = false
	})
	return errors.Join(err, unwritten)
}

// showCalls makes the running calls the live cards, and returns the rows of those that ended.
func showCalls(display *live, running, ended []*model.LiveCall, width int) (kept []string) {
	display.cards = display.cards[:0]
	for _, call := range running {
		display.cards = append(display.cards, card.OfActivity(call))
	}
	for _, call := range ended {
		c := card.OfActivity(call)
		c.Note = call.Time.Local().Format(time.TimeOnly) + theme.Separator + c.Note
		onlyLogged := call.Input == nil && call.Result == nil && call.Error == "" && call.Ref == ""
		kept = append(kept, c.Render(card.View{Width: width, Rows: card.Preview, Folded: onlyLogged})...)
	}
	return kept
}

// printCalls writes a line for each call, with the values of one that was seen live.
func (e *env) printCalls(calls []*model.LiveCall) error {
	for _, call := range calls {
		line := callLine
		if e.json {
			line = callJSON
		}
		if _, err := fmt.Fprintln(e.stdout, line(*call)); err != nil {
			return err
		}
	}
	return nil
}

func callLine(call model.LiveCall) string {
	const most = 300
	cells := append(activityRow(call.Activity), string(call.Input))
	if call.Result != nil || call.Error != "" {
		cells = append(cells, "-> "+card.OfActivity(&call).Result.String())
	}
	for i, cell := range cells {
		cells[i] = plain.Cut(plain.Line(cell[:min(len(cell), 8*most)]), most)
	}
	return strings.Join(slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), "  ")
}

// callJSON leaves out a value that was cut short, and so is no longer JSON.
func callJSON(call model.LiveCall) string {
	if !json.Valid(call.Input) {
		call.Input = nil
	}
	if !json.Valid(call.Result) {
		call.Result = nil
	}
	return string(model.JSON(call))
}
