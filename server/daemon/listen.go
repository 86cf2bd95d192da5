package daemon

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/socket"
	"patchbay/base/web"
)

// claim makes this the only daemon of a home. The lock ends with the process, however that ends.
func claim(state string) (release func(), err error) {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, err
	}
	lock, pidPath := flock.New(filepath.Join(state, "daemon.lock")), filepath.Join(state, "daemon.pid")
	mine, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !mine {
		pid, _ := os.ReadFile(pidPath) // only for the message
		return nil, model.Errorf(model.Conflict, "a daemon is already running for this home (process %s)", cmp.Or(strings.TrimSpace(string(pid)), "unknown")).
			WithFix("use that one, stop it, or set another PATCHBAY_HOME")
	}
	release = func() {
		_ = os.Remove(filepath.Join(state, home.DaemonSocket))
		_ = os.Remove(filepath.Join(state, home.DaemonURL))
		_ = os.Remove(pidPath)
		_ = lock.Unlock()
	}
	if err := os.WriteFile(pidPath, []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// listenSocket replaces any socket that is there: with the claim held, it is a dead daemon's.
func listenSocket(state string) (net.Listener, error) {
	path := filepath.Join(state, home.DaemonSocket)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The socket gets its mode only after it exists, so the folder keeps others out until then.
	if err := os.Chmod(state, 0o700); err != nil {
		return nil, err
	}
	listener, err := socket.Listen(state, home.DaemonSocket)
	if err != nil {
		return nil, model.Errorf(model.Internal, "cannot listen on %s: %w", path, err)
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// port is the TCP listener, with the names that it answers to.
type port struct {
	net.Listener
	url         string
	public      bool // beyond loopback
	names       []string
	certificate *tls.Certificate
}

func listenTCP(options Options) (*port, error) {
	listen := options.Listen
	p := &port{public: !web.IsLoopback(listen.Host), names: options.Hosts}
	scheme := "http://"
	if listen.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(listen.TLSCert, listen.TLSKey)
		if err != nil {
			return nil, model.Errorf(model.BadRequest, "cannot use the TLS certificate and key: %w", err).WithFix("name two PEM files that belong together")
		}
		p.certificate, scheme = &certificate, "https://"
	} else if p.public && !options.PrivateNetwork {
		return nil, model.Errorf(model.BadRequest, "%s is not loopback, and keys would cross the network unencrypted", listen.Host).
			WithFix("give --tls-cert and --tls-key, or --private-network if the network itself is private and encrypted")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(listen.Host, strconv.Itoa(listen.Port)))
	if err != nil {
		return nil, model.Errorf(model.Conflict, "cannot %w", err).WithFix("choose another address or port with --listen HOST:PORT")
	}
	p.Listener, p.url = listener, scheme+net.JoinHostPort(listen.Host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	if p.certificate != nil {
		p.Listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*p.certificate}, MinVersion: tls.VersionTLS12})
	}
	if machine, err := os.Hostname(); err == nil && p.public {
		p.names = slices.Concat(p.names, []string{machine, listen.Host})
	}
	return p, nil
}

// answersTo accepts the names given, those of the certificate and, beyond loopback, any IP address, since none can be rebound.
func (p *port) answersTo(host string) bool {
	_, notAddress := netip.ParseAddr(host)
	return p.public && notAddress == nil || p.certificate != nil && p.certificate.Leaf.VerifyHostname(host) == nil ||
		slices.ContainsFunc(p.names, func(name string) bool { return strings.EqualFold(name, host) })
}
