package discover

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/redact"
	"patchbay/client/registry"
)

const maxQuestions = 200

var (
	variableName = pattern(`^[A-Za-z_][A-Za-z0-9_]*$`)
	headerName   = pattern(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	reference    = pattern(`\$?\{([A-Za-z0-9_.-]+)\}`)
	// Publishers forget isSecret. The name must end in the word, so MAX_TOKENS and AUTH_URL stay settings.
	secretName = pattern(`(?i)(api.?key|access.?key|private.?key|secret.?key|token|secret|password|authorization|cookie)$`)
	genericKey = pattern(`^((API|ACCESS|AUTH|BEARER|SECRET|PRIVATE|CLIENT|MCP|X|KEY|APIKEY|TOKEN|PASSWORD)(_|$))+$`)
)

// draft is an entry that is being made from a server.json.
type draft struct{ model.Entry }

func (d *draft) literal(words ...string) {
	for _, word := range words {
		d.Slots = append(d.Slots, model.Slot{Value: []model.Piece{{Text: word}}})
	}
}

// isBareFlag reports whether a named argument neither has a value nor asks for one.
func isBareFlag(in registry.Input) bool {
	return in.Value+in.Default+in.ValueHint+in.Placeholder+in.Format == "" && len(in.Choices) == 0 && !in.IsSecret &&
		(in.Description == "" && !in.IsRequired || strings.Contains(in.Name, "="))
}

func (d *draft) argument(in registry.Input) {
	switch {
	case in.Type != "named":
		d.Slots = append(d.Slots, model.Slot{Value: d.pieces(model.InArgs, cmp.Or(in.ValueHint, in.Name, fmt.Sprint("argument", len(d.Fields)+1)), in)})
	case isBareFlag(in):
		d.literal(in.Name)
	default:
		d.Slots = append(d.Slots, model.Slot{Name: in.Name, Value: d.pieces(model.InArgs, strings.TrimLeft(in.Name, "-"), in)})
	}
}

func (d *draft) variables(place model.Place, inputs []registry.Input) error {
	kind, valid := "variable", variableName()
	if place == model.InHeader {
		kind, valid = "header", headerName()
	}
	for _, in := range inputs {
		if !valid.MatchString(in.Name) {
			return fmt.Errorf("%q is not the name of a %s", in.Name, kind)
		}
		// The catalog takes no literal value in such a header.
		in.IsSecret = in.IsSecret || place == model.InHeader && len(in.Variables) <= 1 && redact.IsCredentialName(in.Name)
		d.Slots = append(d.Slots, model.Slot{Place: place, Name: in.Name, Value: d.pieces(place, in.Name, in)})
	}
	return nil
}

// pieces splits a value at its {variables}, and asks for each. An input with no value is one question.
func (d *draft) pieces(place model.Place, name string, in registry.Input) []model.Piece {
	if in.Value == "" {
		if place == model.InHeader && strings.EqualFold(name, "Authorization") {
			in.Description = strings.TrimSpace(in.Description + " (the header's whole value, such as Bearer and a token)")
		}
		return []model.Piece{d.ask(name, in, place == model.InEnv || place == model.InContainer)}
	}
	var pieces []model.Piece
	done := 0
	for _, at := range reference().FindAllStringSubmatchIndex(in.Value, maxQuestions+1) {
		variable := in.Value[at[2]:at[3]]
		question, declared := in.Variables[variable]
		// An undeclared ${NAME} must not stay: it would be filled with the user's key of that name.
		if !declared && in.Value[at[0]] != '$' && !in.IsSecret && place != model.InURL && !secretName().MatchString(variable) {
			continue
		}
		question.Description = cmp.Or(question.Description, in.Description)
		question.IsSecret = question.IsSecret || in.IsSecret && len(in.Variables) <= 1
		question.IsRequired = question.IsRequired || in.IsRequired
		question.IsRepeated = in.IsRepeated
		if at[0] > done {
			pieces = append(pieces, model.Piece{Text: in.Value[done:at[0]]})
		}
		pieces, done = append(pieces, d.ask(variable, question, false)), at[1]
	}
	if done == 0 && in.IsSecret {
		// A published secret is a stand-in, such as "Bearer YOUR_TOKEN".
		if strings.HasPrefix(in.Value, "Bearer ") {
			return []model.Piece{{Text: "Bearer "}, d.ask("token", in, false)}
		}
		in.Value = ""
		return d.pieces(place, name, in)
	}
	if done < len(in.Value) {
		pieces = append(pieces, model.Piece{Text: in.Value[done:]})
	}
	return pieces
}

// ask adds a question, once for each name. A secret that is a whole variable keeps that
// variable's name in the vault; any other is named after the connector.
func (d *draft) ask(name string, in registry.Input, isVariable bool) model.Piece {
	name = cmp.Or(plain.Brief(strings.ReplaceAll(name, "=", "-"), 100), "value")
	description := plain.Brief(in.Description, 300)
	isSetting := in.Default != "" || len(in.Choices) > 0 || in.Format != "" && in.Format != "string"
	if in.IsSecret || !isSetting && secretName().MatchString(name) {
		key, own := keyWord(name), keyWord(d.ID)
		if !strings.HasPrefix(key, own+"_") && (!isVariable || genericKey().MatchString(key)) {
			key = own + "_" + key
		}
		if key == "" || key[0] < 'A' || strings.HasPrefix(key, "PATCHBAY_") {
			key = "MCP_" + key
		}
		if at := slices.IndexFunc(d.Keys, func(k model.EntryKey) bool { return k.Name == key }); at >= 0 {
			d.Keys[at].Optional = d.Keys[at].Optional && !in.IsRequired
		} else {
			d.Keys = append(d.Keys, model.EntryKey{Name: key, Description: description, Optional: !in.IsRequired})
		}
		return model.Piece{Key: key}
	}
	if at := slices.IndexFunc(d.Fields, func(f model.EntryField) bool { return f.Name == name }); at >= 0 {
		d.Fields[at].Optional = d.Fields[at].Optional && !in.IsRequired
		return model.Piece{Field: name}
	}
	field := model.EntryField{
		Name: name, Description: description, Example: plain.Brief(in.Placeholder, 100),
		Choices: in.Choices, Optional: !in.IsRequired, Repeated: in.IsRepeated,
	}
	if in.Format == "boolean" && len(in.Choices) == 0 {
		field.Choices = []string{"true", "false"}
	}
	if !strings.Contains(in.Default, "${") {
		field.Default = in.Default
	}
	d.Fields = append(d.Fields, field)
	return model.Piece{Field: name}
}

// check refuses what could not be shown to the user exactly as it would run.
func (d *draft) check() error {
	if len(d.Keys)+len(d.Fields) > maxQuestions {
		return fmt.Errorf("it asks more than %d questions", maxQuestions)
	}
	var texts []string
	for _, slot := range d.Slots {
		texts = append(texts, slot.Name)
		for _, piece := range slot.Value {
			texts = append(texts, piece.Text)
		}
	}
	for _, field := range d.Fields {
		texts = append(append(texts, field.Default), field.Choices...)
	}
	if !isOneLine(strings.Join(texts, " ")) {
		return errors.New("its command holds control characters")
	}
	return nil
}

func isOneLine(text string) bool { return plain.Text(text) == text && !strings.Contains(text, "\n") }

// keyWord writes text as a key's name is written.
func keyWord(text string) string {
	return strings.ToUpper(strings.Trim(notIDLetter().ReplaceAllString(strings.ToLower(text), "_"), "_"))
}
