package manage

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/keys"
	"patchbay/core/org"
)

// vaultRest keeps a flood of requests from asking a closed vault again and again.
const vaultRest = 5 * time.Second

// token is the daemon token. It opens the vault only when the key has changed.
type token struct {
	keys *keys.Keys
	name string
	log  func(line string)

	mu       sync.Mutex
	stamp    string
	hash     []byte
	failedAt time.Time
}

func (t *token) check(ctx context.Context, given string) error {
	if !t.keys.Present(t.name) {
		return model.Errorf(model.Unauthorized, "the management API is off over TCP until a daemon token is set").
			WithFix("on the daemon's machine, run `patchbay keys set %s`", t.name)
	}
	if given != "" {
		wanted := t.current(ctx)
		if wanted == nil {
			return model.Errorf(model.VaultFailed, "the daemon cannot read its token from the vault").WithFix("see the daemon's log for the cause")
		}
		if hash := sha256.Sum256([]byte(given)); subtle.ConstantTimeCompare(hash[:], wanted) == 1 {
			return nil
		}
	}
	return model.Errorf(model.Unauthorized, "the daemon token is missing or wrong").
		WithFix("send the value of %s as a bearer token; an agent key opens only /api/agents", t.name)
}

// current returns the token's hash, or nil if it cannot be read.
func (t *token) current(ctx context.Context) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	stamp := t.keys.Stamp([]string{t.name})
	if stamp == t.stamp && (t.hash != nil || time.Since(t.failedAt) < vaultRest) {
		return t.hash
	}
	t.stamp, t.hash = stamp, nil
	// The outcome is everybody's, so one caller hanging up must not decide it.
	found, err := t.keys.Resolve(context.WithoutCancel(ctx), []string{t.name})
	if err != nil {
		// The cause is not for a caller who is yet unknown.
		t.log("cannot read " + t.name + ": " + model.Explain(err))
		t.failedAt = time.Now()
		return nil
	}
	hash := sha256.Sum256([]byte(found[0].Value))
	t.hash = hash[:]
	return t.hash
}

// fromThisMachine reports whether the peer is on loopback and is no proxy that speaks for somebody else.
func fromThisMachine(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	proxied := slices.ContainsFunc([]string{"X-Forwarded-For", "Forwarded", "X-Real-Ip"}, func(name string) bool { return r.Header[name] != nil })
	return err == nil && peer.Addr().IsLoopback() && !proxied
}

// checkStartable refuses an org whose commands a caller over TCP may not start: any but the daemon's own and its projects'.
func (a *API) checkStartable(dir string) error {
	dir, err := home.Abs(dir)
	if err != nil {
		return err
	}
	settings, err := a.org.Settings()
	if err != nil {
		return err
	}
	allowed := []string{a.org.Dir}
	for _, project := range slices.Concat(settings.Projects, repositoriesIn(settings.ProjectsDir)) {
		allowed = append(allowed, filepath.Join(project, "org"))
	}
	if !slices.ContainsFunc(allowed, func(known string) bool { return org.RealPath(known) == org.RealPath(dir) }) {
		return model.Errorf(model.Forbidden, "over the network, only the daemon's own org and its projects' can be tested").
			WithFix("list the project under projects: in daemon.yaml, or test it on the daemon's machine")
	}
	return nil
}

func repositoriesIn(dir string) (repositories []string) {
	entries, _ := os.ReadDir(dir) // a folder that is not set or not there has none
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), ".git")); err == nil {
			repositories = append(repositories, filepath.Join(dir, entry.Name()))
		}
	}
	return repositories
}
