// Package agentapi serves the agent API of the local workspace to the holders of agent keys.
package agentapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/connection"
	"patchbay/server/gateway"
	"patchbay/server/mcpserve"
	"patchbay/server/reply"
)

// Prefix starts the path of every route.
const Prefix = "/api/agents/"

// API is the agent API of one daemon. No route of it issues a key.
type API struct {
	gate     *connection.Gate
	draining context.Context
	bodies   budget
	servers  sync.Map // *connection.Access to func() *mcpserve.Server
}

// New makes the API. The streams that only listen end with draining; calls go on until the gate closes.
func New(draining context.Context, gate *connection.Gate) *API {
	return &API{gate: gate, draining: draining}
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch route := r.URL.Path[len(Prefix):]; {
	case route == "mcp":
		a.withKey(w, r, a.mcp)
	case route == "execute" && r.Method == http.MethodPost:
		a.withKey(w, r, execute)
	case route == "catalog" && r.Method == http.MethodGet:
		a.withKey(w, r, catalog)
	case route == "guide" && r.Method == http.MethodGet:
		reply.JSON(w, map[string]string{"version": model.CatalogVersion, "guide": connection.Guide})
	case route == "credentials":
		reply.Refuse(w, r, model.Errorf(model.Forbidden, "a key is issued only by a person, with `patchbay connections create`"))
	default:
		reply.NoRoute(w, r)
	}
}

// withKey checks the key before anything of the body is read.
func (a *API) withKey(w http.ResponseWriter, r *http.Request, handle func(http.ResponseWriter, *http.Request, *connection.Access)) {
	if r.Header["Cookie"] != nil || r.Header["X-Api-Key"] != nil {
		reply.Refuse(w, r, model.Errorf(model.Unauthorized, "send the agent key as a bearer token, with no cookie and no x-api-key"))
		return
	}
	access, err := a.gate.Admit(reply.Bearer(r))
	if err != nil {
		reply.Refuse(w, r, err)
		return
	}
	defer access.Release()
	if r.ContentLength > model.MaxMessageBytes {
		reply.Refuse(w, r, model.Errorf(model.TooLarge, "the body is larger than the limit of %d MiB", model.MaxMessageBytes>>20))
		return
	}
	if r.ContentLength < 0 || r.ContentLength > smallBody {
		body := a.bodies.meter(w, r.Body)
		defer body.release()
		r = r.WithContext(r.Context()) // a copy, since net/http needs its own body back
		r.Body = body
	}
	handle(w, r, access)
}

func catalog(w http.ResponseWriter, r *http.Request, access *connection.Access) {
	found, err := access.Operations().Catalog(r.Context())
	if err != nil {
		fail(w, err)
		return
	}
	reply.JSON(w, found)
}

func execute(w http.ResponseWriter, r *http.Request, access *connection.Access) {
	call, err := readCall(r)
	if err != nil {
		reply.Refuse(w, r, err)
		return
	}
	result, err := access.Operations().Call(r.Context(), call)
	if err != nil {
		fail(w, err)
		return
	}
	reply.Raw(w, http.StatusOK, []byte(`{"result":`), result, []byte("}"))
}

// readCall leaves the input as bytes. It refuses a name given twice, which two readers could take differently.
func readCall(r *http.Request) (call model.Call, err error) {
	body, err := reply.Body(r, model.MaxMessageBytes)
	if err != nil {
		return call, err
	}
	if !jsontext.Value(body).IsValid() {
		return call, model.Errorf(model.BadJSON, "the body is not valid JSON, or gives a name twice")
	}
	var input json.RawMessage
	for name, value := range jsonrpc.Members(body) {
		switch name {
		case "operationId":
			call.Tool = jsonrpc.String(value)
		case "input":
			input = value
		}
	}
	if jsonrpc.IsObject(input) {
		call.Args = input
	} else if input != nil && string(input) != "null" {
		call.Tool = ""
	}
	if call.Tool == "" {
		return call, model.Errorf(model.BadRequest, `the body must be {"operationId": "…", "input": {…}}`)
	}
	return call, nil
}

// fail puts the fix in the message, which is all that most agents are shown.
func fail(w http.ResponseWriter, err error) {
	code := model.AsError(err).Code
	if errors.Is(err, context.Canceled) {
		if code = model.ShuttingDown; !model.Is(err, model.Interrupted) {
			err = errors.New("the daemon stopped during the call, which may have run")
		}
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && code == model.Internal {
		if code = model.Unreachable; refusal.Code == jsonrpc.InvalidParams {
			code = model.BadRequest
		}
	}
	reply.Error(w, model.Errorf(code, "%s", model.Explain(err)))
}

func (a *API) mcp(w http.ResponseWriter, r *http.Request, access *connection.Access) {
	if r.Method == http.MethodGet || r.Header.Get(protocol.HeaderMethod) == protocol.Listen {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(a.draining, cancel)()
		r = r.WithContext(ctx)
	}
	a.serverOf(access).ServeHTTP(w, r)
}

// serverOf returns a connection's own MCP server, whose sessions and streams end with its access.
func (a *API) serverOf(access *connection.Access) *mcpserve.Server {
	open, known := a.servers.Load(access)
	if !known {
		open, _ = a.servers.LoadOrStore(access, sync.OnceValue(func() *mcpserve.Server {
			server := gateway.ForConnection(access, gateway.Options{})
			context.AfterFunc(access.Context(), func() {
				a.servers.Delete(access)
				server.Close()
			})
			return server
		}))
	}
	return open.(func() *mcpserve.Server)()
}
