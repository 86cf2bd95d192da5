package viewer

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/core/toolset"
	"patchbay/views/nav/navtest"
)

func tool(name string, kind model.Annotations, schema string, run func(context.Context, model.Call) (model.Result, error)) toolset.Func {
	return toolset.Func{Tool: model.NewTool(name, "About "+name+".", kind, schema), Run: run}
}

func echo(_ context.Context, call model.Call) (model.Result, error) {
	return model.TextResult("got " + string(call.Args)), nil
}

const takesText = `{"type":"object","required":["text"],"properties":{"text":{"type":"string"},"n":{"type":"integer"}}}`

func view(t testing.TB, tools ...toolset.Func) *navtest.App {
	return navtest.Push(t, New(Options{Title: "demo", Source: toolset.Funcs(tools)})).See(tools[0].Tool.Name)
}

func TestACallIsACardThatCanBeCopiedFoldedEditedAndRepeated(t *testing.T) {
	app := view(t, tool("echo", model.Reads, takesText, echo)).See("About echo.", "text*")
	app.Press("enter").Type("hi q").Press("enter").See("✓ echo", `got {"text":"hi q"}`).CheckSizes()
	app.Press("c").Until("the copy", func() bool { return app.Copied == `got {"text":"hi q"}` })
	app.Press("f").Gone("got {").Press("a").See("cards 2", "got {")
	app.Press("right", "e", "tab").Type("7").Press("enter").See(`got {"text":"hi q","n":7}`)
	app.Press("o", "v").See("input", `"n": 7`).Press("v").See(`"content"`).CheckSizes()
	app.Press("esc", "esc").See("(closed)")
}

func TestAFormShowsItsNamesAndChoicesWholeAt80Columns(t *testing.T) {
	const takes = `{"type":"object","required":["notification_level"],"properties":{"notification_level":{"enum":["error","success","debug"]}}}`
	app := view(t, tool("trigger-a-long-running-operation", model.Reads, takes, echo))
	app.Press("enter").See("notification_level* ┃ ( ) error   ( ) success   ( ) debug").Press("esc").See("tools 1")
}

func TestAWriteAsksFirstAlsoWhenRepeated(t *testing.T) {
	var calls atomic.Int32
	app := view(t, tool("wipe", model.Destroys, `{}`, func(context.Context, model.Call) (model.Result, error) {
		return model.TextResult(fmt.Sprint("wipe number ", calls.Add(1))), nil
	}))
	app.Press("enter").See("Call wipe?", "may delete").Press("enter").Gone("Call wipe?")
	app.Press("enter", "y").See("wipe number 1").Press("a").See("Call wipe?").Press("n", "a", "y").See("wipe number 2")
}

func TestCallsRunSideBySideWithProgressAndCanBeCancelled(t *testing.T) {
	release := make(chan struct{})
	app := view(t, tool("slow", model.Reads, `{}`, func(ctx context.Context, call model.Call) (model.Result, error) {
		call.OnProgress(model.Progress{Progress: 1, Total: 4, Message: "first quarter"})
		select {
		case <-release:
			return model.TextResult("finished"), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}))
	app.Press("enter", "enter").Until("two bars", func() bool { return strings.Count(app.Text(), "25%") == 2 })
	app.See("first quarter").Press("x").See("cancelled", "25%")
	close(release)
	app.See("finished")
}

func asking(params string) toolset.Func {
	return tool("ask", model.Reads, `{}`, func(ctx context.Context, call model.Call) (model.Result, error) {
		answer, err := call.Ask(ctx, "elicitation/create", json.RawMessage(params))
		return model.TextResult("answer " + string(answer)), err
	})
}

func TestAServersFormIsAnsweredDeclinedOrDismissed(t *testing.T) {
	app := view(t, asking(`{"message":"Who are you?","requestedSchema":{"required":["name"],"properties":{"name":{"type":"string"},"age":{"type":"integer","default":30}}}}`))
	app.Resize(120, 30).Press("enter").See("Who are you?").Type("Ann").CheckSizes()
	time.Sleep(deafFor)
	app.Press("enter").See(`answer {"action":"accept","content":{"name":"Ann","age":30}}`)
	app.Press("enter").See("Who are you?").Press("ctrl+n").See(`answer {"action":"decline"}`)
	app.Press("enter").See("Who are you?").Press("esc").See(`answer {"action":"cancel"}`)
}

func TestAPageIsShownAndOnlyTakenOnConsent(t *testing.T) {
	app := view(t, asking(`{"mode":"url","message":"Pay here","url":"https://pay.example/x?y=1"}`))
	app.Press("enter").See("Pay here", "on pay.example", "https://pay.example/x?y=1")
	time.Sleep(2 * deafFor)
	app.Press("c").See(`{"action":"accept"}`).Until("the copy", func() bool { return app.Copied == "https://pay.example/x?y=1" })

	app = view(t, asking(`{"mode":"url","message":"Run me","url":"file:///tmp/x"}`))
	if app.Press("enter").See("will not open it"); strings.Contains(app.Text(), "Open it") {
		t.Error("it offers to open a file")
	}
}

func TestAFailureShowsCauseAndFix(t *testing.T) {
	app := view(t, tool("gated", model.Reads, `{}`, func(context.Context, model.Call) (model.Result, error) {
		return nil, model.Errorf(model.Forbidden, "needs approval").WithFix("ask an owner")
	}))
	app.Press("enter").See("refused", "needs approval", "fix: ask an owner")
}

func TestTheOpenerAddsBadgesAndNotes(t *testing.T) {
	wide := tool("b", model.Writes, takesText, echo)
	wide.Tool.Description = navtest.WideText()
	app := navtest.Push(t, New(Options{
		Title: "acme", Noun: "operation", Source: toolset.Funcs{tool("a", model.Reads, `{}`, echo), wide},
		Badge: func(tool model.Tool) string { return "badge-" + tool.Name },
		Note:  func(tool model.Tool) string { return "note-" + tool.Name },
	}))
	app.See("operations 2", "badge-a").Press("down").See("b  badge-b", "note-b").CheckSizes().Press("enter").Type("ab").CheckSizes().See("ab")
}

func TestANarrowWindowShowsOnePaneAtATime(t *testing.T) {
	app := view(t, tool("echo", model.Reads, takesText, echo), tool("other", model.Reads, `{}`, echo)).Resize(60, 20)
	app.Press("enter").Gone("other").Type("x").Press("enter").See("got {").Press("esc").See("other").Press("right").See("got {")
}

func TestTheMouse(t *testing.T) {
	app := view(t, tool("echo", model.Reads, takesText, echo), tool("other", model.Reads, `{}`, echo))
	app.Click("other").See("About other.").Click("▸ other").See("got {}").Click("got {}").Click("got {}").Gone("got {}")
}

func TestAResourceTemplateAndAPromptGetForms(t *testing.T) {
	items := append(
		otherItems(resources, []json.RawMessage{json.RawMessage(`{"name":"t","uriTemplate":"demo://x/{id}{?q}"}`)}),
		otherItems(prompts, []json.RawMessage{json.RawMessage(`{"name":"p","arguments":[{"name":"id","required":true},{"name":"q"}]}`)})...)
	for i, want := range []string{`resources/read {"uri":"demo://x/a%2Fb"}`, `prompts/get {"name":"p","arguments":{"id":"a/b"}}`} {
		got, err := items[i].request(t.Context(), mirror{}, json.RawMessage(`{"id":"a/b"}`), model.Caller{})
		if schema := string(items[i].schema()); err != nil || string(got) != want || !strings.Contains(schema, `"required":["id"]`) {
			t.Errorf("got %s, %v from %s", got, err, schema)
		}
	}
}

type mirror struct{ toolset.Funcs }

func (mirror) Request(_ context.Context, method string, params json.RawMessage, _ model.Caller) (json.RawMessage, error) {
	return json.RawMessage(method + " " + string(params)), nil
}
