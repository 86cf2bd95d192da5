package workspace

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/redact"
	"patchbay/client/masheev"
	"patchbay/core/toolset"
)

// GuideTool is the tool beside the operations on a workspace's MCP endpoint.
const GuideTool = "get_agent_guide"

const workspaceField = "orgId"

// AfterApproval describes the gate on an operation that is not available before approval.
const AfterApproval = "It runs only once Masheev has approved the workspace."

// Operations is a workspace as one credential sees it. Its tools have operation ids for names.
type Operations interface {
	toolset.Source
	Guide(ctx context.Context) (string, error)
	Catalog(ctx context.Context) (model.Catalog, error)
}

// Remote is the Operations behind an agent API: Masheev's, or a patchbay daemon's.
type Remote struct {
	API   string
	Token func(ctx context.Context) (string, error)
	// Workspace, if set, is sent as the orgId of each input that names none.
	Workspace string
	// MCP, for an OAuth link, takes over when the API accepts its token for MCP alone.
	MCP toolset.Source

	masker  redact.Masker
	mu      sync.Mutex
	listed  []model.Operation // by the last catalog
	overMCP bool
}

// WithKey returns the operations that an agent key opens.
func WithKey(api, key string) *Remote {
	return &Remote{API: api, Token: func(context.Context) (string, error) { return key, nil }}
}

func (r *Remote) agent(ctx context.Context) (masheev.Agent, error) {
	token, err := r.Token(ctx)
	r.masker.Add(TokenVariable, token)
	return masheev.Agent{API: r.API, Token: token}, r.explain(err)
}

// explain masks an error. A link that has ended is not mended by signing its connector in again.
func (r *Remote) explain(err error) error {
	if model.Is(err, model.NeedsSignIn) {
		return model.Errorf(model.Unauthorized, "the OAuth link has ended").
			WithFix("it expired or was revoked, or its browser session or membership ended: revoke it here, then run `patchbay connections link`")
	}
	return r.masker.Err(err)
}

// Guide implements Operations. It needs no credential.
func (r *Remote) Guide(ctx context.Context) (string, error) {
	return masheev.Agent{API: r.API}.Guide(ctx)
}

// Catalog implements Operations. It asks the server each time.
func (r *Remote) Catalog(ctx context.Context) (model.Catalog, error) {
	agent, err := r.agent(ctx)
	if err != nil {
		return model.Catalog{}, err
	}
	catalog, err := agent.Catalog(ctx)
	overMCP := r.MCP != nil && model.Is(err, model.Unauthorized)
	if overMCP {
		catalog, err = r.catalogOverMCP(ctx)
	}
	if err != nil {
		return model.Catalog{}, r.explain(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listed, r.overMCP = catalog.Operations, overMCP
	return catalog, nil
}

func (r *Remote) catalogOverMCP(ctx context.Context) (model.Catalog, error) {
	tools, err := r.MCP.Tools(ctx)
	catalog := model.Catalog{Version: model.CatalogVersion, Operations: []model.Operation{}, Excluded: []model.Exclusion{}}
	for _, tool := range tools {
		if tool.Name != GuideTool {
			catalog.Operations = append(catalog.Operations, model.OperationOf(OperationID(tool), tool))
		}
	}
	return catalog, err
}

// OperationID is the id of the operation behind one of Masheev's MCP tools.
func OperationID(tool model.Tool) string { return strings.ReplaceAll(tool.Name, "__", ".") }

// Tools implements toolset.Source.
func (r *Remote) Tools(ctx context.Context) ([]model.Tool, error) {
	catalog, err := r.Catalog(ctx)
	return catalog.Tools(), err
}

// Call implements toolset.Source.
func (r *Remote) Call(ctx context.Context, call model.Call) (model.Result, error) {
	answer, err := r.Execute(ctx, call)
	if err != nil {
		return nil, err
	}
	return ResultOf(answer), nil
}

// ResultOf is the tool result that an answer of the agent API holds, or stands for.
func ResultOf(answer json.RawMessage) model.Result { return masheev.ResultOf(answer) }

// AnswerOf is how patchbay's agent API answers with a tool result.
func AnswerOf(result model.Result) json.RawMessage {
	return slices.Concat([]byte(`{"result":`), result, []byte("}"))
}

// Execute returns the agent API's own answer. It leaves it to the server to say what the credential may run.
func (r *Remote) Execute(ctx context.Context, call model.Call) (json.RawMessage, error) {
	if mask := redact.FindMask(call.Args); mask != "" {
		return nil, model.Errorf(model.Forbidden, "the input holds %s, which stands for a credential and is not its value", mask)
	}
	if r.Workspace != "" {
		if len(call.Args) == 0 {
			call.Args = json.RawMessage("{}")
		}
		if jsonrpc.IsObject(call.Args) && jsonrpc.Find(call.Args, workspaceField) == nil {
			call.Args = jsonrpc.Set(call.Args, workspaceField, jsonrpc.Quote(r.Workspace))
		}
	}
	operation, overMCP := r.find(call.Tool)
	if !overMCP {
		answer, err := r.overAPI(ctx, call, operation.Read())
		// Only a read waits out a rate limit, and only the catalog can say that this is one.
		if model.Is(err, model.Throttled) && operation.ID == "" {
			catalog, _ := r.Catalog(ctx)
			if listed, _ := catalog.Find(call.Tool); listed.Read() {
				return r.Execute(ctx, call)
			}
		}
		if r.MCP == nil || !model.Is(err, model.Unauthorized) {
			return answer, err
		}
		// A 401 means that nothing ran, so trying MCP repeats nothing.
		if _, err := r.Catalog(ctx); err != nil {
			return nil, err
		}
		operation, _ = r.find(call.Tool)
	}
	if operation.Name == "" {
		return nil, model.Errorf(model.NotFound, "this connection has no operation %q", call.Tool).WithFix(masheev.FixForbidden)
	}
	call.Tool = operation.Name
	result, err := r.MCP.Call(ctx, call)
	if err != nil {
		return nil, r.explain(err)
	}
	return AnswerOf(result), nil
}

func (r *Remote) overAPI(ctx context.Context, call model.Call, read bool) (json.RawMessage, error) {
	agent, err := r.agent(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := agent.Execute(ctx, call.Tool, call.Args, read)
	if err != nil {
		return nil, r.masker.Err(err)
	}
	if !gjson.ValidBytes(answer) {
		answer = AnswerOf(model.TextResult(string(answer)))
	}
	return r.masker.JSON(answer), nil
}

// find returns the zero operation, which counts as a write, for an id that no catalog has shown.
func (r *Remote) find(id string) (operation model.Operation, overMCP bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.listed, func(o model.Operation) bool { return o.ID == id }); i >= 0 {
		operation = r.listed[i]
	}
	return operation, r.overMCP
}
