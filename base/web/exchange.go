package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
)

const (
	maxReplyBytes = 4 << 20
	maxRetryAfter = 60 * time.Second
)

// Request is one call to a vendor's API. It is JSON both ways unless Header says otherwise.
type Request struct {
	Method        string
	URL           string
	Authorization string
	Header        map[string]string
	Body          []byte
}

// Reply is a whole answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes the call once and follows no redirect, since that would repeat it. Its error never holds the URL.
func (r Request) Send(ctx context.Context) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, errors.New("the address is not a valid URL")
	}
	request.Header.Set("User-Agent", "patchbay/"+model.Version)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	if r.Authorization != "" {
		request.Header.Set("Authorization", r.Authorization)
	}
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	return Transport().RoundTrip(request)
}

// Exchange is Send for a short answer, which has to be whole within timeout.
func (r Request) Exchange(ctx context.Context, timeout time.Duration) (Reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("timed out after "+plain.Duration(timeout)))
	defer cancel()
	response, err := r.Send(ctx)
	if err != nil {
		return Reply{}, cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	return ReadReply(response)
}

// ReadReply reads the rest of a short answer.
func ReadReply(response *http.Response) (Reply, error) {
	body, err := ReadBody(response.Body, maxReplyBytes)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body}, err
}

// OK reports a 2xx status.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Transient reports a refusal that may not be repeated a moment later.
func (r Reply) Transient() bool {
	return r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests || r.Status >= 500
}

// Problem finds the text of an error answer, wherever an API usually puts it, and else gives the body.
func (r Reply) Problem() string {
	for _, path := range []string{"detail", "detail.message", "detail.error_type", "details", "error.message", "0.error.message", "message", "error"} {
		found := gjson.GetBytes(r.Body, path)
		if found.Str != "" {
			return found.Str
		}
		if found.Get("0.msg").Exists() {
			return violations(found)
		}
	}
	return cmp.Or(strings.TrimSpace(string(r.Body)), http.StatusText(r.Status))
}

// violations words a list of {loc, msg}.
func violations(list gjson.Result) string {
	var all []string
	for _, item := range list.Array() {
		var where []string
		for _, part := range item.Get("loc").Array() {
			where = append(where, part.String())
		}
		all = append(all, strings.TrimPrefix(strings.Join(where, ".")+": "+item.Get("msg").Str, ": "))
	}
	return strings.Join(all, "; ")
}

// Backoff is the pause before retry number retry, from 0: what the answer asked for, up to a
// minute, or else half a second doubling to five, less up to a quarter.
func (r Reply) Backoff(retry int) time.Duration {
	var asked time.Duration
	if ms, err := strconv.ParseFloat(r.Header.Get("Retry-After-Ms"), 64); err == nil {
		asked = time.Duration(ms * float64(time.Millisecond))
	} else if seconds, err := strconv.ParseFloat(r.Header.Get("Retry-After"), 64); err == nil {
		asked = time.Duration(seconds * float64(time.Second))
	} else if at, err := http.ParseTime(r.Header.Get("Retry-After")); err == nil {
		asked = time.Until(at)
	}
	if asked > 0 && asked <= maxRetryAfter {
		return asked
	}
	pause := min(500*time.Millisecond<<retry, 5*time.Second)
	return pause - rand.N(pause/4)
}

// ServiceURL is the address in the environment variable, or else the usual one. It refuses
// an address that a key must not go to.
func ServiceURL(variable, usual string) (string, error) {
	address := cmp.Or(strings.TrimSpace(home.Getenv(variable)), usual)
	if RequireSecure(address) != nil {
		return "", model.Errorf(model.BadRequest, "%s must be an https:// address (http:// only on 127.0.0.1, localhost or [::1])", variable)
	}
	return strings.TrimRight(address, "/"), nil
}

// CheckToken refuses a key that cannot be a header's token, without repeating it.
func CheckToken(name, value string) error {
	if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return model.Errorf(model.BadRequest, "%s is malformed: it holds a space or a character that no key has", name).
			WithFix("copy it again, then run: patchbay keys set %s", name)
	}
	return nil
}
