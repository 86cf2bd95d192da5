package web

import "testing"

func TestCredentialsGoOverHTTPSOrToLoopbackOnly(t *testing.T) {
	for address, allowed := range map[string]bool{
		"https://example.test/mcp": true, "http://localhost:1": true, "http://127.0.0.2": true, "http://[::1]:1/": true,
		"http://example.test": false, "http://localhost.example.test": false, "http://127.0.0.1@example.test": false, "file:///x": false, "example.test": false,
	} {
		if err := RequireSecure(address); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}
