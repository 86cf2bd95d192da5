package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/schema"
	"patchbay/core/integration"
	"patchbay/core/plugin"
	"patchbay/ui/card"
)

func newHiggsfieldCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{Use: "higgsfield", Short: "Generate images, video and audio with Higgsfield's API"}
	cmd.AddCommand(newHiggsfieldGenerateCmd(e), newHiggsfieldLoginCmd(e),
		newHiggsfieldToolCmd(e, "status REQUEST_ID", "Show a request's status and results", plugin.StatusTool, "request_id"),
		newHiggsfieldToolCmd(e, "cancel REQUEST_ID", "Cancel a request that is still queued", plugin.CancelTool, "request_id"),
		newHiggsfieldToolCmd(e, "upload PATH", "Upload a file from attachments/ or outputs/, to use as a reference", plugin.UploadTool, "path"))
	return cmd
}

func newHiggsfieldGenerateCmd(e *env) *cobra.Command {
	var input, prompt string
	var noWait bool
	var timeout int
	cmd := &cobra.Command{
		Use:   "generate MODEL [NAME=VALUE]...",
		Short: "Submit one paid request, and wait for its result",
		Long: "Submit one paid request, and wait for its result. It is never submitted twice. Ctrl+C cancels it,\n" +
			"and `patchbay activity` keeps its id. The exit status is 1 unless it completes.",
		Example: `  patchbay higgsfield generate higgsfield-ai/soul/standard --prompt "a red fox in snow"
  patchbay higgsfield generate bytedance/seedance-2.0/text-to-video prompt="waves" duration=5 --no-wait`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := e.textOrStdin(cmd.Context(), cmp.Or(input, "{}"))
			if err != nil {
				return err
			}
			object, err := schema.Container(text, schema.Object)
			if err != nil {
				return usagef("--input %w", err).WithFix(`write it as --input '{"prompt": "a fox"}', or as name=value`)
			}
			if object, err = schema.Parse([]byte(`{"type":"object"}`)).Assign(object, args[1:]); err != nil {
				return usagef("%w", err).WithFix(`write each as name=value, and the prompt as --prompt "a red fox"`)
			}
			if prompt != "" {
				object = jsonrpc.Set(object, "prompt", model.JSON(prompt))
			}
			call := jsonrpc.NewObject(len(object)).String("model_path", args[0]).Raw("input", object)
			if noWait {
				call = call.Raw("wait", []byte("false"))
			}
			if cmd.Flags().Changed("timeout") {
				call = call.Int("timeout_s", int64(timeout))
			}
			return e.callHiggsfield(cmd.Context(), plugin.GenerateTool, call.Close(), func(outcome gjson.Result) bool {
				return noWait || outcome.Get("status").Str == "completed"
			})
		},
	}
	cmd.Flags().StringVar(&prompt, "prompt", "", "the input's prompt, as `TEXT`")
	cmd.Flags().StringVar(&input, "input", "", "the model's input as a `JSON` object, or - to read it from stdin; NAME=VALUE goes on top")
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "print the request id at once")
	cmd.Flags().IntVar(&timeout, "timeout", 600, "cancel the request after this many `SECONDS`, from 10 to 900")
	return cmd
}

// newHiggsfieldToolCmd is the command of a tool with one argument.
func newHiggsfieldToolCmd(e *env, use, short, tool, argument string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return e.callHiggsfield(cmd.Context(), tool, model.JSON(map[string]string{argument: args[0]}), func(outcome gjson.Result) bool {
			return outcome.Get("canceled").Type != gjson.False
		})
	}}
}

func (e *env) callHiggsfield(ctx context.Context, tool string, args json.RawMessage, succeeded func(outcome gjson.Result) bool) error {
	display := e.live()
	defer display.close()
	o, err := display.openOrg(ctx)
	if err != nil {
		return err
	}
	tools := integration.OwnTools(o, ".", func(warning string) {
		if ctx.Err() == nil { // after ctrl+c the error says the same
			display.aside(func() { e.note("warning: %s", warning) })
		}
	})
	result, err := display.call(tool, args, card.All, func(caller model.Caller) (model.Result, error) {
		return tools.Call(ctx, model.Call{Tool: tool, Args: args, Caller: caller})
	})
	if err != nil {
		// The message says what became of a paid job, so it shows after ctrl+c too.
		if !display.on() || ctx.Err() != nil {
			e.printError(err)
		}
		return errSilent
	}
	outcome := gjson.GetBytes(result, "structuredContent")
	if display.on() {
		// The card breaks a long address, which then cannot be clicked or copied.
		for _, address := range slices.Concat(outcome.Get("images").Array(), outcome.Get("video").Array(), outcome.Get("audio").Array(), outcome.Get("public_url").Array()) {
			e.print("%s", address.Str)
		}
	} else {
		err = e.printJSON(json.RawMessage(outcome.Raw))
	}
	if err == nil && !succeeded(outcome) {
		return errSilent
	}
	return err
}

func newHiggsfieldLoginCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "login",
		Short: "Sign in to a Higgsfield account, through Higgsfield's own CLI",
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			board := integration.New(o)
			if err := board.Login(cmd.Context(), func(line, _ string) { e.note("%s", line) }); err != nil {
				return err
			}
			return e.printHiggsfieldMode(cmd.Context(), board)
		},
	}
}
