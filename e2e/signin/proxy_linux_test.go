package signin_test

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"patchbay/e2e/oauthtest"
)

// The provider's name exists only inside the proxy, so whatever reaches it has gone through that.
func TestEveryRequestGoesThroughTheProxy(t *testing.T) {
	h, provider := start(t, oauthtest.Config{Origin: "https://mcp.test"})
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{"mcp.test"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(nil, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	site := httptest.NewUnstartedServer(provider)
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	site.StartTLS()
	defer site.Close()
	proxy := httptest.NewServer(tunnelTo(site.Listener.Addr().String()))
	defer proxy.Close()
	h.Env["HTTPS_PROXY"], h.Env["https_proxy"] = proxy.URL, proxy.URL
	h.Env["SSL_CERT_FILE"] = h.Write("site.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))

	login(t, h, provider)
	provider.Expire()
	h.OK("mcp", "call", "docs", "echo")
	if want(t, h.Run("mcp", "logout", "docs"), 0, "revoked"); provider.Refreshes() != 1 {
		t.Errorf("%d refreshes", provider.Refreshes())
	}
}

// tunnelTo answers every CONNECT with a tunnel to one address.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}
}
