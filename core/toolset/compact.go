package toolset

import (
	"context"
	"encoding/json"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/search"
)

const (
	operationsPerPage = 100
	summaryWidth      = 160

	operationProperty = `"operationId":{"type":"string","description":"An id from list_operations"}`
)

// Operations is what the four generic tools stand for.
type Operations struct {
	Guide   func(ctx context.Context) (string, error)
	Catalog func(ctx context.Context) (model.Catalog, error)
	// Execute runs the operation whose id is call.Tool. It checks the permissions itself.
	Execute func(ctx context.Context, call model.Call) (model.Result, error)
	// ReadOnly says that no operation can be a write, so that a client need not ask before it runs one.
	ReadOnly bool
}

type operationInput struct {
	ID     string          `json:"operationId"`
	Input  json.RawMessage `json:"input"`
	Query  string          `json:"query"`
	Offset int             `json:"offset"`
}

// Compact offers any number of operations as four tools, so that they cost an agent next to nothing until used.
func Compact(o Operations) Source {
	executes := model.Destroys
	if o.ReadOnly {
		executes = model.Reads
	}
	tool := func(name, description string, kind model.Annotations, schema string, run func(context.Context, operationInput, model.Caller) (model.Result, error)) Func {
		return Typed(model.NewTool(name, description, kind, schema), func(ctx context.Context, in operationInput, caller model.Caller) (model.Result, error) {
			result, err := run(ctx, in, caller)
			if model.Is(err, model.NotFound) {
				// The tool exists; it is the argument that the model has to mend.
				return model.ErrorResult(model.AsError(err).WithFix("take an id from list_operations")), nil
			}
			return result, err
		})
	}
	return Funcs{
		tool("get_agent_guide", "Read how to work with this workspace. Start here.", model.Reads, `{"type":"object","properties":{}}`, o.guide),
		tool("list_operations", "List the operations that you may run. A query narrows them by fuzzy search.", model.Reads,
			`{"type":"object","properties":{"query":{"type":"string"},"offset":{"type":"integer","description":"nextOffset of the page before"}}}`, o.list),
		tool("get_operation_schema", "Get an operation's full description and the schema of its input.", model.Reads,
			`{"type":"object","properties":{`+operationProperty+`},"required":["operationId"]}`, o.schema),
		tool("execute_operation", "Run an operation with input that fits its schema. Do not repeat a mutation that timed out before you have checked its effect.", executes,
			`{"type":"object","properties":{`+operationProperty+`,"input":{"type":"object","additionalProperties":true}},"required":["operationId"]}`, o.execute),
	}
}

func (o Operations) guide(ctx context.Context, _ operationInput, _ model.Caller) (model.Result, error) {
	text, err := o.Guide(ctx)
	return model.TextResult(text), err
}

type operationSummary struct {
	ID            string `json:"id"`
	Type          string `json:"type"`
	Description   string `json:"description,omitempty"`
	NeedsApproval bool   `json:"needsWorkspaceApproval,omitempty"`
}

func (o Operations) list(ctx context.Context, in operationInput, _ model.Caller) (model.Result, error) {
	catalog, err := o.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	found := search.Filter(catalog.Operations, in.Query, func(op model.Operation) (string, string) { return op.ID, op.Description })
	page := struct {
		Total      int                `json:"total"`
		Operations []operationSummary `json:"operations"`
		NextOffset int                `json:"nextOffset,omitempty"`
		Excluded   []model.Exclusion  `json:"excluded,omitempty"`
	}{Total: len(found), Operations: []operationSummary{}}
	from := min(max(in.Offset, 0), len(found))
	to := min(from+operationsPerPage, len(found))
	for _, op := range found[from:to] {
		page.Operations = append(page.Operations, operationSummary{op.ID, op.Type, plain.Cut(plain.Line(op.Description), summaryWidth), !op.AvailableBeforeApproval})
	}
	if to < len(found) {
		page.NextOffset = to
	}
	if from == 0 {
		excluded := search.Filter(catalog.Excluded, in.Query, func(e model.Exclusion) (string, string) { return e.ID, "" })
		page.Excluded = excluded[:min(len(excluded), operationsPerPage/4)]
	}
	return model.TextResult(string(model.JSON(page))), nil
}

func (o Operations) schema(ctx context.Context, in operationInput, _ model.Caller) (model.Result, error) {
	catalog, err := o.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	operation, err := catalog.Find(in.ID)
	if err != nil {
		return nil, err
	}
	return model.TextResult(string(model.JSON(operation))), nil
}

func (o Operations) execute(ctx context.Context, in operationInput, caller model.Caller) (model.Result, error) {
	if in.ID == "" {
		return nil, model.Errorf(model.NotFound, "operationId is missing")
	}
	if string(in.Input) == "null" {
		in.Input = nil
	}
	if in.Input != nil && !jsonrpc.IsObject(in.Input) {
		return nil, model.Errorf(model.BadRequest, "input must be a JSON object").WithFix("get_operation_schema shows its shape")
	}
	return o.Execute(ctx, model.Call{Tool: in.ID, Args: in.Input, Caller: caller})
}
