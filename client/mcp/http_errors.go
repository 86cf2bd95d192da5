package mcp

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
)

const maxErrorBody = 64 << 10

// statusError is a response outside 2xx. It unwraps to the server's JSON-RPC error, or else to our reading of the status.
type statusError struct {
	error
	web.Reply
}

func (e *statusError) Unwrap() error { return e.error }

func statusOf(err error) int {
	if refused, ok := errors.AsType[*statusError](err); ok {
		return refused.Status
	}
	return 0
}

// retryAfter returns the wait that a 429 asked for.
func retryAfter(err error, retry int) (time.Duration, bool) {
	refused, ok := errors.AsType[*statusError](err)
	if !ok || refused.Status != http.StatusTooManyRequests || refused.Header.Get("Retry-After") == "" {
		return 0, false
	}
	return refused.Backoff(retry), true
}

// isRefusal reports whether asking again in the same way would be pointless.
func isRefusal(err error) bool {
	status := statusOf(err)
	return status != 0 && status < http.StatusInternalServerError || status == http.StatusNotImplemented || model.Is(err, model.NeedsSignIn)
}

func (l *httpLink) refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	body = l.session.config.Masker.JSON(body)
	status := response.StatusCode
	reply := web.Reply{Status: status, Header: response.Header, Body: body}
	said := plain.Line(string(body))
	if message, problem := jsonrpc.Parse(body); problem == nil && message.Error != nil && message.Error.Code != jsonrpc.InternalError {
		if message.ID != nil && (status == http.StatusBadRequest || status == http.StatusNotFound) {
			return &statusError{message.Error, reply}
		}
		if said = message.Error.Message; message.Error.Code == jsonrpc.UnsupportedVersion {
			return &statusError{message.Error, reply}
		}
	}
	text := fmt.Sprintf("%s answered HTTP %d %s", response.Request.URL.Host, status, http.StatusText(status))
	if said != "" && !strings.HasPrefix(said, "<") {
		text += ": " + plain.Cut(said, quoteWidth)
	}
	return &statusError{explainStatus(response, text), reply}
}

func explainStatus(response *http.Response, text string) *model.Error {
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return model.Errorf(model.Unauthorized, "%s", text).WithFix("check that the connector's key is current and has the rights it needs")
	case status == http.StatusTooManyRequests:
		return model.Errorf(model.BadRequest, "%s", text).WithFix("wait a little, then try again")
	case status >= http.StatusInternalServerError:
		return model.Errorf(model.Unreachable, "%s", text).WithFix("the fault is the server's; try again later")
	case status/100 == 3:
		if to, err := response.Location(); err == nil {
			text += " to " + to.Scheme + "://" + to.Host + to.EscapedPath()
		}
		return model.Errorf(model.BadRequest, "%s", text).WithFix("a redirect is not followed to another origin, in a circle, or if it would drop the request; if you trust the address, use it as the URL")
	}
	return model.Errorf(model.BadRequest, "%s", text).WithFix("check the URL: an MCP address usually ends in /mcp or /sse")
}

func unreachable(request *http.Request, err error) error {
	failure := web.Unreachable(request.URL.Host, err, "check the URL, the network and any proxy")
	network, ok := errors.AsType[*net.OpError](err)
	if web.Untrusted(err) || ok && (network.Op == "dial" || network.Op == "proxyconnect") {
		return unsent{failure}
	}
	return failure
}
