// Package oauth speaks to authorization servers as MCP asks of a native client. It stores nothing.
package oauth

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"patchbay/base/web"
)

const requestWait = 20 * time.Second

// Challenge is what a server's WWW-Authenticate headers ask for.
type Challenge struct {
	Metadata string   `json:"metadata,omitempty"` // where the resource's metadata is
	Scopes   []string `json:"scopes,omitempty"`
	// StepUp says that the token is good but its scopes are too few.
	StepUp bool `json:"step_up,omitempty"`
}

// ParseChallenge reads the Bearer challenge. A header that cannot be read asks for nothing.
func ParseChallenge(headers []string) Challenge {
	for _, header := range headers {
		all, _ := oauthex.ParseWWWAuthenticate([]string{header})
		for _, c := range all {
			if c.Scheme == "bearer" {
				return Challenge{
					Metadata: c.Params["resource_metadata"],
					Scopes:   strings.Fields(c.Params["scope"]),
					StepUp:   c.Params["error"] == "insufficient_scope",
				}
			}
		}
	}
	return Challenge{}
}

// Probe asks a server for its tools with no credentials, and returns its challenge if it refuses.
func Probe(ctx context.Context, server string) (c Challenge, refused bool, err error) {
	// A legacy SSE server challenges only its GET.
	for _, try := range []struct{ method, body string }{
		{http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`},
		{http.MethodGet, ""},
	} {
		request, err := http.NewRequestWithContext(ctx, try.method, server, strings.NewReader(try.body))
		if err != nil {
			return c, false, web.Cause(err)
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		response, err := httpClient().Do(request)
		if err != nil {
			return c, false, unreachable(request.URL.Host, err)
		}
		_ = response.Body.Close()
		if response.StatusCode == http.StatusUnauthorized {
			return ParseChallenge(response.Header.Values("WWW-Authenticate")), true, nil
		}
		if response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusMethodNotAllowed {
			break
		}
	}
	return c, false, nil
}

func httpClient() *http.Client {
	client := web.Client()
	client.Timeout = requestWait
	return client
}

func unreachable(host string, err error) error {
	return web.Unreachable(host, err, "check the address, your network and your proxy settings, and try again")
}
