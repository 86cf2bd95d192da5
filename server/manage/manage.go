// Package manage serves the management API. Its handlers call the same use cases as the command line.
package manage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/integration"
	"patchbay/core/org"
	"patchbay/server/reply"
)

const maxBodyBytes = 1_000_000

// API is the management API of one daemon.
type API struct {
	org   *org.Org
	life  context.Context
	log   func(line string)
	board *integration.Board
	token *token
}

// New makes the API. What a request leaves running, such as a login, ends with life.
func New(life context.Context, o *org.Org, tokenKey string, log func(line string)) *API {
	return &API{org: o, life: life, log: log, board: integration.New(o), token: &token{keys: o.Keys, name: tokenKey, log: log}}
}

// request is a call that has been let in.
type request struct {
	*http.Request
	socket bool // it came over the socket, which only the user can open
	local  bool // it came from this machine, and not through a proxy
	body   []byte
}

// handler returns the JSON of a success.
type handler func(*request) (any, error)

// OverSocket serves the API with no token.
func (a *API) OverSocket() http.Handler { return a.mux(true) }

// OverTCP serves the API to those who have the daemon token.
func (a *API) OverTCP() http.Handler {
	mux := a.mux(false)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Path == "/health" && r.Header["Authorization"] == nil {
			reply.JSON(w, model.Health{Version: model.Version})
		} else if err := a.token.check(r.Context(), reply.Bearer(r)); err != nil {
			reply.Refuse(w, r, err)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

func (a *API) mux(socket bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", reply.NoRoute)
	for _, route := range a.routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			call, err := admit(r, route, socket)
			if err != nil {
				reply.Refuse(w, r, err)
				return
			}
			answer, err := route.handle(call)
			if err != nil {
				reply.Error(w, err)
				return
			}
			reply.JSON(w, answer)
		})
	}
	return mux
}

func admit(r *http.Request, route route, socket bool) (call *request, err error) {
	call = &request{Request: r, socket: socket, local: socket || fromThisMachine(r)}
	if route.writes && !call.local {
		return nil, localOnly("a write")
	}
	call.body, err = reply.Body(r, maxBodyBytes)
	return call, err
}

func localOnly(what string) error {
	return model.Errorf(model.Forbidden, "%s is only for callers on the daemon's machine", what).WithFix("do it there, with the command line or over the socket")
}

// decode reads the body, of which an empty one is {}. Its error never repeats a value.
func (r *request) decode(into any) error {
	body := bytes.TrimSpace(plain.Decode(r.body))
	if len(body) == 0 {
		return nil
	}
	err := json.Unmarshal(body, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		kind, _, _ := strings.Cut(wrong.Value, " ")
		return model.Errorf(model.BadRequest, "%s cannot hold this %s", wrong.Field, kind)
	} else if ok {
		return model.Errorf(model.BadRequest, "the body must be a JSON object")
	} else if err != nil {
		return model.Errorf(model.BadJSON, "the body is not valid JSON")
	}
	return nil
}

// orgDir is the folder that the org parameter names.
func (r *request) orgDir() (string, error) {
	dir := r.URL.Query().Get("org")
	if !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "~") {
		return "", model.Errorf(model.BadRequest, "the org parameter is required, as the absolute path of an org's folder").
			WithFix("GET /health gives the daemon's own")
	}
	return dir, nil
}

// inOrg gives a handler the org that the request names.
func (a *API) inOrg(handle func(*request, *org.Org) (any, error)) handler {
	return func(r *request) (any, error) {
		dir, err := r.orgDir()
		if err != nil {
			return nil, err
		}
		o, err := a.org.At(dir)
		if err != nil {
			return nil, err
		}
		return handle(r, o)
	}
}

func (a *API) health(*request) (any, error) {
	return model.Health{Version: model.Version, Org: a.org.Dir, PID: os.Getpid()}, nil
}
