// Package reply writes the JSON answers of the daemon's APIs.
package reply

import (
	"net/http"
	"strconv"
	"time"

	"patchbay/base/model"
)

// writePatience is how long a client may leave an answer unread.
const writePatience = 30 * time.Second

// JSON answers 200 with value.
func JSON(w http.ResponseWriter, value any) { Raw(w, http.StatusOK, model.AnswerJSON(value)) }

// Raw answers with JSON that is already encoded, in parts.
func Raw(w http.ResponseWriter, status int, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writePatience)) // not every writer has deadlines
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(size))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part) // the client is gone, and nobody is left to tell
	}
}

// Error answers with an error's status, code, message and fix.
func Error(w http.ResponseWriter, err error) {
	found := model.AsError(err)
	if found.Code == model.Usage {
		found.Code = model.BadRequest
	}
	if found.Code == model.Unauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="patchbay"`)
	}
	answer := model.ErrorAnswer{Fix: found.Fix, Roles: found.Roles}
	answer.Error.Code, answer.Error.Message = found.Code, found.Message
	Raw(w, statusOf(found.Code), model.JSON(answer))
}

// Refuse is Error for a request whose body will not be read, so that the answer does not wait for a slow sender.
func Refuse(w http.ResponseWriter, r *http.Request, err error) {
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close")
	}
	Error(w, err)
}

// NoRoute answers a request for an unknown path or method.
func NoRoute(w http.ResponseWriter, r *http.Request) {
	Refuse(w, r, model.Errorf(model.NotFound, "there is no route %s %s", r.Method, r.URL.Path))
}

func statusOf(code model.Code) int {
	switch code {
	case model.BadRequest, model.BadJSON, model.SecretInHeader:
		return http.StatusBadRequest
	case model.Unauthorized:
		return http.StatusUnauthorized
	case model.Forbidden, model.Untrusted:
		return http.StatusForbidden
	case model.NotFound:
		return http.StatusNotFound
	case model.Exists, model.NotMCP, model.FileCollision, model.InUse, model.NoCLI, model.NoKey, model.Conflict:
		return http.StatusConflict
	case model.TooLarge:
		return http.StatusRequestEntityTooLarge
	case model.CloneFailed, model.StartFailed, model.Unreachable, model.BearerFailed, model.MissingKey, model.NeedsSignIn:
		return http.StatusBadGateway
	case model.ShuttingDown, model.VaultFailed, model.NeedsPassphrase:
		return http.StatusServiceUnavailable
	case model.TimedOut:
		return http.StatusGatewayTimeout
	}
	return http.StatusInternalServerError
}
