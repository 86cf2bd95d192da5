package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/schema"
	"patchbay/base/web"
)

// answer puts a server's question to the person. With nobody to ask, the question is dismissed.
func (e *env) answer(ctx context.Context, asker string, question model.Elicitation) (model.Elicited, error) {
	e.note("%s asks: %s", asker, question.Message)
	if question.WantsVisit() {
		e.note("%s", plain.Line(question.URL))
	}
	if !e.interactive() {
		e.note("the question was dismissed: run the command on a terminal to answer it")
		return model.Elicited{Reply: model.Dismiss}, nil
	}
	if question.WantsVisit() {
		return e.visit(ctx, question.URL)
	}
	content := json.RawMessage("{}")
	fields := schema.Parse(question.Schema).Properties()
	if len(fields) > 0 {
		if yes, err := e.confirm(ctx, "Answer "+plain.Count(len(fields), "field")+"?", ""); !yes {
			return model.Elicited{Reply: model.Decline}, err
		}
	}
	for _, field := range fields {
		value, err := e.askField(ctx, field)
		if err != nil {
			return model.Elicited{}, err
		}
		if value != nil {
			content = jsonrpc.Set(content, field.Name, value)
		}
	}
	if yes, err := e.confirm(ctx, "Send "+string(content)+"?", ""); !yes {
		return model.Elicited{Reply: model.Decline}, err
	}
	return model.Elicited{Reply: model.Accept, Content: content}, nil
}

func (e *env) visit(ctx context.Context, address string) (model.Elicited, error) {
	page, err := web.Parse(address)
	if err != nil {
		e.note("declined: %v", err)
		return model.Elicited{Reply: model.Decline}, nil
	}
	if yes, err := e.confirm(ctx, "Open this page on "+page.Host+"?", ""); !yes {
		return model.Elicited{Reply: model.Decline}, err
	}
	// An opener can run for as long as the browser does. If it fails, the address is on the screen.
	go func() { _ = web.Open(address) }()
	if _, err := e.ask(ctx, "Press enter when you are done there", ""); err != nil {
		return model.Elicited{}, err
	}
	return model.Elicited{Reply: model.Accept}, nil
}

// askField asks until the answer fits. It returns nil for an optional field that was skipped.
func (e *env) askField(ctx context.Context, field *schema.Field) (json.RawMessage, error) {
	name := plain.Line(cmp.Or(field.Title, field.Name))
	facts := append([]string{field.Type()}, field.Limits()...)
	switch item := field.Item(); {
	case field.Kind == schema.Enum:
		facts[0] = "one of " + field.ChoiceList()
	case field.Kind == schema.Array && item.Kind == schema.Enum:
		facts[0] = "any of " + item.ChoiceList()
	}
	if field.Default != nil {
		facts = append(facts, "default "+schema.Text(field.Default))
	} else if !field.Required {
		facts = append(facts, "optional")
	}
	if field.Description != "" {
		e.note("  %s", plain.Line(field.Description))
	}
	for {
		text, err := e.ask(ctx, name+" ("+plain.Line(strings.Join(facts, "; "))+")", "")
		switch {
		case err != nil:
			return nil, err
		case text == "" && (field.Default != nil || !field.Required):
			return field.Default, nil
		case text == "":
			e.note("%s is required", name)
			continue
		}
		texts := []string{text}
		if field.Kind == schema.Array && !strings.HasPrefix(text, "[") {
			texts = strings.Split(text, ",")
		}
		value, err := field.Values(texts)
		if err == nil {
			return value, nil
		}
		e.note("%s %v", name, err)
	}
}
