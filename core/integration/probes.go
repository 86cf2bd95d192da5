package integration

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"patchbay/base/model"
	"patchbay/base/proc"
	"patchbay/base/web"
	"patchbay/client/higgsfield"
	"patchbay/client/jev"
	tokens "patchbay/client/probe"
	"patchbay/core/keys"
	"patchbay/core/plugin"
	"patchbay/store/vault"
)

const (
	higgsfieldKey = plugin.APIKey
	typeSafeKey   = jev.KeyName
	ghToken       = "GH_TOKEN"
	gitHubToken   = "GITHUB_TOKEN"
)

type probeID int

const (
	higgsfieldCLI probeID = iota
	higgsfieldLogin
	higgsfieldAPI
	ghProgram
	gitHubUser
	telegramBot
	typeSafeAPI
)

// probe finds out one thing. It reports at least once.
type probe struct {
	id    probeID
	stamp string // of its key, so that a new key is checked anew
	run   func(ctx context.Context, report func(finding))
}

type verdict int

const (
	failed verdict = iota
	notSetUp
	passed
	notChecked
)

type finding struct {
	verdict verdict
	detail  string
	lasting bool // worth keeping; what the person may be fixing right now is not

	status  int // of the HTTP answer
	account *model.HiggsfieldAccount
	reach   model.Reach // empty while it is being tried
	stamp   string
	at      time.Time
}

func (b *Board) probes(s survey) []probe {
	return append(b.higgsfieldProbes(s),
		probe{id: ghProgram, run: findGH},
		b.keyProbe(gitHubUser, s.gitHubKey(), func(ctx context.Context, token string) finding {
			return owner("GitHub", tokens.GitHub(ctx, token))
		}),
		b.keyProbe(telegramBot, s.settings.TelegramTokenKey, func(ctx context.Context, token string) finding {
			return owner("Telegram", tokens.Telegram(ctx, token))
		}),
		b.keyProbe(typeSafeAPI, typeSafeKey, b.tryTypeSafeKey),
	)
}

func (b *Board) higgsfieldProbes(survey) []probe {
	return []probe{{id: higgsfieldCLI, run: findHiggsfield}, {id: higgsfieldLogin, run: tryLogin}, b.keyProbe(higgsfieldAPI, higgsfieldKey, tryHiggsfieldKey)}
}

func (b *Board) keyProbe(id probeID, name string, try func(ctx context.Context, value string) finding) probe {
	return probe{id, name + b.org.Keys.Stamp([]string{name}), func(ctx context.Context, report func(finding)) {
		switch secrets, err := b.org.Keys.Lookup(ctx, []string{name}); {
		case errors.Is(err, vault.ErrClosed):
			report(finding{verdict: notChecked, detail: "not checked: the vault is locked"})
		case err != nil:
			report(finding{verdict: notChecked, detail: "not checked: " + err.Error()})
		case len(secrets) == 0:
			report(finding{verdict: notSetUp, detail: "no key"})
		default:
			report(try(ctx, secrets[0].Value))
		}
	}}
}

func findGH(_ context.Context, report func(finding)) {
	path, err := proc.LookPath("gh", proc.MinimalEnv(), "")
	if err != nil {
		report(finding{verdict: notSetUp, detail: "not found"})
		return
	}
	report(finding{verdict: passed, detail: path})
}

func findHiggsfield(ctx context.Context, report func(finding)) {
	switch version, err := higgsfield.Version(ctx); {
	case model.Is(err, model.NoCLI):
		report(finding{verdict: notSetUp, detail: "not found"})
	case err != nil:
		report(finding{detail: err.Error()})
	default:
		report(finding{verdict: passed, detail: version, lasting: true})
	}
}

// tryLogin asks for the token only after the account, since either command may renew the login.
func tryLogin(ctx context.Context, report func(finding)) {
	account, err := higgsfield.Account(ctx)
	if err != nil {
		report(finding{detail: err.Error(), reach: model.ReachUnauthorized})
		return
	}
	f := finding{verdict: passed, account: &account}
	facts := []string{account.Email, account.Plan, humanize.Commaf(account.Credits) + " credits"}
	f.detail = strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
	report(f)
	f.reach = higgsfield.ProbeMCP(ctx)
	f.lasting = f.reach != model.ReachUnauthorized
	report(f)
}

func tryHiggsfieldKey(ctx context.Context, key string) finding {
	if keys.Check(higgsfieldKey, key) != nil {
		return finding{detail: "malformed: it is the whole id:secret pair"}
	}
	base, warning := higgsfield.Base()
	var f finding
	switch status := (higgsfield.API{Base: base, Key: key}).ProbeKey(ctx); status {
	case http.StatusNotFound:
		f = accepted("accepted", status)
	case http.StatusUnauthorized:
		f = rejected("Higgsfield", status)
	case http.StatusForbidden:
		f = finding{verdict: notChecked, detail: "not checked (403: credits?)", status: status}
	default:
		f = unanswered(status)
	}
	if warning != "" {
		f.detail += "; " + warning
	}
	return f
}

func (b *Board) tryTypeSafeKey(ctx context.Context, key string) finding {
	if web.CheckToken(typeSafeKey, key) != nil {
		return finding{detail: "malformed"}
	}
	client, err := jev.New(key, b.clock)
	if err != nil {
		return finding{verdict: notChecked, detail: "not checked: " + err.Error()}
	}
	switch status := client.ProbeKey(ctx); status {
	case http.StatusOK:
		return accepted("accepted", status)
	case http.StatusUnauthorized:
		return rejected("TypeSafe", status)
	default:
		return unanswered(status)
	}
}

func owner(service string, v tokens.Verdict) finding {
	switch {
	case v.Malformed:
		return finding{detail: "malformed"}
	case v.Rejected:
		return rejected(service, v.Status)
	case v.Owner != "":
		return accepted("@"+v.Owner, v.Status)
	}
	return unanswered(v.Status)
}

func accepted(detail string, status int) finding {
	return finding{verdict: passed, detail: detail, status: status, lasting: true}
}

func rejected(service string, status int) finding {
	return finding{detail: fmt.Sprintf("rejected by %s (%d)", service, status), status: status, lasting: true}
}

func unanswered(status int) finding {
	return finding{verdict: notChecked, detail: "not checked", status: status}
}
