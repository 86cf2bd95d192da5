//go:build unix

package daemon

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"patchbay/e2e/harness"
)

// serverPIDs reads the file that the test server's -pids flag names.
func (r *rig) serverPIDs() (pids []int) {
	for line := range strings.Lines(r.Read("pids")) {
		pid, _ := strconv.Atoi(strings.Fields(line)[0])
		pids = append(pids, pid)
	}
	return pids
}

func running(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestOneDaemonToAHome(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	path := filepath.Join(r.State, "daemon.sock")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the socket: %v, %v", info, err)
	}
	if second := r.Run("daemon"); second.Code != 1 || !strings.Contains(second.Stderr, "process "+strconv.Itoa(r.process.Cmd.Process.Pid)) {
		t.Errorf("a second daemon: %+v", second)
	}
	r.overSocket().expect("GET /health", "", 200)

	r.process.Signal(syscall.SIGKILL)
	r.process.Wait()
	r.start().overSocket().expect("GET /health", "", 200)
}

func TestAHomeTooDeepForASocketAddress(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Env["PATCHBAY_HOME"] = r.Path(strings.Repeat("deep/", 30))
	r.State = filepath.Join(r.Env["PATCHBAY_HOME"], "state")
	r.start().overSocket().expect("GET /health", "", 200)
}

func TestSIGTERMDrainsAndStopsEveryServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withServer("-pids="+r.Path("pids"), "-log="+r.Path("calls"))
	key := r.issue("agent")
	agent := r.start().overTCP(key)
	stream, err := agent.session().open("GET /api/agents/mcp", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	answered := make(chan answer)
	go func() { answered <- agent.send(execute, operation("t.sleep", `{"ms":3000}`)) }()
	harness.Eventually(t, "the call to arrive", func() bool { return strings.Contains(r.Read("calls"), `"ms":3000`) })

	r.process.Signal(syscall.SIGTERM)
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the stream did not end cleanly: %v", err)
	}
	// On a very busy machine the daemon may be gone by now.
	if late, err := agent.open("GET /api/agents/catalog", nil); err == nil {
		if late.Body.Close(); late.StatusCode != http.StatusServiceUnavailable {
			t.Errorf("a request during the drain got %s", late.Status)
		}
	}
	if got := <-answered; got.status != 200 {
		t.Errorf("the call under way got %+v", got)
	}
	if ended := r.process.Wait(); ended.Code != 0 {
		t.Errorf("the daemon ended with %+v", ended)
	}
	for _, pid := range r.serverPIDs() {
		if running(pid) {
			t.Errorf("the server %d is still running", pid)
		}
	}
	if _, err := os.Lstat(filepath.Join(r.State, "daemon.sock")); err == nil {
		t.Error("the socket is still there")
	}
}

func TestConnectionsShareNoServerAndARevokedOneStops(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withServer("-pids=" + r.Path("pids"))
	first, second := r.issue("first"), r.issue("second")
	r.start().Write("pids", "")
	r.overTCP(first).expect(execute, operation("t.echo", `{}`), 200)
	r.overTCP(second).expect(execute, operation("t.echo", `{}`), 200)
	pids := r.serverPIDs()
	if len(pids) != 2 {
		t.Fatalf("two connections started %v", pids)
	}
	r.OK("connections", "revoke", "first")
	harness.Eventually(t, "the revoked connection's server to stop", func() bool { return !running(pids[0]) })
	if !running(pids[1]) {
		t.Error("the other connection's server stopped")
	}
}

func TestBeyondLoopbackNeedsTLS(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if got := r.Run("daemon", "--listen", "0.0.0.0:0"); got.Code != 1 || !strings.Contains(got.Stderr, "--private-network") {
		t.Errorf("plain HTTP on every address: %+v", got)
	}
	if got := r.Run("daemon", "--listen", "localhost"); got.Code != 2 {
		t.Errorf("no port: %+v", got)
	}

	lender := httptest.NewTLSServer(nil) // only for its certificate, which names 127.0.0.1 and example.com
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	r.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	r.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.Write(r.Settings, "listen:\n  tls: {cert: ../cert.pem, key: ../key.pem}\n")
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	secure := r.caller(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}, r.start().url)
	secure.expect("GET /health", "", 200)
	secure.with("Host", "example.com").expect("GET /health", "", 200)
	secure.with("Host", "other.example").expect("GET /health", "", 403)
}
