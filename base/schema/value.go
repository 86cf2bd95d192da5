package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"patchbay/base/jsonrpc"
)

// Value turns typed text into JSON of the field's type. Numbers keep their digits.
// An error completes a sentence that begins with the field's name, and never repeats the text.
func (f *Field) Value(text string) (json.RawMessage, error) {
	trimmed := strings.TrimSpace(text)
	if f.Nullable && f.Kind != String && trimmed == "null" {
		return json.RawMessage(trimmed), nil
	}
	switch f.Kind {
	case String:
		return jsonrpc.Quote(text), nil
	case Integer, Number:
		return number(trimmed, f.Kind)
	case Boolean:
		return boolean(trimmed)
	case Enum:
		return f.choose(text)
	case Union:
		return f.either(text)
	case Object, Array:
		return Container(trimmed, f.Kind)
	}
	if value, err := compact(trimmed); err == nil {
		return value, nil
	}
	return jsonrpc.Quote(text), nil
}

// Container reads a JSON object or array as it was typed or saved, and puts it on one line.
func Container(text string, kind Kind) (json.RawMessage, error) {
	opens := "{"
	if kind == Array {
		opens = "["
	}
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, opens) {
		return nil, fmt.Errorf("must be a JSON %s, which begins with %s", kind, opens)
	}
	return compact(text)
}

func compact(text string) (json.RawMessage, error) {
	value := jsontext.Value(text)
	err := value.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.ByteOffset), len(text))], "\n")
		return nil, fmt.Errorf("is not valid JSON: line %d: %w", line, syntax.Err)
	}
	return json.RawMessage(value), err
}

// number accepts what people type and JSON does not, such as +5, 007 and .5.
func number(text string, kind Kind) (json.RawMessage, error) {
	digits, sign := strings.TrimPrefix(text, "+"), ""
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		digits, sign = rest, "-"
	}
	begins := strings.TrimPrefix(digits, ".")
	if digits = strings.TrimLeft(digits, "0"); digits == "" || digits[0] < '0' || digits[0] > '9' {
		digits = "0" + digits
	}
	if whole, fraction, _ := strings.Cut(digits, "."); fraction == "" || kind == Integer && strings.Trim(fraction, "0") == "" {
		digits = whole
	}
	valid := begins != "" && '0' <= begins[0] && begins[0] <= '9' && json.Valid([]byte(digits))
	switch {
	case kind == Integer && (!valid || strings.ContainsAny(digits, ".eE")):
		return nil, errors.New("must be a whole number, such as 42")
	case !valid:
		return nil, errors.New("must be a number, such as 1.5")
	}
	return json.RawMessage(sign + digits), nil
}

func boolean(text string) (json.RawMessage, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return json.RawMessage("true"), nil
	case "false", "no", "n", "off", "0":
		return json.RawMessage("false"), nil
	}
	return nil, errors.New("must be true or false")
}

// choose finds a choice by its value, and failing that by its value or label in any letter case.
func (f *Field) choose(text string) (json.RawMessage, error) {
	at := slices.IndexFunc(f.Choices, func(c Choice) bool { return Text(c.Value) == text })
	if text = strings.TrimSpace(text); at < 0 {
		at = slices.IndexFunc(f.Choices, func(c Choice) bool {
			return strings.EqualFold(Text(c.Value), text) || strings.EqualFold(c.Label, text)
		})
	}
	if at < 0 {
		return nil, errors.New("must be one of " + f.ChoiceList())
	}
	return f.Choices[at].Value, nil
}

// ChoiceList names the first few choices.
func (f *Field) ChoiceList() string {
	const most = 12
	var values []string
	for _, choice := range f.Choices[:min(len(f.Choices), most)] {
		value := Text(choice.Value)
		if value != choice.Label {
			value = strings.TrimSpace(value + " (" + choice.Label + ")")
		}
		values = append(values, value)
	}
	if len(f.Choices) > most {
		values = append(values, fmt.Sprintf("and %d more", len(f.Choices)-most))
	}
	return strings.Join(values, ", ")
}

// either takes text as a string only if it is the exact spelling of nothing else, or is in quotes.
func (f *Field) either(text string) (json.RawMessage, error) {
	takesText := slices.ContainsFunc(f.Variants, func(v *Field) bool { return v.Kind == String || v.Kind == Any })
	exact, err := compact(text)
	if takesText && err == nil && exact[0] == '"' {
		return exact, nil
	}
	for _, variant := range f.Variants {
		if value, err := variant.Value(text); err == nil && variant.Kind != String && (!takesText || slices.Equal(value, exact)) {
			return value, nil
		}
	}
	if takesText {
		return jsonrpc.Quote(text), nil
	}
	return nil, errors.New("must be of type " + f.Type())
}
