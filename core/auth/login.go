package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/redact"
	"patchbay/base/web"
	"patchbay/client/oauth"
)

// login is one run of Login.
type login struct {
	*Auth
	Options
	id, item string
	urlKeys  []string
	provider *oauth.Provider
	scopes   []string
	old, new *record
}

// Login signs a connector in, and returns when the person has answered. The connector need not be in
// the catalog. All that can be found wrong beforehand is reported before the browser opens.
func (a *Auth) Login(ctx context.Context, c model.Connector, options Options) (model.SignIn, error) {
	if err := cmp.Or(checkConnector(c), options.Check()); err != nil {
		return model.SignIn{}, err
	}
	if options.Notice == nil {
		options.Notice = func(error) {}
	}
	var masker redact.Masker
	server, err := a.address(ctx, c, &masker)
	if err != nil {
		return model.SignIn{}, err
	}
	l := &login{Auth: a, Options: options, id: c.ID, item: a.itemName(c), urlKeys: model.Placeholders(c.Server.URL)}
	err = l.prepare(ctx, server)
	switch {
	case err != nil:
	case l.Unattended:
		err = l.asClient(ctx)
	default:
		err = l.inBrowser(ctx)
	}
	if err != nil {
		return model.SignIn{}, masker.Err(err)
	}
	// A login with another client would otherwise stay alive at the provider, with nobody to end it.
	if l.old.Client.ID != l.new.Client.ID {
		_, _ = a.revoke(ctx, l.old)
	}
	return a.Status(c), nil
}

func checkConnector(c model.Connector) error {
	switch {
	case c.Server.Transport != model.HTTP:
		return model.Errorf(model.BadRequest, "%s is a program on this machine, and only http connectors sign in", c.ID).
			WithFix("give it what it needs with `patchbay keys set NAME`")
	case !Applies(c):
		return model.Errorf(model.BadRequest, "%s gets its token from an Authorization header or a bearer_command", c.ID).
			WithFix("remove that from its entry to sign in instead")
	}
	return nil
}

// address is the connector's URL with its keys filled in, which masker is taught.
func (a *Auth) address(ctx context.Context, c model.Connector, masker *redact.Masker) (string, error) {
	secrets, err := a.keys.Resolve(ctx, model.Placeholders(c.Server.URL))
	if err != nil {
		return "", err
	}
	values := map[string]string{}
	for _, secret := range secrets {
		values[secret.Name] = secret.Value
		masker.Add(secret.Name, secret.Value)
	}
	address := model.Expand(c.Server.URL, func(name string) string { return values[name] })
	return address, web.RequireSecure(address)
}

// prepare opens the vault, finds the provider, and settles the scopes and the client's description.
func (l *login) prepare(ctx context.Context, server string) (err error) {
	if err := l.keys.Ready(ctx); err != nil {
		return err
	}
	if l.old, err = l.load(ctx, l.item); err != nil {
		return err
	}
	challenge, refused, err := oauth.Probe(ctx, server)
	if err != nil {
		return err
	}
	n := l.note(l.item)
	if n.Challenge.StepUp || len(challenge.Scopes) == 0 {
		challenge.Scopes = names.Distinct(challenge.Scopes, n.Challenge.Scopes)
	}
	if l.provider, err = oauth.Discover(ctx, server, cmp.Or(challenge.Metadata, n.Challenge.Metadata)); err != nil {
		return err
	}
	if l.provider.Guessed && !refused && !n.Needed {
		return model.Errorf(model.BadRequest, "%s does not ask for a sign-in, and offers none", l.id).WithFix("try it with `patchbay mcp test %s`", l.id)
	}

	if refused && n.Stamp == "" {
		l.annotate(ctx, l.item, func(n *note) { n.Needed = n.Stamp == "" })
	}

	kept := l.old
	if kept.Endpoints.Issuer != l.provider.Issuer {
		if kept.Setup.ClientID != "" && l.ClientID == "" {
			return model.Errorf(model.Conflict, "%s now signs in at %s, and its client was registered at %s", l.id, l.provider.Issuer, kept.Endpoints.Issuer).
				WithFix("give --client-id again, or start afresh with `patchbay mcp logout %s`", l.id)
		}
		kept = &record{}
	}
	if given := l.Redirect; l.Setup == (Setup{Redirect: given}) {
		l.Setup = kept.Setup
		l.Port, l.Localhost = cmp.Or(given.Port, l.Port), given.Localhost || l.Localhost
	}
	l.scopes = l.Options.scopes(l.provider, challenge.Scopes, kept.Token.Scopes)
	l.new = &record{Endpoints: l.provider.Endpoints(), Org: l.Org, Setup: l.Setup}
	switch {
	case l.SigningKey != "":
		l.new.Client = oauth.Client{ID: l.ClientID, Method: oauth.SignedJWT}
	case l.ClientID != "":
		l.new.Client = l.provider.KnownClient(l.ClientID, l.SecretKey != "")
	case l.MetadataURL != "" && l.provider.ClientIDMetadataDocumentSupported:
		l.new.Client = l.provider.KnownClient(l.MetadataURL, false)
	case l.reusable(kept):
		l.new.Client, l.new.Registered = kept.Client, kept.Registered
	}
	return nil
}

func (l *login) reusable(r *record) bool {
	kept := r.Registered
	if kept == nil || l.NewClient {
		return false
	}
	alive := r.Client.Ends.IsZero() || l.now().Before(r.Client.Ends)
	sameRedirect := (l.Port == 0 || l.Port == kept.Port) && (!l.Localhost || kept.Localhost)
	return alive && sameRedirect && len(names.Distinct(kept.Scopes, l.scopes)) == len(kept.Scopes)
}

func (l *login) asClient(ctx context.Context) error {
	client, err := l.client(ctx, l.new)
	if err != nil {
		return err
	}
	return l.finish(ctx, func() (oauth.Token, error) { return l.new.Endpoints.ClientToken(ctx, client, l.scopes) })
}

func (l *login) inBrowser(ctx context.Context) error {
	if err := l.provider.CheckBrowserFlow(); err != nil {
		return err
	}
	listener, err := l.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	redirect := Redirect{Port: listener.Port, Localhost: l.Localhost}
	if l.new.Client.ID == "" {
		if err := l.register(ctx, redirect); err != nil {
			return err
		}
	}
	if l.new.Registered != nil {
		redirect = l.new.Registered.Redirect
	}
	client, err := l.client(ctx, l.new)
	if err != nil {
		return err
	}
	// OpenID providers give a refresh token only after a consent that was really asked for.
	consent := l.Consent || slices.Contains(l.scopes, "offline_access")
	visit := l.provider.Authorize(client, redirect.URI(), l.scopes, consent)
	if l.Waiting != nil {
		l.Waiting(Visit{URL: visit.URL, Provider: oauth.Host(visit.URL), Scopes: l.scopes, Paste: func(address string) error { return listener.Paste(visit, address) }})
	}
	timeout := cmp.Or(l.Timeout, DefaultTimeout)
	wait, cancel := context.WithTimeoutCause(ctx, timeout, model.Errorf(model.TimedOut, "no answer came from the browser within %s", timeout).
		WithFix("run `patchbay mcp login %s` again", l.id))
	defer cancel()
	if !l.NoBrowser {
		go func() {
			if web.Open(visit.URL) != nil && wait.Err() == nil {
				l.Notice(model.Errorf(model.NoCLI, "no browser could be opened").WithFix("open the address yourself, on any machine"))
			}
		}()
	}
	return listener.Wait(wait, visit, l.id, l.Notice, func(answer url.Values) error {
		return l.finish(ctx, func() (oauth.Token, error) { return visit.Redeem(ctx, answer) })
	})
}

// listen takes the port that a kept registration names, or else gives that registration up.
func (l *login) listen(ctx context.Context) (*oauth.Listener, error) {
	if kept := l.new.Registered; kept != nil {
		if listener, err := oauth.Listen(kept.Port); err == nil {
			// A provider that has forgotten a client never calls back. So unless this
			// sign-in succeeds, the next one registers afresh.
			if err := l.forgetRegistration(ctx); err != nil {
				listener.Close()
				return nil, err
			}
			return listener, nil
		}
		l.new.Client, l.new.Registered = oauth.Client{}, nil
	}
	return oauth.Listen(l.Port)
}

func (l *login) forgetRegistration(ctx context.Context) error {
	return l.locked(ctx, l.item, func() error {
		r, err := l.load(ctx, l.item)
		if err != nil || r.Registered == nil {
			return err
		}
		r.Registered = nil
		return l.save(ctx, l.item, r, l.note(l.item))
	})
}

func (l *login) register(ctx context.Context, redirect Redirect) error {
	try := func(redirect Redirect) (err error) {
		l.new.Registered = &registration{Redirect: redirect, Scopes: names.Distinct(l.scopes)}
		l.new.Client, err = l.provider.Register(ctx, cmp.Or(l.ClientName, "patchbay"), redirect.URI(), l.scopes)
		return err
	}
	err := try(redirect)
	// Providers that take only localhost have no common way of saying so.
	if model.Is(err, model.Forbidden) && !redirect.Localhost && try(Redirect{Port: redirect.Port, Localhost: true}) == nil {
		return nil
	}
	switch {
	case !model.Is(err, model.Forbidden):
		return err
	case l.provider.Guessed:
		return model.Errorf(model.BadRequest, "%s wants credentials but publishes no way to sign in", l.id).
			WithFix("if it takes an API key, add it again with --header 'Authorization=Bearer ${NAME}' and save the key with `patchbay keys set NAME`")
	}
	redirect.Port = cmp.Or(l.Port, SuggestedPort)
	flags := fmt.Sprint("--client-id ID --port ", redirect.Port)
	if redirect.Localhost {
		flags += " --localhost"
	}
	return model.Errorf(model.NeedsClient, "%w", err).WithFix("register an app there with the redirect address %s, then run `patchbay mcp login %s %s`",
		redirect.URI(), l.id, flags)
}

// finish gets the token and saves the login.
func (l *login) finish(ctx context.Context, get func() (oauth.Token, error)) (err error) {
	l.new.Token, err = get()
	if _, refused := errors.AsType[*oauth.Refusal](err); refused {
		fix := "try again"
		if l.ClientID != "" {
			fix = "check the client's id and secret, and try again"
		}
		return model.Errorf(model.Unauthorized, "no token was given: %w", err).WithFix("%s", fix)
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	// The item's name is made of these keys' revisions.
	if err := l.keys.Pin(ctx, l.urlKeys...); err != nil {
		return err
	}
	return l.locked(ctx, l.item, func() error {
		if latest, err := l.load(ctx, l.item); err == nil {
			l.old = latest
		}
		return l.save(ctx, l.item, l.new, note{Stamp: rand.Text()[:12], Challenge: oauth.Challenge{Metadata: l.note(l.item).Challenge.Metadata}})
	})
}
