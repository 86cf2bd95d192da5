// Package probe asks GitHub and Telegram whose a token is, with calls that change nothing.
package probe

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/plain"
	"patchbay/base/web"
)

const timeout = 10 * time.Second

// Verdict is what a service made of a token. With no Owner and no Malformed or Rejected, it was not checked.
// It carries no error, since Telegram's token is part of the address.
type Verdict struct {
	Owner     string
	Malformed bool // nothing was sent
	Rejected  bool
	Status    int // 0 for no answer
}

// GitHub checks a personal access token.
func GitHub(ctx context.Context, token string) Verdict {
	if web.CheckToken("", token) != nil {
		return Verdict{Malformed: true}
	}
	base, err := web.ServiceURL("PATCHBAY_GITHUB_API_BASE", "https://api.github.com")
	if err != nil {
		return Verdict{}
	}
	reply, _ := web.Request{Method: http.MethodGet, URL: base + "/user", Authorization: "Bearer " + token}.Exchange(ctx, timeout)
	return verdict(reply, "login", reply.Status == http.StatusUnauthorized)
}

// Telegram checks a bot token.
func Telegram(ctx context.Context, token string) Verdict {
	if wellFormed, _ := regexp.MatchString(`^[1-9][0-9]*:[A-Za-z0-9_-]+$`, token); !wellFormed || len(token) > 80 {
		return Verdict{Malformed: true}
	}
	base, err := web.ServiceURL("PATCHBAY_TELEGRAM_API_BASE", "https://api.telegram.org")
	if err != nil {
		return Verdict{}
	}
	reply, _ := web.Request{Method: http.MethodGet, URL: base + "/bot" + token + "/getMe"}.Exchange(ctx, timeout)
	// A proxy's own 404 page is no verdict, so the body has to be Telegram's.
	refused := slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound, http.StatusMisdirectedRequest}, reply.Status)
	return verdict(reply, "result.username", refused && gjson.GetBytes(reply.Body, "ok").Type == gjson.False)
}

func verdict(reply web.Reply, ownerPath string, rejected bool) Verdict {
	v := Verdict{Rejected: rejected, Status: reply.Status}
	if reply.OK() {
		v.Owner = plain.Brief(gjson.GetBytes(reply.Body, ownerPath).Str, 60)
	}
	return v
}
