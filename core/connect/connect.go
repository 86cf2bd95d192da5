// Package connect turns a catalog entry into an open session: its keys, its environment, its headers and its masks.
package connect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/redact"
	"patchbay/client/mcp"
)

// Keys gives the values of keys.
type Keys interface {
	Resolve(ctx context.Context, names []string) ([]model.Secret, error)
	Stamp(names []string) string
}

// Logins gives the OAuth side of HTTP connectors.
type Logins interface {
	Authorizer(model.Connector) model.Authorizer
	Stamp(model.Connector) string
	// Accepted hears that the server let us in.
	Accepted(context.Context, model.Connector)
}

// Dialer opens connectors.
type Dialer struct {
	// Literals finds the secrets that somebody wrote into an entry by hand, so that they are masked too. It may be nil.
	Literals func(model.Connector) []model.Secret

	keys   Keys
	logins Logins
}

// New makes a Dialer. With no logins, a server that wants OAuth is refused like any other 401.
func New(keys Keys, logins Logins) *Dialer { return &Dialer{keys: keys, logins: logins} }

// Stamp changes with all that decides what a server offers: its entry, its keys and its login.
// The tools list and the time-out are not part of that. It opens no vault.
func (d *Dialer) Stamp(c model.Connector) string {
	server, sum := c.Server, sha256.New()
	write := func(texts ...string) {
		_, _ = fmt.Fprint(sum, len(texts))
		for _, text := range texts {
			_, _ = fmt.Fprint(sum, " ", len(text), " ", text)
		}
	}
	write(string(server.Transport), server.Command, server.URL, fmt.Sprint(server.KeysInArgs))
	write(server.Args...)
	write(server.EnvKeys...)
	write(server.BearerCommand...)
	for _, values := range []map[string]string{server.Env, server.Headers} {
		write()
		for _, name := range slices.Sorted(maps.Keys(values)) {
			write(name, values[name])
		}
	}
	if names := server.Keys(); len(names) > 0 {
		write(d.keys.Stamp(names))
	}
	if server.Transport == model.HTTP && d.logins != nil {
		write(d.logins.Stamp(c))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// Dial starts or reaches a connector's server, and reports each step up to the protocol.
// A stdio server or a bearer_command runs in dir.
func (d *Dialer) Dial(ctx context.Context, c model.Connector, dir string, host model.Host, observer model.Observer) (*mcp.Session, error) {
	steps := &Steps{Report: observer.Step}
	steps.Begin(model.StepKeys)
	config := mcp.Config{Timeout: c.Server.Timeout(), Host: host, Observer: observer, Masker: new(redact.Masker)}
	if err := d.configure(ctx, &config, c, dir); err != nil {
		return nil, steps.End("", Failure(c, config.Masker.Err(err)))
	}
	detail := "no keys needed"
	if count := len(c.Server.Keys()); count > 0 {
		detail = plain.Count(count, "key")
	}
	_ = steps.End(detail, nil)

	// A stdio server has started, as a person sees it, when it first answers.
	steps.Begin(model.StepStart)
	config.Started = func() {
		_ = steps.End("", nil)
		steps.Begin(model.StepProtocol)
	}
	session, err := mcp.Open(ctx, config)
	if err != nil {
		return nil, steps.End("", Failure(c, err))
	}
	if d.logins != nil {
		d.logins.Accepted(ctx, c)
	}
	return session, steps.End(session.Info().Protocol, nil)
}

func (d *Dialer) configure(ctx context.Context, config *mcp.Config, c model.Connector, dir string) error {
	values, err := d.resolve(ctx, c.Server, config.Masker)
	if err != nil {
		return err
	}
	var literals []model.Secret
	if d.Literals != nil {
		literals = d.Literals(c)
	}
	for _, secret := range literals {
		config.Masker.Add(secret.Name, secret.Value)
	}
	if c.Server.Transport == model.HTTP {
		return d.configureHTTP(ctx, config, c, dir, values)
	}
	config.ExitFix = runByHand(c.Server, literals)
	return configureStdio(config, c.Server, dir, values)
}

// Steps times the stages of one start. Report may be nil.
type Steps struct {
	Report func(model.Step)

	mu    sync.Mutex
	kind  model.StepKind
	began time.Time
}

// Begin reports that a stage is under way.
func (s *Steps) Begin(kind model.StepKind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kind, s.began = kind, time.Now()
	if s.Report != nil {
		s.Report(model.Step{Kind: kind})
	}
}

// End reports how the current stage went, and returns err.
func (s *Steps) End(detail string, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Report != nil {
		s.Report(model.Step{Kind: s.kind, Done: true, Err: err, Detail: detail, Took: time.Since(s.began)})
	}
	return err
}
