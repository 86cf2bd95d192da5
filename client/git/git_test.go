package git

import (
	"encoding/pem"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/client/git/gittest"
)

func TestOverHTTPS(t *testing.T) {
	root := t.TempDir()
	gittest.Repo(t, filepath.Join(root, "public"), map[string]string{"a/b.txt": "one\r\n", ".gitattributes": "* text eol=lf ident"})
	program, _ := exec.LookPath("git")
	mux := http.NewServeMux()
	mux.Handle("/public/", &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	mux.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("git sent the user's credentials")
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	server := httptest.NewTLSServer(mux)
	defer server.Close()
	for name, text := range map[string]string{
		"ca.pem":     string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		".netrc":     "machine 127.0.0.1 login me password canary\n",
		".gitconfig": "[http]\nextraHeader = Authorization: canary\n",
	} {
		_ = os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)
	}
	t.Setenv("HOME", root)
	t.Setenv("GIT_SSL_CAINFO", filepath.Join(root, "ca.pem"))
	t.Setenv("no_proxy", "127.0.0.1")

	clone, err := Fetch(t.Context(), server.URL+"/public", "", t.TempDir())
	if err != nil {
		t.Fatal(model.Explain(err))
	}
	tree, err := clone.Tree(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	if data, err := tree.ReadFile("b.txt"); string(data) != "one\r\n" {
		t.Errorf("got %q, %v", data, err)
	}
	for _, name := range []string{"/private", "/missing"} {
		if _, err := Fetch(t.Context(), server.URL+name, "", t.TempDir()); !model.Is(err, model.CloneFailed) || !strings.Contains(err.Error(), "does not exist, or is private") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
