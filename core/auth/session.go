package auth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/client/oauth"
)

const (
	// renewAhead is how long before its expiry a token is renewed, at most.
	renewAhead = time.Minute
	// renewPause keeps a provider that is down from slowing every call while the token still works.
	renewPause = 10 * time.Second
)

// renewing is read-locked by each renewal of this process.
var renewing sync.RWMutex

// AwaitRenewals returns once no renewal is under way. Call it before the process
// exits: a refresh token that has been spent is a lost login unless its successor is saved.
func AwaitRenewals() {
	renewing.Lock()
	defer renewing.Unlock()
}

// session is one login in this process.
type session struct {
	auth     *Auth
	id, item string
	turn     *semaphore.Weighted // one caller at a time goes to the vault or the provider
	held     atomic.Pointer[held]
}

// held is a record as of one revision of the vault.
type held struct {
	*record
	revision string
	renewAt  time.Time // zero for never
	// unsaved marks a renewed token that the vault failed to take. It is the only one that works.
	unsaved bool
}

// authorizer is a session as one connector's entry uses it.
type authorizer struct {
	*session
	keys []string
}

// Authorizer returns what supplies a connector's token, or nil if signing in does not apply to it.
func (a *Auth) Authorizer(c model.Connector) model.Authorizer {
	if !Applies(c) {
		return nil
	}
	item := a.itemName(c)
	s, _ := a.sessions.LoadOrStore(item, &session{auth: a, id: c.ID, item: item, turn: semaphore.NewWeighted(1)})
	return authorizer{s.(*session), c.Server.Keys()}
}

// Accepted notes that a connector's server has let it in, so it no longer shows as needing sign-in.
func (a *Auth) Accepted(ctx context.Context, c model.Connector) {
	if Applies(c) {
		a.annotate(ctx, a.itemName(c), func(n *note) {
			if n.Stamp != "" && !n.Challenge.StepUp || n.Stamp == "" && n.Reason == "" {
				n.Needed, n.Reason = false, ""
			}
		})
	}
}

// Token costs one stat while the token is good: that is how another process's login or logout is seen.
func (s *session) Token(ctx context.Context) (string, error) {
	revision, err := s.revision(ctx)
	if revision == "" {
		return "", err
	}
	if h := s.held.Load(); h != nil && h.revision == revision && !h.unsaved && !s.due(h) {
		return h.Token.Access, nil
	}
	return s.fetch(ctx, "")
}

func (z authorizer) Refused(ctx context.Context, token string, status int, challenges []string, again bool) error {
	challenge := oauth.ParseChallenge(challenges)
	if status == http.StatusForbidden && !challenge.StepUp {
		return model.Errorf(model.Forbidden, "%s answered 403 Forbidden", z.id).WithFix("check what your account may do there")
	}
	if challenge.StepUp {
		return z.need(ctx, challenge, strings.TrimSpace("this call takes more scopes than were granted: "+strings.Join(challenge.Scopes, " ")))
	}
	stale := token
	if again {
		stale = ""
	}
	current, err := z.fetch(ctx, stale)
	switch {
	case err != nil:
		return err
	case current != "" && (current != token || !again && z.held.Load().renewable()):
		return nil
	case current != "":
		return z.need(ctx, challenge, "the server no longer accepts its token")
	case len(z.keys) > 0 && challenge.Metadata == "":
		return model.Errorf(model.Unauthorized, "%s answered 401 Unauthorized to %s", z.id, strings.Join(z.keys, ", ")).
			WithFix("replace the key: patchbay keys set %s", z.keys[0])
	}
	return z.need(ctx, challenge, z.auth.note(z.item).Reason)
}

// need records that the person has to sign in, and says so. Any token is kept.
func (s *session) need(ctx context.Context, challenge oauth.Challenge, reason string) error {
	s.auth.annotate(ctx, s.item, func(n *note) {
		if n.Challenge.StepUp {
			challenge.StepUp, challenge.Scopes = true, names.Distinct(n.Challenge.Scopes, challenge.Scopes)
		}
		n.Needed, n.Reason, n.Challenge = true, reason, challenge
	})
	return Needed(s.id, reason)
}

// fetch reads the login if it has changed, and renews its token if that is due or is the stale one.
func (s *session) fetch(ctx context.Context, stale string) (string, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.turn.Release(1)
	h, err := s.read(ctx, false)
	if err != nil {
		return "", err
	}
	wanted := func(h *held) bool {
		return h.Token.Access != "" && h.renewable() && (h.Token.Access == stale || s.due(h))
	}
	if !wanted(h) && !h.unsaved {
		return h.Token.Access, nil
	}
	err = s.auth.locked(ctx, s.item, func() error {
		// A refresh token works once, so whatever a process before us has saved must be seen,
		// and once it is sent, the answer must be saved even if our caller has left.
		latest, err := s.read(ctx, true)
		if err != nil {
			return err
		}
		if h = latest; wanted(h) {
			return s.renew(context.WithoutCancel(ctx), h)
		}
		if h.unsaved {
			s.keep(context.WithoutCancel(ctx), h.record, h.revision)
		}
		return nil
	})
	h = s.held.Load()
	if now := s.auth.now(); err != nil && h.Token.Access != "" && h.Token.Access != stale && now.Before(h.Token.Expiry) {
		paused := *h
		paused.renewAt = slices.MinFunc([]time.Time{now.Add(renewPause), h.Token.Expiry}, time.Time.Compare)
		s.held.Store(&paused)
		err = nil
	}
	if err != nil {
		return "", err
	}
	return h.Token.Access, nil
}

// read goes to the vault if the login has changed there, or if afresh is set.
func (s *session) read(ctx context.Context, afresh bool) (*held, error) {
	revision, err := s.revision(ctx)
	if err != nil {
		return nil, err
	}
	if h := s.held.Load(); h != nil && h.revision == revision && (!afresh || h.unsaved) {
		return h, nil
	}
	r, err := s.auth.load(ctx, s.item)
	if err != nil {
		return nil, err
	}
	return s.hold(r, revision, false), nil
}

// renew gets and keeps a new token. Only the provider's word that the grant is dead ends the login.
func (s *session) renew(ctx context.Context, h *held) error {
	renewing.RLock()
	defer renewing.RUnlock()
	r := *h.record
	client, err := s.auth.client(ctx, &r)
	if err != nil {
		return err
	}
	if r.Setup.Unattended {
		r.Token, err = r.Endpoints.ClientToken(ctx, client, r.Token.Scopes)
	} else {
		r.Token, err = r.Endpoints.Refresh(ctx, client, r.Token)
	}
	if err == nil {
		s.keep(ctx, &r, h.revision)
		return nil
	}
	refusal, refused := errors.AsType[*oauth.Refusal](err)
	if !refused {
		failure := model.AsError(err)
		// Some providers refuse a dead token with no error code, which looks like an outage for ever.
		return model.Errorf(failure.Code, "cannot renew the sign-in of %s, which is kept: %w", s.id, err).
			WithFix("%s; if it goes on, run `patchbay mcp login %s`", cmp.Or(failure.Fix, "try again"), s.id)
	}
	n := s.auth.note(s.item)
	n.Needed, n.Reason = true, "it could not be renewed: "+refusal.Error()
	r.Token = h.Token
	if lostClient := refusal.Code == "invalid_client" && r.Setup.ClientID == ""; lostClient || refusal.Code == "invalid_grant" && !r.Setup.Unattended {
		// The scopes stay, so that signing in again asks for no fewer.
		r.Token, r.Registered = oauth.Token{Scopes: h.Token.Scopes}, nil
		n.Stamp, n.Reason = "", "the sign-in has ended: "+refusal.Error()
	}
	if s.auth.save(ctx, s.item, &r, n) == nil {
		revision, _ := s.revision(ctx)
		s.hold(&r, revision, false)
	}
	return Needed(s.id, n.Reason)
}

// keep saves a renewed record. If the vault fails, this process holds it and tries again at the next call.
func (s *session) keep(ctx context.Context, r *record, revision string) {
	n := s.auth.note(s.item)
	if !n.Challenge.StepUp {
		n.Needed, n.Reason = false, ""
	}
	err := s.auth.save(ctx, s.item, r, n)
	if err == nil {
		revision, _ = s.revision(ctx)
	}
	s.hold(r, revision, err != nil)
}

func (s *session) hold(r *record, revision string, unsaved bool) *held {
	h := &held{record: r, revision: revision, unsaved: unsaved}
	if t := r.Token; !t.Expiry.IsZero() && r.renewable() {
		// By the wall clock: the monotonic one stands still while a laptop sleeps.
		h.renewAt = t.Expiry.Round(0).Add(-min(renewAhead, t.Expiry.Sub(t.Issued)/5))
	}
	s.held.Store(h)
	return h
}

func (s *session) due(h *held) bool { return !h.renewAt.IsZero() && !s.auth.now().Before(h.renewAt) }

func (s *session) revision(ctx context.Context) (string, error) {
	index, err := s.auth.keys.OpenIndex(ctx)
	if err != nil {
		return "", err
	}
	return index.Revision(s.item), nil
}
