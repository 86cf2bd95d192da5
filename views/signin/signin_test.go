package signin_test

import (
	"net/http"
	"strings"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/auth"
	"patchbay/core/org"
	"patchbay/e2e/oauthtest"
	"patchbay/store/vault/vaulttest"
	"patchbay/views/nav/navtest"
	"patchbay/views/signin"
)

type scene struct {
	*navtest.App
	t        *testing.T
	provider *oauthtest.Provider
	status   model.SignIn
}

func open(t *testing.T, provider *oauthtest.Provider) *scene {
	t.Helper()
	t.Cleanup(provider.Close)
	vaulttest.Use(t)
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	s := &scene{t: t, provider: provider}
	docs := model.Connector{ID: "docs", Server: model.Server{Transport: model.HTTP, URL: provider.URL}}
	s.App = navtest.Push(t, signin.With(o, docs, auth.Options{NoBrowser: true}, func(status model.SignIn) { s.status = status }))
	return s
}

// answer copies the address, checks that the screen shows all of it, and approves it.
func (s *scene) answer() string {
	s.t.Helper()
	s.Copied = ""
	s.See("Allow docs in your browser").Press("c").Until("the address is copied", func() bool { return s.Copied != "" })
	if !strings.Contains(strings.Join(strings.Fields(s.Text()), ""), s.Copied) {
		s.t.Errorf("%s is not shown whole:\n%s", s.Copied, s.Text())
	}
	back, err := s.provider.Approve(s.Copied)
	if err != nil {
		s.t.Fatal(err)
	}
	return back
}

func TestAPastedAnswerSignsIn(t *testing.T) {
	s := open(t, oauthtest.Start(oauthtest.Config{ChallengeScope: "read"}))
	back := s.answer()
	s.CheckSizes().Paste(strings.Replace(back, "state=", "state=x", 1)).See("another sign-in")
	s.Press("p").See("Paste the answer").Paste(back).Press("enter").See("(closed)", "Signed in to docs")
	if s.status.State != model.SignedIn {
		t.Errorf("done got %+v", s.status)
	}
}

func TestADenialCanBeTriedAgain(t *testing.T) {
	s := open(t, oauthtest.Start(oauthtest.Config{}))
	s.Paste(s.answer()+"&error=access_denied").See("access was denied", "try again").CheckSizes().Press("enter")
	s.Paste(s.answer()).See("(closed)")
}

func TestLeavingFreesThePort(t *testing.T) {
	s := open(t, oauthtest.Start(oauthtest.Config{}))
	listener, _, _ := strings.Cut(s.answer(), "?")
	s.Press("esc").See("(closed)").Until("the port is free", func() bool {
		response, err := http.Get(listener)
		if err == nil {
			response.Body.Close()
		}
		return err != nil
	})
	if s.status.State != "" {
		t.Error("done ran")
	}
}

func TestARefusedRegistrationLeadsToOwnClient(t *testing.T) {
	provider := oauthtest.Start(oauthtest.Config{Clients: map[string]string{"mine": "its-secret"}})
	provider.Override("/register", oauthtest.Answer(403, `{}`))
	s := open(t, provider)
	s.See("refused to register").Press("enter").See("Your own client")
	s.Type("mine").Press("enter").Type("its-secret").Press("enter", "right", "enter", "ctrl+u").Type("0").Press("enter")
	back := s.answer()
	s.Paste(back).See("(closed)")
	if s.status.ClientID != "mine" || !strings.HasPrefix(back, "http://localhost:") {
		t.Errorf("done got %+v, by %s", s.status, back)
	}
}
