//go:build unix

package plugins

import (
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/services"
)

func TestPluginsCommand(t *testing.T) {
	h := newHome(t)
	h.Script("higgsfield", "exit 1")
	h.higgsfield()
	h.Env["PATCHBAY_TELEGRAM_TOKEN"] = services.TelegramToken
	h.want(h.Run("plugins"), 0, "higgsfield  ready    Higgsfield\n  mode auto → api\n  [account] off\n",
		"  [api] active ready\n    ok  API key saved\n    ok  API key valid (accepted)\n", "ok  Bot token (PATCHBAY_TELEGRAM_TOKEN) (not checked)")
	h.want(h.Run("plugins"), 0, "Log in: patchbay higgsfield login", "patchbay keys set TYPESAFE_API_KEY", "Brings: github connector")
	var all []model.Plugin
	if h.JSON(&all, "plugins"); len(all) != 4 || len(all[0].Brings.Tools) != 4 || all[3].Status != model.PluginOff {
		t.Errorf("got %+v", all)
	}
	h.want(h.Run("plugins", "higgsfield-mode", "api"), 0, "mode api → api")
	h.want(h.Run("plugins", "higgsfield-mode", "both"), 2, "auto, account, api")
	h.want(h.Run("plugins", "typesafe", "use_jev"), 1, "keys set TYPESAFE_API_KEY")
	h.jev()
	h.want(h.Run("plugins", "typesafe", "use_jev", "--json"), 0, `"organization":"test","tiers":{"decision":"jev-latest"}`)
	h.want(h.Run("plugins"), 0, "typesafe    ready")
}

func TestAddingWhatAPluginBrings(t *testing.T) {
	h := newHome(t)
	h.higgsfield()
	h.want(h.Run("plugins", "add", "higgsfield", "--role", "nobody"), 1, "nobody")
	h.want(h.Run("plugins", "add", "higgsfield", "--role", "assistant"), 0, "added the connector higgsfield, the skill higgsfield, the skill higgsfield-app")
	h.want(h.Run("plugins", "add", "higgsfield"), 0, "already has")
	h.want(h.Run("roles", "prompt", "assistant"), 0, "## Skill: higgsfield-app")
	h.want(h.Run("plugins", "add", "github"), 0, "added the connector github", "mcp allow github --reads")

	repo := h.Mkdir("github/typesafe-ai/skills.git")
	h.Write(repo+"/skills/typesafe-ai/SKILL.md", "Ask typed questions.\n")
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm skill"} {
		if out, err := h.Program("git", append([]string{"-C", repo}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Skipf("git does not work here: %v %s", err, out)
		}
	}
	h.Env["PATCHBAY_GITHUB_URL"] = "file://" + h.Path("github")
	h.want(h.Run("plugins", "add", "typesafe"), 0, "added the skill typesafe-ai")
}

func TestJevCommands(t *testing.T) {
	h := newHome(t)
	h.want(h.Run("jev", "check", "spec", "work"), 1, "needs TYPESAFE_API_KEY in the vault")
	jev := h.jev()
	h.chat("", services.Say(`{"choice":"fix","why":"tests fail"}`), services.Say("pass"))

	questions := h.Write("questions.json", "\uFEFF{\r\n\"late\": {\"type\": \"noul\", \"instructions\": \"It is late\"}\r\n}")
	h.want(h.RunInput("The build is red.\n", "jev", "ask", "--questions", questions, "--choice", "team=Who?|build|web", "--score", "harm=How bad? | none | total"), 0,
		"harm  1.00 total  confidence 0.90\nlate  yes         probability of yes 0.97\nteam  build       confidence 0.90\n", "$0.000042")
	if len(jev.Calls("")) != 1 || asked(t, jev, 0, "state").Str != "The build is red." {
		t.Errorf("calls: %v", jev.Calls(""))
	}
	h.want(h.Run("jev", "ask", "text"), 2, "no question")
	h.want(h.Run("jev", "ask", "text", "--choice", "a=Which?|only"), 2, "2 to 255")

	jev.Script("systemone", services.Answers(`{"decision":{"choice":"ship","confidence":0.6}}`))
	result := h.Run("jev", "decide", "What now?", "ship", "fix", "--input", "2 tests fail")
	if h.want(result, 0, "below 0.8", "local/big: tests fail", "$0.000042 · local/big: 100 tokens in"); result.Stdout != "fix\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}

	jev.Script("systemone", nil, services.Answers(`{"check":{"noul":0.2}}`), services.Answers(`{"check":{"noul":0.6}}`))
	h.want(h.RunInput("+ a test", "jev", "check", "It has a test", "--diff", "-"), 0, "pass (Jev gives 0.97", "$0.000042")
	h.want(h.Run("jev", "check", "It has a test", "none"), 1, "fail (Jev gives 0.20")
	h.want(h.Run("jev", "check", "It has a test", "maybe", "--json"), 0, `{"passed":true,"value":0.6,"threshold":0.8,"by":"local/big"`)
	h.want(h.Run("jev", "check", "It has a test"), 2, "nothing to check")
	h.want(h.Run("jev", "check", " ", "work"), 2, "the spec is empty")
	h.want(h.Run("jev", "decide", "What now?", "ship", ""), 2, "is empty")
	h.want(h.Run("jev", "ask", "text", "--choice", "a=Which?|x||y"), 2, "labels is empty")
}
