package discover

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/plain"
	"patchbay/base/web"
)

// FreeID returns the entry's id or, if that is taken, the same with the first free number.
func FreeID(entry model.Entry, taken func(id string) bool) string {
	return names.Free(entry.ID, "-", taken)
}

// KeyName is the name in the vault of an entry's key, for the connector with this id. A second
// copy gets keys of its own: GH_TOKEN for github, GH_TOKEN_WORK for github-work.
func KeyName(entry model.Entry, key, id string) string {
	if id == entry.ID {
		return key
	}
	return key + "_" + cmp.Or(keyWord(strings.TrimPrefix(id, entry.ID)), "2")
}

// CheckField says what is wrong with the answer to a field.
func CheckField(field model.EntryField, values []string) error {
	_, err := fieldValues(field, values)
	return err
}

func fieldValues(field model.EntryField, answers []string) ([]string, error) {
	var values []string
	for _, value := range answers {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	if len(values) == 0 && field.Default != "" {
		return []string{field.Default}, nil
	}
	if len(values) == 0 && !field.Optional {
		return nil, model.Errorf(model.BadRequest, "%s needs a value", field.Name)
	}
	if len(values) > 1 && !field.Repeated {
		return nil, model.Errorf(model.BadRequest, "%s takes one value", field.Name)
	}
	for i, value := range values {
		switch {
		case !isOneLine(value):
			return nil, model.Errorf(model.BadRequest, "%s cannot hold control characters", field.Name)
		case len(field.Choices) > 0 && !slices.Contains(field.Choices, value):
			return nil, model.Errorf(model.BadRequest, "%s must be one of %s", field.Name, strings.Join(field.Choices, ", "))
		case field.Folder:
			path, err := home.Abs(value)
			if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
				return nil, model.Errorf(model.BadRequest, "%s is not a folder", value).WithFix("name a folder that exists")
			}
			values[i] = path
		}
	}
	return values, nil
}

// CheckUsable says why an entry cannot be added, if it cannot.
func CheckUsable(entry model.Entry) error {
	if entry.Unusable != "" {
		return model.Errorf(model.BadRequest, "%s cannot be added: %s", entry.ID, entry.Unusable)
	}
	return nil
}

// Build makes the connector that an entry and its answers describe. It allows no tool yet.
// A required key that the answers do not name gets its KeyName.
func Build(entry model.Entry, answers model.Answers) (model.Connector, error) {
	if err := CheckUsable(entry); err != nil {
		return model.Connector{}, err
	}
	id := cmp.Or(answers.ID, entry.ID)
	fill := filling{keys: map[string]string{}, fields: map[string][]string{}, id: id}
	for _, key := range entry.Keys {
		if name := answers.Keys[key.Name]; name != "" || !key.Optional {
			fill.keys[key.Name] = cmp.Or(name, KeyName(entry, key.Name, id))
		}
	}
	for _, field := range entry.Fields {
		values, err := fieldValues(field, answers.Fields[field.Name])
		if err != nil {
			return model.Connector{}, err
		}
		fill.fields[field.Name] = values
	}
	server := fill.server(entry)
	server.Tools = model.Only(nil)
	if err := checkServer(server, slices.Collect(maps.Values(fill.keys))); err != nil {
		return model.Connector{}, err
	}
	return model.Connector{ID: id, Description: entry.Description, Tags: entry.Tags, Server: server, Source: entry.Source}, nil
}

func checkServer(server model.Server, chosenKeys []string) error {
	for _, name := range server.Keys() {
		if !slices.Contains(chosenKeys, name) {
			return model.Errorf(model.BadRequest, "an answer refers to the key %s, which the entry does not ask for", name).
				WithFix("give the value itself, and edit the connector afterwards if it should come from the vault")
		}
	}
	if server.Transport != model.HTTP {
		return nil
	}
	if len(chosenKeys) > 0 {
		return web.RequireSecure(server.URL)
	}
	_, err := web.Parse(server.URL)
	return err
}

// withExample sets the entry's server block to what it is with no answer given.
func withExample(entry model.Entry) model.Entry {
	fill := filling{keys: map[string]string{}, fields: map[string][]string{}, id: entry.ID, isExample: true}
	for _, key := range entry.Keys {
		if !key.Optional {
			fill.keys[key.Name] = key.Name
		}
	}
	for _, field := range entry.Fields {
		if field.Default != "" || !field.Optional {
			fill.fields[field.Name] = []string{cmp.Or(field.Default, field.Example, "{"+field.Name+"}")}
		}
	}
	entry.Server = fill.server(entry)
	return entry
}

// filling holds the values that go into an entry's slots.
type filling struct {
	keys      map[string]string
	fields    map[string][]string
	id        string
	isExample bool
}

// server builds the block from the slots alone, and the settings of the entry's block that no answer changes.
func (f filling) server(entry model.Entry) model.Server {
	server := model.Server{
		Transport: entry.Server.Transport, Command: entry.Server.Command,
		BearerCommand: entry.Server.BearerCommand, Tools: entry.Server.Tools,
		TimeoutMS: cmp.Or(entry.Server.TimeoutMS, model.DefaultTimeoutMS),
		Args:      []string{}, Env: map[string]string{}, EnvKeys: []string{}, Headers: map[string]string{},
	}
	for _, slot := range entry.Slots {
		for _, value := range f.values(slot) {
			switch slot.Place {
			case model.InURL:
				server.URL = value
			case model.InHeader:
				server.Headers[slot.Name] = value
				server.EnvKeys = append(server.EnvKeys, model.Placeholders(value)...)
			case model.InArgs:
				if slot.Name != "" {
					server.Args = append(server.Args, slot.Name)
				}
				server.Args = append(server.Args, value)
				server.KeysInArgs = server.KeysInArgs || holdsKey(slot)
			case model.InContainer:
				server.Args = append(server.Args, "-e", slot.Name)
				fallthrough
			case model.InEnv:
				if value == "${"+slot.Name+"}" {
					server.EnvKeys = append(server.EnvKeys, slot.Name)
				} else {
					server.Env[slot.Name] = value
				}
			}
		}
	}
	slices.Sort(server.EnvKeys)
	server.EnvKeys = slices.Compact(server.EnvKeys)
	return server
}

func holdsKey(slot model.Slot) bool {
	return slices.ContainsFunc(slot.Value, func(piece model.Piece) bool { return piece.Key != "" })
}

// values gives a slot's value once for each value of a repeated field, and none if an answer is missing.
func (f filling) values(slot model.Slot) []string {
	times := 1
	for _, piece := range slot.Value {
		if piece.Key != "" && f.keys[piece.Key] == "" || piece.Field != "" && len(f.fields[piece.Field]) == 0 {
			return nil
		}
		times = max(times, len(f.fields[piece.Field]))
	}
	values := make([]string, times)
	for i := range values {
		for _, piece := range slot.Value {
			switch {
			case piece.Key != "":
				values[i] += "${" + f.keys[piece.Key] + "}"
			case piece.IsID:
				values[i] += f.id
			case piece.Field != "":
				answers := f.fields[piece.Field]
				answer := answers[min(i, len(answers)-1)]
				if slot.Place == model.InURL && !f.isExample {
					answer = escapeAfter(values[i], answer)
				}
				values[i] += answer
			default:
				values[i] += piece.Text
			}
		}
	}
	return values
}

// escapeAfter keeps an answer within its part of an address. At the very start it is the address's base.
func escapeAfter(before, answer string) string {
	switch {
	case before == "":
		return strings.TrimSuffix(answer, "/")
	case strings.Contains(before, "?"):
		return url.QueryEscape(answer)
	}
	return url.PathEscape(answer)
}

// CommandLine shows exactly what a server block does: the variables and the command, quoted as
// for a shell, or the address with a line for each header. A key stands as ${NAME}.
func CommandLine(server model.Server) string {
	if server.Transport == model.HTTP {
		lines := []string{server.URL}
		for _, name := range slices.Sorted(maps.Keys(server.Headers)) {
			lines = append(lines, name+": "+server.Headers[name])
		}
		return strings.Join(lines, "\n")
	}
	quote := func(word string) string {
		// A key's ${NAME} is no reason to quote.
		if bare := model.Expand(word, func(string) string { return "key" }); plain.ShellWords(bare) == bare {
			return word
		}
		return plain.ShellWords(word)
	}
	var words []string
	for _, name := range server.EnvKeys {
		words = append(words, name+"=${"+name+"}")
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		words = append(words, name+"="+quote(server.Env[name]))
	}
	words = append(words, quote(server.Command))
	for _, arg := range server.Args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}
