package reason

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/e2e/services"
	"patchbay/store/vault/vaulttest"
)

const (
	withStrong = "tiers: {decision: jev-latest, strong: local/big}\n"
	jevAlone   = "tiers: {decision: jev-latest}\n"
)

// open gives models.yaml this text, and the provider "local" these turns.
func open(t *testing.T, text string, turns ...http.HandlerFunc) (m *Models, jev *services.Server) {
	t.Helper()
	vaulttest.Use(t)
	jev, chat := services.TypeSafe(t), services.Chat(t, turns...)
	t.Setenv("PATCHBAY_JEV_BASE_URL", jev.URL)
	t.Setenv("TYPESAFE_API_KEY", services.TypeSafeKey)
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	text += fmt.Sprintf("providers:\n  local: {base_url: %s/v1}\n  keyed: {base_url: %[1]s/v1, api_key_env: UNSET_MODEL_KEY}\n", chat.URL)
	if err := os.WriteFile(filepath.Join(o.Dir, "models.yaml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if m, err = Open(o); err != nil {
		t.Fatal(err)
	}
	m.clock = &services.Clock{}
	return m, jev
}

func sent(jev *services.Server, path string) gjson.Result {
	return gjson.Get(jev.Calls("systemone")[0].Body, path)
}

func TestEndpoint(t *testing.T) {
	m, _ := open(t, "")
	t.Setenv("OPENROUTER_API_KEY", "or-key")
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("GROQ_API_KEY", "")
	t.Setenv("XAI_API_KEY", "two canaries")
	m.Providers["groq"] = model.ProviderOverride{BaseURL: "http://127.0.0.1:9/v1"}
	m.Providers["lan"] = model.ProviderOverride{BaseURL: "http://lan.example/v1", APIKeyEnv: "OPENROUTER_API_KEY"}
	for ref, want := range map[string]string{
		"openrouter/qwen/qwen3-coder": "qwen/qwen3-coder https://openrouter.ai/api/v1 or-key",
		"ollama/qwen3:8b":             "qwen3:8b http://127.0.0.1:11434/v1 ",
		"groq/m":                      "m http://127.0.0.1:9/v1 ",
		"openai/gpt-5":                "openai/gpt-5 needs OPENAI_API_KEY in the vault",
		"gpt-5":                       "names no provider",
		"acme/m":                      "set providers.acme.base_url",
		"lan/m":                       "credentials would go to lan.example unencrypted",
		"xai/m":                       "XAI_API_KEY is malformed",
	} {
		endpoint, err := m.Endpoint(t.Context(), ref)
		got := endpoint.Model + " " + endpoint.BaseURL + " " + endpoint.Key
		if err != nil {
			got = model.Explain(err)
		}
		if !strings.Contains(got, want) || strings.Contains(got, "canar") {
			t.Errorf("%s: %s", ref, got)
		}
	}
}

func TestDecide(t *testing.T) {
	for name, c := range map[string]struct {
		models     string
		confidence float64
		llmSays    string
		want       string
	}{
		"sure":                   {withStrong, 0.8, "", "ship by jev-1.13.0, 1 paid"},
		"unsure":                 {withStrong, 0.79, "```json\n{\"choice\":\"fix\",\"why\":\"red\"}\n```", "fix by local/big, 2 paid"},
		"a bare word":            {withStrong, 0.5, "<think>{ship?}</think>\n**Fix**.", "fix by local/big, 2 paid"},
		"no option":              {withStrong, 0.5, "It depends", "chose none of the options"},
		"no strong tier":         {jevAlone, 0.5, "", "ship by jev-1.13.0, 1 paid"},
		"strong tier has no key": {"tiers: {strong: keyed/big}\n", 0.5, "", "ship by jev-1.13.0, 1 paid"},
		"an LLM decides":         {"tiers: {decision: local/typesafe/jev-router}\n", 1, "fix", "fix by local/typesafe/jev-router, 1 paid"},
	} {
		t.Run(name, func(t *testing.T) {
			m, jev := open(t, c.models, services.Say(c.llmSays))
			jev.Script("systemone", services.Answers(fmt.Sprintf(`{"decision":{"type":"choice","choice":"ship","confidence":%v}}`, c.confidence)))
			d, err := m.Decide(t.Context(), "What now?", "2 tests fail", []string{"ship", "fix"})
			if got := fmt.Sprintf("%s by %s, %d paid %v", d.Choice, d.By, len(d.Spend), err); !strings.Contains(got, c.want) {
				t.Errorf("got %s", got)
			}
			if name == "sure" && (sent(jev, "state").Str != `{"question":"What now?","input":"2 tests fail"}` || sent(jev, "questions.decision.criteria.fix").Str != "fix") {
				t.Errorf("sent %s", sent(jev, "@this"))
			}
		})
	}
}

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		models    string
		kind      model.QuestionType
		value     float64
		threshold float64
		judgeSays string
		want      string
	}{
		"at the threshold":     {withStrong, model.Noul, 0.8, 0.8, "", "true by jev-1.13.0"},
		"below the grey zone":  {withStrong, model.Noul, 0.49, 0.8, "", "false by jev-1.13.0"},
		"grey, judge passes":   {withStrong, model.Noul, 0.5, 0.8, "pass", "true by local/big"},
		"grey, judge fails":    {withStrong + "gates: {judge: local/judge}\n", model.Noul, 0.79, 0.8, `{"choice":"fail"}`, "false by local/judge"},
		"grey, no judge":       {jevAlone, model.Noul, 0.79, 0.8, "", "false by jev-1.13.0"},
		"a threshold of 0.3":   {jevAlone, model.Noul, 0.4, 0.3, "", "true by jev-1.13.0"},
		"a score is halved":    {jevAlone, model.Score, 1.6, 0.8, "", "true by jev-1.13.0"},
		"a score in the grey":  {withStrong, model.Score, 1.5, 0.8, "fail", "false by local/big"},
		"an LLM decides":       {"tiers: {decision: local/small}\n", model.Noul, 0, 0.8, "pass", "true by local/small"},
		"a threshold over one": {jevAlone, model.Noul, 1, 80, "", "false by  the threshold must be"},
	} {
		t.Run(name, func(t *testing.T) {
			m, jev := open(t, c.models, services.Say(c.judgeSays))
			jev.Script("systemone", services.Answers(fmt.Sprintf(`{"check":{"type":%q,%[1]q:%v}}`, c.kind, c.value)))
			checked, err := m.Check(t.Context(), Check{Spec: "s", Output: "o", Kind: c.kind, Threshold: c.threshold})
			if got := fmt.Sprintf("%v by %s %v", checked.Passed, checked.By, err); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestCheckCutsALongStateAndSaysSo(t *testing.T) {
	m, jev := open(t, jevAlone)
	checked, err := m.Check(t.Context(), Check{"spec", strings.Repeat("é", 90_000), strings.Repeat("+", 90_000), model.Noul, DefaultThreshold})
	state := sent(jev, "state").Str
	if err != nil || len([]rune(state)) != maxState || strings.Count(state, "+") != maxDiff || len(checked.Notes) != 2 {
		t.Errorf("%d characters, notes %q, %v", len([]rune(state)), checked.Notes, err)
	}
}

func TestRoute(t *testing.T) {
	for name, c := range map[string]struct {
		models                 string
		intent, cheap, risky   float64
		modelIsNamed, isStrong bool
		want                   string
	}{
		"simple":           {intent: 0.6, cheap: 0.75, risky: 0.69, want: "intent=chat (0.60) tier=cheap risky=no"},
		"unsure":           {intent: 0.59, cheap: 1, want: "intent=unsure (0.59) tier=strong risky=no"},
		"not surely cheap": {intent: 1, cheap: 0.74, want: "tier=strong"},
		"own minimum":      {models: "routing: {cheap_min_confidence: 0.5}\n", intent: 1, cheap: 0.5, want: "tier=cheap"},
		"risky":            {intent: 1, cheap: 1, risky: 0.7, want: "tier=strong risky=yes"},
		"hard":             {intent: 1, cheap: 1, isStrong: true, want: "tier=strong"},
		"a named model":    {intent: 1, cheap: 1, modelIsNamed: true, want: "tier=strong"},
	} {
		t.Run(name, func(t *testing.T) {
			m, jev := open(t, jevAlone+c.models)
			tier := map[bool]string{true: Strong, false: Cheap}[c.isStrong]
			jev.Script("systemone", services.Answers(fmt.Sprintf(
				`{"intent":{"choice":"chat","confidence":%v},"tier":{"choice":%q,"confidence":%v},"risky":{"noul":%v}}`, c.intent, tier, c.cheap, c.risky)))
			route, cost, err := m.Route(t.Context(), strings.Repeat("x", 5000), []string{"notes"}, !c.modelIsNamed)
			if last, _ := m.LastRoute(); err != nil || !strings.Contains(route.String(), c.want) || last != route || cost.USD == 0 {
				t.Errorf("got %v, last %v, %v", route, last, err)
			}
			if state := sent(jev, "state").Str; strings.Count(state, "x") != 4000 || !strings.HasSuffix(state, "## available\nnotes") {
				t.Errorf("sent a state of %d bytes", len(state))
			}
		})
	}
}

func TestRouteGivesUpOnASlowJev(t *testing.T) {
	m, jev := open(t, jevAlone)
	m.patience = 20 * time.Millisecond
	jev.Script("systemone", services.Hang)
	if _, _, err := m.Route(t.Context(), "hi", nil, true); err == nil || !strings.Contains(err.Error(), "timed out after 20 ms") {
		t.Errorf("got %v", err)
	}
}

func TestAFigureNeverRoundsUpToAThreshold(t *testing.T) {
	for value, want := range map[float64]string{0.799: "0.79", 0.8: "0.80", 0.57: "0.57", 0.29: "0.29", 1: "1.00"} {
		if got := Figure(value); got != want {
			t.Errorf("%v reads %s", value, got)
		}
	}
}

func TestNarrow(t *testing.T) {
	m, jev := open(t, jevAlone)
	candidates := map[string]string{"a": "Alpha", "b": "", "c": "", "d": ""}
	for i := range 37 {
		candidates[fmt.Sprintf("z%02d", i)] = ""
	}
	jev.Script("systemone", services.Answers(`{"a":{"noul":0.8},"b":{"noul":0.5},"c":{"noul":0.49},"never-offered":{"noul":1}}`))
	n, _, err := m.Narrow(t.Context(), "task", candidates)
	if got := fmt.Sprint(n.Needed, n.Ambiguous, n.Dropped[:2], len(n.Dropped)); err != nil || got != "[a] [b z36] [c d] 38" {
		t.Errorf("got %s, %v", got, err)
	}
	if !strings.HasSuffix(n.String(), "z09 and 26 more") {
		t.Errorf("it reads %q", n)
	}
	if len(sent(jev, "questions").Map()) != maxCandidates || !strings.Contains(sent(jev, "questions.a.instructions").Str, "Alpha") {
		t.Errorf("sent %s", sent(jev, "questions"))
	}
}
