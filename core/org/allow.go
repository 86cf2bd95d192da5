package org

import (
	"context"
	"slices"

	"patchbay/base/model"
	"patchbay/core/activity"
)

// ToolChoice picks a connector's tools by rule. What the rules pick is added together.
type ToolChoice struct {
	Reads bool // every read that the server has now
	Used  bool // every allowed tool that agents have called
	Named []string
}

// ChooseTools turns a choice into an explicit tools list. It starts the server only to learn its reads.
// Unknown names the tools that the server was not seen to have; they are in the list all the same.
func (o *Org) ChooseTools(ctx context.Context, id string, choice ToolChoice) (tools model.Allowlist, unknown []string, err error) {
	s, err := o.Runnable()
	if err != nil {
		return nil, nil, err
	}
	c, err := s.Connector(id)
	if model.Is(err, model.Untrusted) && !choice.Reads {
		c, err = s.OnDisk().Connector(id)
	}
	if err != nil {
		return nil, nil, err
	}
	servers := o.Pool("")
	defer servers.Close()
	offered, listed := servers.Cached(c)
	var names []string
	if choice.Reads {
		member := servers.Add(c, model.Observer{})
		if err := member.Start(ctx); err != nil {
			return nil, nil, err
		}
		if offered, err = member.Tools(ctx); err != nil {
			return nil, nil, err
		}
		listed, names = true, model.ToolNames(offered, func(tool model.Tool) bool { return tool.Read })
	}
	if choice.Used {
		used, err := o.usedTools(c)
		if err != nil {
			return nil, nil, err
		}
		names = append(names, used...)
	}
	if listed {
		unknown = model.Allowlist(choice.Named).Absent(offered)
	}
	return model.Only(distinct(append(names, choice.Named...))), unknown, nil
}

// usedTools leaves out a tool that has been unticked since it was called, so that keeping what is used only narrows.
func (o *Org) usedTools(c model.Connector) ([]string, error) {
	usage, err := activity.Open(o.Home).Usage(c.ID)
	if err != nil {
		return nil, err
	}
	var names []string
	allowed := c.Server.Tools.Matcher()
	for name := range usage {
		if allowed(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}
