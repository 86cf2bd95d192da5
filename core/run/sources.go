package run

import (
	"context"
	"slices"
	"strings"
	"sync"

	"patchbay/base/model"
	"patchbay/core/plugin"
	"patchbay/core/toolset"
)

// prefixed names Higgsfield's own tools as Claude Code does, so that both runtimes offer the same names.
// A call by the short name, which the skills use, works too.
type prefixed struct{ toolset.Source }

func (p prefixed) Tools(ctx context.Context) ([]model.Tool, error) {
	tools, err := p.Source.Tools(ctx)
	tools = slices.Clone(tools)
	for i, tool := range tools {
		if plugin.IsOwnTool(tool.Name) {
			tools[i].Name = toolset.ForModel.Prefix(plugin.HiggsfieldID) + tool.Name
		}
	}
	return tools, err
}

func (p prefixed) Call(ctx context.Context, call model.Call) (model.Result, error) {
	if short := strings.TrimPrefix(call.Tool, toolset.ForModel.Prefix(plugin.HiggsfieldID)); plugin.IsOwnTool(short) {
		call.Tool = short
	}
	return p.Source.Call(ctx, call)
}

// cards joins the calls that Claude Code's transcript shows with those that arrive on the sockets,
// which alone have progress. The two share only the tool's name and the arguments.
type cards struct{ progress sync.Map }

func (c *cards) set(tool string, args []byte, show func(model.Progress)) {
	c.progress.Store(tool+string(args), show)
}

func (c *cards) show(tool string, args []byte, p model.Progress) {
	found, _ := c.progress.Load(tool + string(args))
	if show, _ := found.(func(model.Progress)); show != nil {
		show(p)
	}
}

// reporting is a connector whose progress goes to the cards.
type reporting struct {
	toolset.Source
	prefix string
	cards  *cards
}

func (r reporting) Call(ctx context.Context, call model.Call) (model.Result, error) {
	tool, args, toClaude := r.prefix+call.Tool, call.Args, call.OnProgress
	call.OnProgress = func(p model.Progress) {
		if r.cards.show(tool, args, p); toClaude != nil {
			toClaude(p)
		}
	}
	return r.Source.Call(ctx, call)
}
