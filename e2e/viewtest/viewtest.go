// Package viewtest sets up what the tests of screens stand on: a scratch org, and a server for it to reach.
package viewtest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/core/toolset"
	"patchbay/server/mcpserve"
	"patchbay/store/vault/vaulttest"
	"patchbay/views/nav/navtest"
)

// Org is the default org less its connectors, with a vault of its own.
func Org(t testing.TB) *org.Org {
	t.Helper()
	vaulttest.Use(t)
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	Must(t, err)
	for _, connector := range Load(t, o).Connectors {
		_, err := o.Remove(t.Context(), connector.ID)
		Must(t, err)
	}
	return o
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Load reads the org.
func Load(t testing.TB, o *org.Org) *org.Snapshot {
	t.Helper()
	snapshot, err := o.Load()
	Must(t, err)
	return snapshot
}

// Connector reads one connector as it is on disk.
func Connector(t testing.TB, o *org.Org, id string) model.Connector {
	t.Helper()
	connector, err := Load(t, o).Connector(id)
	Must(t, err)
	return connector
}

// Add puts a remote connector in the catalog, which sends a key if one is named.
func Add(t testing.TB, o *org.Org, id, url, key string, roles ...string) model.Connector {
	t.Helper()
	connector := model.Connector{ID: id, Description: "About " + id, Server: model.Server{Transport: model.HTTP, URL: url}}
	if key != "" {
		connector.Server.Headers = map[string]string{"Authorization": "Bearer ${" + key + "}"}
	}
	_, err := o.Add(t.Context(), org.AddRequest{Connector: connector, Roles: roles})
	Must(t, err)
	return Connector(t, o, id)
}

// Write puts a file in the org, as an editor or a pull would.
func Write(t testing.TB, o *org.Org, name, text string) {
	t.Helper()
	path := filepath.Join(o.Dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, []byte(text), 0o600))
}

// Key is a key's value in the vault, or "".
func Key(t testing.TB, o *org.Org, name string) string {
	t.Helper()
	values, err := o.Keys.Get(t.Context(), name)
	Must(t, err)
	return values[name]
}

// Server serves the reads find and list, the write save and the destructive wipe, and returns its address.
// Before each request it calls before, which may be nil.
func Server(t testing.TB, before func(*http.Request)) string {
	tool := func(name string, kind model.Annotations) toolset.Func {
		return toolset.Func{
			Tool: model.NewTool(name, navtest.WideText(), kind, `{"type":"object"}`),
			Run:  func(context.Context, model.Call) (model.Result, error) { return model.TextResult(name), nil },
		}
	}
	mcp := mcpserve.New(mcpserve.Options{Name: "shelf", Tools: toolset.Funcs{
		tool("find", model.Reads), tool("list", model.Reads), tool("save", model.Writes), tool("wipe", model.Destroys),
	}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if before != nil {
			before(r)
		}
		mcp.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(mcp.Close)
	return server.URL
}
