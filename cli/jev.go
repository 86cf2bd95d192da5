package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/schema"
	"patchbay/core/reason"
)

func (e *env) openModels(ctx context.Context) (*reason.Models, error) {
	o, err := e.openOrg(ctx)
	if err != nil {
		return nil, err
	}
	return reason.Open(o)
}

func newJevCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{Use: "jev", Short: "Put typed questions to Jev, TypeSafe's model"}
	cmd.AddCommand(newJevAskCmd(e), newJevDecideCmd(e), newJevCheckCmd(e))
	return cmd
}

func newJevAskCmd(e *env) *cobra.Command {
	var file string
	typed := map[model.QuestionType]*[]string{}
	cmd := &cobra.Command{
		Use:   "ask [TEXT]",
		Short: "Ask several typed questions about a text, in one call",
		Long: "Ask several typed questions about a text, in one call. With no TEXT, it comes from stdin.\n" +
			"A noul is a yes or no, and its answer is the probability of yes.",
		Example: `  patchbay jev ask "The build is red." --noul 'broken=Something is broken' \
    --choice 'team=Who fixes it?|build|web' --score 'harm=How bad is it?|none|some|total'
  patchbay jev ask --questions triage.json < ticket.txt`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			questions, err := e.readQuestions(cmd.Context(), file, typed)
			if err != nil {
				return err
			}
			return e.askJev(cmd.Context(), strings.Join(args, ""), questions)
		},
	}
	typed[model.Noul] = cmd.Flags().StringArray("noul", nil, "ask yes or no: `NAME=STATEMENT`")
	typed[model.Choice] = cmd.Flags().StringArray("choice", nil, "ask for one label: `NAME=QUESTION|A|B`")
	typed[model.Score] = cmd.Flags().StringArray("score", nil, "ask for a level, lowest first: `NAME=QUESTION|LOW|HIGH`")
	cmd.Flags().StringVar(&file, "questions", "", "read questions from a JSON `FILE`, in the form of TypeSafe's API")
	return cmd
}

func (e *env) readQuestions(ctx context.Context, file string, typed map[model.QuestionType]*[]string) (map[string]model.Question, error) {
	questions := map[string]model.Question{}
	if file != "" {
		text, err := e.readText(ctx, file)
		if err != nil {
			return nil, err
		}
		object, err := schema.Container(text, schema.Object)
		if err != nil {
			return nil, usagef("%s %w", file, err)
		}
		if json.Unmarshal(object, &questions) != nil {
			return nil, usagef("%s does not hold questions", file).WithFix(`write {"NAME": {"type": "noul", "instructions": "…"}}`)
		}
	}
	for kind, flags := range typed {
		for _, flag := range *flags {
			name, text, _ := strings.Cut(flag, "=")
			name = strings.TrimSpace(name)
			if _, taken := questions[name]; taken {
				return nil, usagef("two questions are named %q", name)
			}
			if name == "" || strings.TrimSpace(text) == "" {
				return nil, usagef("--%s takes NAME=QUESTION", kind)
			}
			questions[name] = typedQuestion(kind, text)
		}
	}
	if len(questions) == 0 {
		return nil, usagef("there is no question: pass --noul, --choice, --score or --questions")
	}
	return questions, nil
}

func typedQuestion(kind model.QuestionType, text string) model.Question {
	parts := strings.Split(text, "|")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	switch kind {
	case model.Choice:
		return model.ChoiceOf(parts[0], parts[1:])
	case model.Score:
		return model.Question{Type: kind, Instructions: parts[0], Criteria: model.JSON(parts[1:])}
	}
	return model.Question{Type: kind, Instructions: text}
}

func (e *env) askJev(ctx context.Context, text string, questions map[string]model.Question) error {
	text, err := e.textOrStdin(ctx, text)
	if err != nil {
		return err
	}
	if text == "" {
		return usagef("there is no text to ask about: give it as an argument or on stdin")
	}
	models, err := e.openModels(ctx)
	if err != nil {
		return err
	}
	reply, err := models.Ask(ctx, model.JSON(text), questions)
	if err != nil {
		return err
	}
	if e.json {
		return e.printJSON(reply)
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(questions)) {
		rows = append(rows, append([]string{name}, answerCells(questions[name].Type, reply.Answers[name])...))
	}
	e.printColumns(rows)
	e.note("%s", reply.Cost)
	return nil
}

func answerCells(kind model.QuestionType, a model.Answer) []string {
	confidence := fmt.Sprintf("confidence %.2f", a.Confidence)
	switch kind {
	case model.Choice:
		return []string{a.Choice, confidence}
	case model.Score:
		return []string{fmt.Sprintf("%.2f %s", *a.Score, a.Legend[strconv.Itoa(int(math.Round(*a.Score)))]), confidence}
	}
	word := "no"
	if *a.Noul >= 0.5 {
		word = "yes"
	}
	return []string{word, fmt.Sprintf("probability of yes %.2f", *a.Noul)}
}

func newJevDecideCmd(e *env) *cobra.Command {
	var input string
	cmd := &cobra.Command{
		Use:   "decide QUESTION OPTION OPTION...",
		Short: "Pick one option; below a confidence of 0.8 the strong tier picks",
		Long:  "Pick one option, and print it alone on stdout. Below a confidence of 0.8 the strong tier of\nmodels.yaml decides instead.",
		Example: `  patchbay jev decide "What now?" ship fix revert --input "2 of 300 tests fail"
  go test ./... | patchbay jev decide "Is the failure flaky?" flaky real --input -`,
		Args: cobra.MinimumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if input == "-" {
				if input, err = e.readText(cmd.Context(), input); err != nil {
					return err
				}
			}
			models, err := e.openModels(cmd.Context())
			if err != nil {
				return err
			}
			decided, err := models.Decide(cmd.Context(), args[0], input, args[1:])
			if err == nil {
				err = e.printResult(decided, "%s", decided.Choice)
			}
			if sure := decided.Confidence; sure != nil && len(decided.Notes) == 0 {
				decided.Notes = []string{fmt.Sprintf("Jev decided with a confidence of %.2f", *sure)}
			}
			e.noteAccount(decided.Account, err)
			return err
		},
	}
	cmd.Flags().StringVar(&input, "input", "", "the `TEXT` to decide on, or - for stdin")
	return cmd
}

// noteAccount says how an outcome came about. What was spent shows also beside a failure.
func (e *env) noteAccount(account reason.Account, err error) {
	if e.json && err == nil {
		return
	}
	for _, note := range account.Notes {
		if err == nil {
			e.note("%s", note)
		}
	}
	if account.Why != "" {
		e.note("%s: %s", account.By, account.Why)
	}
	if len(account.Spend) > 0 {
		e.note("%s", account.Spend)
	}
}

func newJevCheckCmd(e *env) *cobra.Command {
	var check reason.Check
	var outputFile, diffFile string
	cmd := &cobra.Command{
		Use:   "check SPEC [OUTPUT]",
		Short: "Check work against a spec: exit status 0 passes, 1 fails",
		Long: "Check an output or a diff against a spec. It passes from the threshold up, and fails below 0.5.\n" +
			"In between, the judge of models.yaml decides; with no judge it fails. With no OUTPUT and no file,\nthe output comes from stdin.",
		Example: `  git diff | patchbay jev check "Every change has a test" --diff - && git push
  patchbay jev check "It names the breaking changes" --output NOTES.md --kind score`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx := cmd.Context()
			if outputFile == "-" && diffFile == "-" || outputFile != "" && len(args) == 2 {
				return usagef("the output and the diff each need one source of their own")
			}
			if check.Diff, err = e.readText(ctx, diffFile); err != nil {
				return err
			}
			if check.Spec = args[0]; len(args) == 2 || outputFile+diffFile == "" {
				check.Output, err = e.textOrStdin(ctx, strings.Join(args[1:], ""))
			} else {
				check.Output, err = e.readText(ctx, outputFile)
			}
			if err != nil {
				return err
			}
			return e.runCheck(ctx, check)
		},
	}
	cmd.Flags().StringVar(&outputFile, "output", "", "read the output from a `FILE`, or - for stdin")
	cmd.Flags().StringVar(&diffFile, "diff", "", "read a diff from a `FILE`, or - for stdin")
	cmd.Flags().StringVar((*string)(&check.Kind), "kind", string(model.Noul), "the `KIND` of question: noul, or score over fails, partially and fully")
	cmd.Flags().Float64Var(&check.Threshold, "threshold", reason.DefaultThreshold, "the `VALUE` from which it passes")
	return cmd
}

func (e *env) runCheck(ctx context.Context, check reason.Check) error {
	models, err := e.openModels(ctx)
	if err != nil {
		return err
	}
	checked, err := models.Check(ctx, check)
	verdict, failure := "fail", errSilent
	if checked.Passed {
		verdict, failure = "pass", nil
	}
	if checked.Value != nil {
		verdict += fmt.Sprintf(" (Jev gives %s, the threshold is %s)", reason.Figure(*checked.Value), reason.Figure(checked.Threshold))
	}
	if err == nil {
		err = e.printResult(checked, "%s", verdict)
	}
	e.noteAccount(checked.Account, err)
	return cmp.Or(err, failure)
}
