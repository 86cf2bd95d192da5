package daemon

import (
	"net/http"
	"net/url"
	"strings"

	"patchbay/base/model"
	"patchbay/base/web"
	"patchbay/server/reply"
)

// Guard keeps web pages away from next. It refuses a request that a browser marks as coming from
// another site, and a Host that is neither loopback nor known, which is how a rebound DNS name shows.
// known may be nil.
func Guard(next http.Handler, known func(host string) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		switch {
		case !web.IsLoopback(host) && (known == nil || !known(host)):
			reply.Refuse(w, r, model.Errorf(model.Forbidden, "the daemon does not answer to the name %q", host).
				WithFix("if that name is yours, start the daemon with --allow-host"))
		case fromAPage(r):
			reply.Refuse(w, r, model.Errorf(model.Forbidden, "the daemon does not answer web pages"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// fromAPage lets the daemon's own origin pass, which some clients send: it serves no page, so no page has it.
func fromAPage(r *http.Request) bool {
	if origin := r.Header["Origin"]; origin != nil {
		_, host, _ := strings.Cut(origin[0], "://")
		if !strings.EqualFold(host, r.Host) {
			return true
		}
	}
	site := r.Header["Sec-Fetch-Site"]
	return site != nil && site[0] != "none" && site[0] != "same-origin"
}
