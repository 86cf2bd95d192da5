package run

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"patchbay/base/home"
	"patchbay/core/org"
	"patchbay/e2e/services"
	"patchbay/store/vault/vaulttest"
	"patchbay/views/nav"
	"patchbay/views/nav/navtest"
)

// begin runs a task as a role with no connectors, on the model that the person types.
func begin(t *testing.T, modelName string, turns ...http.HandlerFunc) *navtest.App {
	vaulttest.Use(t)
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	for file, text := range map[string]string{
		"models.yaml":     "providers: {local: {base_url: '" + services.Chat(t, turns...).URL + "/v1'}}\n",
		"roles/bare.yaml": "role: bare\n",
	} {
		if err := os.WriteFile(filepath.Join(o.Dir, file), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	tab := &nav.Page{}
	app := navtest.Open(t, tab)
	tab.Post(func() { Start(tab, o, "bare") })
	return app.See("Run a task as bare").Type("Say hello").Press("enter").Type(modelName).Press("enter", "enter")
}

func TestATaskShowsItsTextCardsAndCost(t *testing.T) {
	app := begin(t, "local/m", services.Use("missing_tool", `{"a":1}`), services.Say("Hello "+navtest.WideText()))
	app.See("done", "200 tokens in", "missing_tool", "Hello", "表").CheckSizes().Press("c")
	app.Until("the answer is copied", func() bool { return app.Copied == "Hello "+navtest.WideText() })
}

func TestARetryReplacesTheTextThatWasCutOff(t *testing.T) {
	app := begin(t, "local/m", services.Stream(services.Delta(`{"content":"A false start"}`)), services.Say("It went **well**.\nBye."))
	app.See("done", "was cut off", "It went well.").Gone("false start").Gone("well. Bye")
}

func TestATaskCanBeCancelled(t *testing.T) {
	begin(t, "local/m", services.Hang).See("bare on local/m", "working").Press("esc").See("cancelled", "run again")
}

func TestWithNoModelItSaysHowToSetOne(t *testing.T) {
	app := begin(t, "", services.Say("Hello"))
	app.See("no model is set up", "models.yaml").Press("r", "enter").Type("local/m").Press("enter", "enter").See("Hello", "done")
}
