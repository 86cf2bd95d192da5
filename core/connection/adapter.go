package connection

import (
	"context"

	"patchbay/base/model"
	"patchbay/core/toolset"
)

// Adapter returns the tools of `workspace mcp`, which Masheev's variables select, and what closes them.
// With an empty choice the agent key is MASHEEV_API_TOKEN: an agent is never handed a role by default.
func (c *Connections) Adapter(ctx context.Context, choice Choice, warn func(error)) (toolset.Source, func(), error) {
	transports, err := c.Workspaces.Transports(choice != Choice{})
	if err != nil {
		return nil, nil, err
	}
	var openAPI toolset.Source
	if transports.OrgKey != "" {
		if openAPI, err = c.Workspaces.OpenAPI(transports.OrgKey); err != nil || !transports.Agent {
			return openAPI, func() {}, err
		}
	}
	var opened *Opened
	if choice == (Choice{}) {
		opened, err = c.openWithToken(model.Workspace{})
	} else {
		opened, err = c.Open(ctx, choice)
	}
	if err != nil {
		return nil, nil, err
	}
	generic := toolset.Compact(toolset.Operations{Guide: opened.Guide, Catalog: opened.Catalog, Execute: opened.Call})
	if openAPI == nil {
		return generic, opened.Close, nil
	}
	return toolset.Merge(toolset.ForGateway,
		toolset.Part{All: generic, Offered: generic, Bare: true},
		toolset.Part{All: openAPI, Offered: warning{openAPI, warn}, Bare: true},
	), opened.Close, nil
}

// warning tells of a failed list, which a merge would pass over in silence.
type warning struct {
	toolset.Source
	warn func(error)
}

func (w warning) Tools(ctx context.Context) ([]model.Tool, error) {
	tools, err := w.Source.Tools(ctx)
	if err != nil {
		w.warn(err)
	}
	return tools, err
}
