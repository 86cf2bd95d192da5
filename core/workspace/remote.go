package workspace

import (
	"context"
	"slices"
	"strings"
	"sync"

	"patchbay/base/model"
	"patchbay/base/redact"
	"patchbay/client/masheev"
	"patchbay/core/toolset"
)

const guideTool = "get_agent_guide"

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
	return masheev.Agent{API: r.API, Token: token}, err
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
		return model.Catalog{}, r.masker.Err(err)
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
		if tool.Name != guideTool {
			catalog.Operations = append(catalog.Operations, model.OperationOf(strings.ReplaceAll(tool.Name, "__", "."), tool))
		}
	}
	return catalog, err
}

// Tools implements toolset.Source.
func (r *Remote) Tools(ctx context.Context) ([]model.Tool, error) {
	catalog, err := r.Catalog(ctx)
	return catalog.Tools(), err
}

// Call implements toolset.Source. It leaves it to the server to say what the credential may run.
func (r *Remote) Call(ctx context.Context, call model.Call) (model.Result, error) {
	if mask := redact.FindMask(call.Args); mask != "" {
		return nil, model.Errorf(model.Forbidden, "the input holds %s, which stands for a credential and is not its value", mask)
	}
	operation, overMCP := r.find(call.Tool)
	if !overMCP {
		result, err := r.execute(ctx, call, operation.Read())
		if r.MCP == nil || !model.Is(err, model.Unauthorized) {
			return result, err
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
	return r.MCP.Call(ctx, call)
}

func (r *Remote) execute(ctx context.Context, call model.Call, read bool) (model.Result, error) {
	agent, err := r.agent(ctx)
	if err != nil {
		return nil, err
	}
	result, err := agent.Execute(ctx, call.Tool, call.Args, read)
	if err != nil {
		return nil, r.masker.Err(err)
	}
	return r.masker.JSON(result), nil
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
