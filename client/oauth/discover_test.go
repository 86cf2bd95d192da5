package oauth

import (
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"patchbay/base/model"
)

func TestWhichAddressesAServerMayName(t *testing.T) {
	for _, c := range []struct {
		server, address string
		allowed         bool
	}{
		{"https://mcp.test/mcp", "https://login.test/token", true},
		{"https://mcp.test/mcp", "http://login.test/token", false},
		{"https://mcp.test/mcp", "https://localhost/token", false},
		{"https://mcp.test/mcp", "app://login.test/token", false},
		{"http://localhost/mcp", "http://127.0.0.1/token", true},
	} {
		server, _ := url.Parse(c.server)
		if err := checkAddress(server, c.address); (err == nil) != c.allowed {
			t.Errorf("%s naming %s: %v", c.server, c.address, err)
		}
	}
}

func TestWhichResourcesCoverAServer(t *testing.T) {
	server, _ := url.Parse("https://mcp.test/v1/mcp?project=a")
	for resource, want := range map[string]bool{
		"https://mcp.test": true, "https://MCP.test:443/v1/": true, "https://mcp.test/v1/mcp/": true,
		"https://mcp.test/v1/m": false, "https://mcp.test/v1/mcp/x": false, "http://mcp.test/v1/mcp": false, "https://other.test/v1/mcp": false, "": false,
	} {
		if covers(resource, server) != want {
			t.Errorf("%q: want %v", resource, want)
		}
	}
}

func TestTheBearerChallengeIsFoundAmongOthers(t *testing.T) {
	got := ParseChallenge([]string{`"broken`, `Basic realm="a, b", bearer error="insufficient_scope", scope="x y", resource_metadata="https://mcp.test/m"`})
	if diff := cmp.Diff(Challenge{Metadata: "https://mcp.test/m", Scopes: []string{"x", "y"}, StepUp: true}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnknownCertificateNamesItsFix(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	if _, _, err := Probe(t.Context(), server.URL); err == nil || !strings.Contains(model.Explain(err), "SSL_CERT_FILE") {
		t.Errorf("got %v", err)
	}
}
