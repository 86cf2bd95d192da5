package reply

import (
	"net/http"
	"strings"

	"patchbay/base/model"
	"patchbay/base/web"
)

// Bearer returns the request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Body reads a request's body whole. One past limit is TooLarge, and one that stops coming is a BadRequest.
func Body(r *http.Request, limit int64) ([]byte, error) {
	body, err := web.ReadSized(r.Body, r.ContentLength, limit)
	if err != nil && !model.Is(err, model.TooLarge) {
		return nil, model.Errorf(model.BadRequest, "the body did not arrive whole and in time")
	}
	return body, err
}
