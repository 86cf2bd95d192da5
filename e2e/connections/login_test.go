package connections

import (
	"net/http/httptest"
	"testing"

	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
)

func TestTheOtherWaysToSignInKeepTheAddresses(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(oauthtest.Answer(400, `{"code":"EMAIL_PASSWORD_DISABLED"}`))
	defer api.Close()
	const dashboard = "https://dashboard.example.test"
	result := harness.New(t).RunInput("password", "workspace", "login", "--url", api.URL, "--dashboard", dashboard, "--email", "a@example.test", "--password-stdin")
	failed(t, result, "connections link --url "+api.URL+"\n", "connections import NAME --url "+api.URL+"\n",
		"workspace login --cookie --url "+api.URL+" --dashboard "+dashboard+"\n")
}
