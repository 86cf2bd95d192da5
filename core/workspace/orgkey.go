package workspace

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/redact"
	"patchbay/client/masheev"
	"patchbay/core/toolset"
)

// Variable reads one of Masheev's variables, or else the vault's key of that name. Here the environment
// comes first: an agent that is started with a narrow key must not be given a wider one from the vault.
func (w *Workspaces) Variable(ctx context.Context, name string) (string, error) {
	if value := strings.TrimSpace(home.Getenv(name)); value != "" || !w.keys.InVault(name) {
		return value, nil
	}
	secrets, err := w.keys.Resolve(ctx, []string{name})
	if err != nil {
		return "", err
	}
	return secrets[0].Value, nil
}

// Transports says what the variables select for `workspace mcp`.
type Transports struct {
	Agent bool // the four generic tools
	// OrgKey names the variable whose organization key opens the OpenAPI tools, if any does.
	OrgKey string
}

// Transports reads the variables. An agent key alone never opens the OpenAPI tools, nor an organization key the agent API.
func (w *Workspaces) Transports(haveConnection bool) (Transports, error) {
	inEnv := func(name string) bool { return strings.TrimSpace(home.Getenv(name)) != "" }
	selected := Transports{Agent: true}
	if !haveConnection && !inEnv(TokenVariable) && (inEnv(OrgKeyVariable) || !w.keys.InVault(TokenVariable) && w.keys.InVault(OrgKeyVariable)) {
		selected = Transports{OrgKey: OrgKeyVariable}
	}
	if enabled, _ := strconv.ParseBool(strings.TrimSpace(home.Getenv(EnableLegacyVariable))); !enabled || selected.OrgKey != "" {
		return selected, nil
	}
	if !w.keys.Present(LegacyKeyVariable) {
		return selected, model.Errorf(model.NoKey, "%s is true, but %s is not set", EnableLegacyVariable, LegacyKeyVariable).
			WithFix("set it to an organization key; an agent key never opens those tools")
	}
	selected.OrgKey = LegacyKeyVariable
	return selected, nil
}

// OpenAPI returns the tools that the organization key in a variable opens. It reads their document on first use.
func (w *Workspaces) OpenAPI(variable string) (toolset.Source, error) {
	api, err := w.API("")
	return &openAPI{workspaces: w, variable: variable, api: api}, err
}

type openAPI struct {
	workspaces    *Workspaces
	variable, api string

	mu    sync.Mutex
	tools toolset.Funcs
}

func (o *openAPI) load(ctx context.Context) (toolset.Funcs, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.tools != nil {
		return o.tools, nil
	}
	key, err := o.workspaces.Variable(ctx, o.variable)
	if err != nil {
		return nil, err
	}
	client := masheev.OrgKey{API: o.api, Key: key, Document: home.Getenv(OpenAPIVariable)}
	endpoints, err := client.Endpoints(ctx)
	if model.Is(err, model.NotFound) {
		return nil, model.AsError(err).WithFix("set %s to its address", OpenAPIVariable)
	}
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(endpoints))
	for i, endpoint := range endpoints {
		ids[i] = endpoint.ID
	}
	masker := new(redact.Masker)
	masker.Add(o.variable, key)
	o.tools = make(toolset.Funcs, len(endpoints))
	for i, name := range toolset.ForGateway.Names("api", ids, nil) {
		endpoint := endpoints[i]
		o.tools[i].Tool = model.NewTool(name, endpoint.Description, endpoint.Kind, string(endpoint.InputSchema))
		o.tools[i].Run = func(ctx context.Context, call model.Call) (model.Result, error) {
			result, err := client.Call(ctx, endpoint, call.Args)
			return masker.JSON(result), masker.Err(err)
		}
	}
	return o.tools, nil
}

func (o *openAPI) Tools(ctx context.Context) ([]model.Tool, error) {
	tools, err := o.load(ctx)
	if err != nil {
		return nil, err
	}
	return tools.Tools(ctx)
}

func (o *openAPI) Call(ctx context.Context, call model.Call) (model.Result, error) {
	tools, err := o.load(ctx)
	if err != nil {
		return nil, err
	}
	return tools.Call(ctx, call)
}
