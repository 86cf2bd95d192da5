package toolset

import (
	"context"
	"slices"

	"patchbay/base/model"
)

// Rule is one limit on a source's tools. Allows must give the same answer for the same tool.
type Rule struct {
	Allows func(model.Tool) bool
	// Refusal tells the agent why not, and what the person can do. Its code is model.Forbidden.
	Refusal func(model.Tool) error
}

// Allowlist is the rule of a connector's tools list.
func Allowlist(c model.Connector) Rule {
	allowed := c.Server.Tools.Matcher()
	return Rule{
		Allows: func(tool model.Tool) bool { return allowed(tool.Name) },
		Refusal: func(tool model.Tool) error {
			return model.Errorf(model.Forbidden, "%s is not among the tools that connector %q allows", tool.Name, c.ID).
				WithFix("ask the person to tick it: they run `patchbay`, select %s under Connectors, and open its tools. It works here at once", c.ID)
		},
	}
}

// ReadOnly is the rule of serve --read-only.
func ReadOnly() Rule {
	return Rule{
		Allows: func(tool model.Tool) bool { return tool.Read },
		Refusal: func(tool model.Tool) error {
			return model.Errorf(model.Forbidden, "%s is a write, and this gateway is read-only", tool.Name).
				WithFix("ask the person to take --read-only out of this client's `patchbay serve` entry")
		},
	}
}

// Check returns the refusal of the first rule that does not allow the tool.
func Check(tool model.Tool, rules []Rule) error {
	if i := firstAgainst(tool, rules); i >= 0 {
		return rules[i].Refusal(tool)
	}
	return nil
}

func firstAgainst(tool model.Tool, rules []Rule) int {
	return slices.IndexFunc(rules, func(rule Rule) bool { return !rule.Allows(tool) })
}

// Permit holds a source to rules, in its list and on every call. A tool that is not listed cannot be called.
func Permit(source Source, rules ...Rule) Source {
	return &permitted{source: source, rules: rules}
}

type permitted struct {
	source  Source
	rules   []Rule
	allowed derived[[]model.Tool]
	byName  derived[map[string]*model.Tool]
}

func (p *permitted) Tools(ctx context.Context) ([]model.Tool, error) {
	all, err := p.source.Tools(ctx)
	if err != nil {
		return nil, err
	}
	return p.allowed.of(all, func(all []model.Tool) []model.Tool {
		refused := func(tool model.Tool) bool { return firstAgainst(tool, p.rules) >= 0 }
		if !slices.ContainsFunc(all, refused) {
			return all
		}
		return slices.DeleteFunc(slices.Clone(all), refused)
	}), nil
}

func (p *permitted) Call(ctx context.Context, call model.Call) (model.Result, error) {
	all, err := p.source.Tools(ctx)
	if err != nil {
		return nil, err
	}
	tool := p.byName.of(all, indexByName)[call.Tool]
	if tool == nil {
		return nil, UnknownTool(call.Tool)
	}
	if err := Check(*tool, p.rules); err != nil {
		return nil, err
	}
	return p.source.Call(ctx, call)
}

func indexByName(tools []model.Tool) map[string]*model.Tool {
	index := make(map[string]*model.Tool, len(tools))
	for i := range tools {
		index[tools[i].Name] = &tools[i]
	}
	return index
}
