// Package masheev speaks to a Masheev API, or to the agent API of a patchbay daemon.
//
// Each kind of credential has a type of its own (Session, Agent, OrgKey), and
// no request carries two: the clients share no cookie jar and follow no redirect.
package masheev

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
)

// The hosted service.
const (
	DefaultAPI       = "https://api.masheev.com"
	DefaultDashboard = "https://app.masheev.com"
)

// MCPPath is where an API serves MCP.
const MCPPath = "/api/agents/mcp"

const (
	requestTimeout = 30 * time.Second
	// A rate limit is waited out when the wait is short and the request changes nothing.
	maxWait    = 12 * time.Second
	maxRetries = 3
	maxQuoted  = 300
)

// ParseAPI checks the address of an API and returns it in the form that the clients take.
func ParseAPI(address string) (string, error) {
	address = strings.TrimSpace(address)
	if err := web.RequireSecure(address); err != nil {
		return "", model.Errorf(model.BadRequest, "the API address cannot be used: %w", err).
			WithFix("give one such as %s; http:// is for this machine only", DefaultAPI)
	}
	u, _ := url.Parse(address)
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", model.Errorf(model.BadRequest, "the API address holds a password, a query or a fragment").WithFix("give only %s", Origin(address))
	}
	return Origin(address) + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), MCPPath), nil
}

// Origin is the scheme and host of an address that web.Parse accepts.
func Origin(address string) string {
	u, _ := url.Parse(address)
	return u.Scheme + "://" + strings.ToLower(u.Host)
}

type request struct {
	method, url string
	header      http.Header
	body        []byte
	// changes marks a request that must not be carried out twice.
	changes bool
	timeout time.Duration // requestTimeout when zero
}

type response struct {
	status int
	header http.Header
	body   []byte
}

func (r *response) ok() bool { return r.status/100 == 2 }

func (r *response) json() gjson.Result { return gjson.ParseBytes(r.body) }

// field returns the first of these members that is text, since each layer of the server shapes its errors its own way.
func (r *response) field(paths ...string) string {
	for _, value := range gjson.GetManyBytes(r.body, paths...) {
		if value.Type == gjson.String {
			return value.Str
		}
	}
	return ""
}

func (r *response) code() string {
	return r.field("code", "error.code", "error.data.code", "data.code")
}

// wait is how long a rate limiter asks for, or zero.
func (r *response) wait() time.Duration {
	seconds, _ := strconv.Atoi(cmp.Or(r.header.Get("Retry-After"), r.header.Get("X-Retry-After")))
	return time.Duration(seconds) * time.Second
}

// send returns the server's answer whatever its status, unless that answer leaves a change in doubt.
func send(ctx context.Context, req request) (*response, error) {
	for try := 0; ; try++ {
		res, err := sendOnce(ctx, req)
		if err != nil || res.status != http.StatusTooManyRequests || req.changes || try == maxRetries {
			return res, err
		}
		wait := res.wait()
		if wait <= 0 || wait > maxWait {
			return res, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func sendOnce(ctx context.Context, req request) (*response, error) {
	timeout := cmp.Or(req.timeout, requestTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var sent atomic.Bool
	limited = httptrace.WithClientTrace(limited, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	out, err := http.NewRequestWithContext(limited, req.method, req.url, bytes.NewReader(req.body))
	if err != nil {
		return nil, model.Errorf(model.BadRequest, "cannot build the request: %w", web.Cause(err))
	}
	if req.header != nil {
		out.Header = req.header.Clone()
	}
	out.Header.Set("Accept", "application/json, text/event-stream, */*;q=0.5")
	out.Header.Set("User-Agent", "patchbay/"+model.Version)
	if req.body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	var body []byte
	in, err := web.Transport().RoundTrip(out)
	if err == nil {
		body, err = web.ReadBody(in.Body, model.MaxMessageBytes)
		_ = in.Body.Close()
	}
	host := out.URL.Host
	switch {
	case err != nil && req.changes && sent.Load():
		return nil, lost(host, web.Cause(err).Error())
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case model.Is(err, model.TooLarge):
		return nil, err
	case err != nil && limited.Err() != nil:
		return nil, model.Errorf(model.TimedOut, "%s did not answer within %s", host, timeout).WithFix("try again")
	case err != nil:
		return nil, web.Unreachable(host, err, "check the address and your network")
	}
	res := &response{in.StatusCode, in.Header, body}
	if req.changes && res.inDoubt() {
		return nil, lost(host, res.said())
	}
	return res, nil
}

// inDoubt reports an answer that a proxy gives when the server behind it is slow, or a server when it
// fails midway. A patchbay daemon whose connector never started has certainly done nothing.
func (r *response) inDoubt() bool {
	neverStarted := []model.Code{model.StartFailed, model.MissingKey, model.NeedsSignIn, model.BearerFailed, model.VaultFailed, model.NeedsPassphrase}
	return r.status >= http.StatusInternalServerError && !slices.Contains(neverStarted, model.Code(r.code()))
}

func lost(host, cause string) error {
	return model.Errorf(model.AnswerLost, "%s gave no usable answer (%s), so the request may or may not have been carried out", host, cause).
		WithFix("it was not sent again: inspect the current state before you repeat it")
}

// fixInMessage starts the next step that a patchbay daemon appends to a message.
const fixInMessage = "\nfix: "

// said is the status with the server's own words, if it has any that are not a web page.
func (r *response) said() string {
	text, _, _ := strings.Cut(r.field("error.message", "message", "error_description", "error"), fixInMessage)
	if text == "" && !gjson.ValidBytes(r.body) && !strings.Contains(r.header.Get("Content-Type"), "html") {
		text = string(r.body[:min(len(r.body), 4*maxQuoted)])
	}
	text = cmp.Or(plain.Cut(plain.Line(text), maxQuoted), http.StatusText(r.status))
	return strings.TrimSuffix(text, ".") + ", HTTP " + strconv.Itoa(r.status)
}

// failure explains a status that has the same meaning on every path.
func (r *response) failure(action string) *model.Error {
	code, fix := model.BadRequest, ""
	switch {
	case r.status == http.StatusUnauthorized:
		code = model.Unauthorized
	case r.status == http.StatusForbidden:
		code = model.Forbidden
	case r.status == http.StatusNotFound:
		code = model.NotFound
	case r.status == http.StatusTooManyRequests:
		code, fix = model.Throttled, "wait a little, then try again"
		if wait := r.wait(); wait > 0 {
			fix = "wait " + wait.String() + ", then try again"
		}
	case r.status/100 == 3:
		code, fix = model.Unreachable, "credentials never follow a redirect: give the API's own address"
	case r.status >= http.StatusInternalServerError:
		code, fix = model.Unreachable, "try again later"
	}
	return model.Errorf(code, "%s: %s", action, r.said()).WithFix("%s", fix)
}

func notTheAPI(what string) error {
	return model.Errorf(model.Unreachable, "the server's answer is not %s", what).WithFix("check that the address is that of the API, not of the dashboard")
}

// parseTime reads ISO 8601 text, or seconds or milliseconds since 1970.
func parseTime(value gjson.Result) time.Time {
	if t, err := time.Parse(time.RFC3339, value.Str); err == nil {
		return t.UTC()
	}
	// As seconds, this bound would lie in the year 5138.
	switch n := value.Int(); {
	case n > 1e11:
		return time.UnixMilli(n).UTC()
	case n > 0:
		return time.Unix(n, 0).UTC()
	}
	return time.Time{}
}

func texts(list gjson.Result) []string {
	var all []string
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}
