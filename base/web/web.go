// Package web holds the rules for every outgoing request and for the browser.
package web

import (
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/pkg/browser"

	"patchbay/base/model"
)

const (
	maxRedirects = 10
	trustedSize  = 2 << 20 // the most that is set aside on a sender's word alone
)

// Transport carries every request, so that the proxy variables apply to all of them.
var Transport = sync.OnceValue(func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return transport
})

// Client follows redirects only within the first request's origin, so a credential never leaves
// it, and only if they keep the method. Any other comes back as the response. The request's context sets the deadline.
func Client() *http.Client {
	return &http.Client{
		Transport: Transport(),
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) >= maxRedirects || !SameOrigin(next.URL, via[0].URL) || next.Method != via[0].Method {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// SameOrigin reports whether two addresses share scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}

// IsLoopback reports whether a host name or IP address, without a port, means this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// Parse accepts an absolute http or https address. Its error does not repeat the address, which may hold a secret.
func Parse(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, model.Errorf(model.BadRequest, "the address is not an http:// or https:// URL")
	}
	return u, nil
}

// RequireSecure refuses an address that credentials must not go to: anything but HTTPS or loopback.
func RequireSecure(address string) error {
	u, err := Parse(address)
	if err == nil && u.Scheme != "https" && !IsLoopback(u.Hostname()) {
		return model.Errorf(model.BadRequest, "credentials would go to %s unencrypted", u.Host).WithFix("use an https:// address")
	}
	return err
}

// Cause drops the URL that net/http puts in its errors, since a URL can hold a secret.
func Cause(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// ReadBody reads a body whole, or fails with model.TooLarge past limit.
func ReadBody(body io.Reader, limit int64) ([]byte, error) { return ReadSized(body, -1, limit) }

// ReadSized is ReadBody for a body that announced its size, or -1. It refuses an oversized one unread.
func ReadSized(body io.Reader, size, limit int64) (data []byte, err error) {
	switch {
	case size > limit:
	case size >= 0 && size <= trustedSize:
		data = make([]byte, size)
		_, err = io.ReadFull(body, data)
	default:
		data, err = io.ReadAll(io.LimitReader(body, limit+1))
	}
	if max(size, int64(len(data))) > limit {
		return nil, model.Errorf(model.TooLarge, "the message is larger than the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return data, err
}

var silenceBrowser = sync.OnceFunc(func() { browser.Stdout, browser.Stderr = io.Discard, io.Discard })

// Open shows an http or https address in the browser. It blocks until the opener exits.
func Open(address string) error {
	u, err := Parse(address)
	if err != nil {
		return err
	}
	silenceBrowser()
	return browser.OpenURL(u.String())
}

// Untrusted reports whether a request failed over the server's certificate, and so was never sent.
func Untrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}

// Unreachable is the error of a request to whom that got no answer. Fix is for any cause but the certificate.
func Unreachable(whom string, err error, fix string) *model.Error {
	if Untrusted(err) {
		fix = "check the address; for a private certificate authority, such as a proxy's, set SSL_CERT_FILE"
	}
	return model.Errorf(model.Unreachable, "cannot reach %s: %w", whom, Cause(err)).WithFix("%s", fix)
}
