// Package toolset defines a source of tools, and the wrappers that put policy around one.
package toolset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"patchbay/base/model"
)

// Source lists and calls tools over raw bytes.
//
// Call returns an error when the tool gave no result: model.NotFound for an unknown
// tool, model.Forbidden for a refusal. A tool that ran and failed may instead return
// a result flagged as an error. Callers must not change the slice that Tools returns.
type Source interface {
	Tools(ctx context.Context) ([]model.Tool, error)
	Call(ctx context.Context, call model.Call) (model.Result, error)
}

// Func is a tool that runs inside patchbay.
type Func struct {
	Tool model.Tool
	Run  func(ctx context.Context, call model.Call) (model.Result, error)
}

// Typed makes a Func whose arguments are decoded into In.
func Typed[In any](tool model.Tool, run func(ctx context.Context, in In, caller model.Caller) (model.Result, error)) Func {
	return Func{Tool: tool, Run: func(ctx context.Context, call model.Call) (model.Result, error) {
		var in In
		if len(call.Args) > 0 {
			if err := json.Unmarshal(call.Args, &in); err != nil {
				if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
					err = fmt.Errorf("%s cannot be this %s", wrong.Field, wrong.Value)
				}
				return nil, model.Errorf(model.BadRequest, "the arguments do not fit the schema of %s: %w", tool.Name, err)
			}
		}
		return run(ctx, in, call.Caller)
	}}
}

// Funcs is a source made of a few Func.
type Funcs []Func

// Tools implements Source.
func (f Funcs) Tools(context.Context) ([]model.Tool, error) {
	tools := make([]model.Tool, len(f))
	for i := range f {
		tools[i] = f[i].Tool
	}
	return tools, nil
}

// Call implements Source.
func (f Funcs) Call(ctx context.Context, call model.Call) (model.Result, error) {
	i := slices.IndexFunc(f, func(fn Func) bool { return fn.Tool.Name == call.Tool })
	if i < 0 {
		return nil, UnknownTool(call.Tool)
	}
	return f[i].Run(ctx, call)
}

// Listed is f with its list made once, so that the wrappers around it work nothing out twice.
func (f Funcs) Listed() Source {
	tools, _ := f.Tools(context.Background())
	return listed{f, tools}
}

type listed struct {
	Funcs
	tools []model.Tool
}

func (l listed) Tools(context.Context) ([]model.Tool, error) { return l.tools, nil }

// UnknownTool is the error for a name that a source does not have.
func UnknownTool(name string) *model.Error {
	return model.Errorf(model.NotFound, "unknown tool %q", name)
}
