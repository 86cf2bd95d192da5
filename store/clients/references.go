package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/redact"
)

// references is how a client's strings refer to variables.
type references struct {
	// pattern has the groups name (with default), place for one of the editor's own
	// variables, and other for what only the client can fill in.
	pattern string
	format  string // writes one
}

const bracedVariable = `\$\{(?P<name>[A-Za-z_]\w*)(?P<default>:-[^}]*)?\}`

var (
	shellReferences = references{bracedVariable, "${%s}"}
	bareReferences  = references{bracedVariable + `|\$(?P<name>[A-Za-z_]\w*)|%(?P<windows>[A-Za-z_]\w*)%`, "${%s}"}
	upperReferences = references{`\$\{(?P<name>[A-Z_][A-Z0-9_]*)\}`, "${%s}"}
	braceReferences = references{`\{env:(?P<name>\w+)\}|\{(?P<other>file:[^}]*)\}`, "{env:%s}"}

	editorReferences = references{`\$\{(?:env:(?P<name>\w+)|(?P<place>userHome|workspaceFolder|workspaceFolderBasename|pathSeparator|/)|(?P<other>[a-z]\w*:[^-}][^}]*))\}`, "${env:%s}"}
)

var compiled sync.Map // pattern -> *regexp.Regexp

// reference is one match of a pattern.
type reference struct {
	text, name, fallback, place, other string
	hasFallback                        bool
}

// replace rewrites each reference in text, and hands the text between them to literal.
func (r references) replace(text, system string, literal func(string), value func(reference) string) string {
	if r.pattern == "" || !strings.ContainsAny(text, "${%") {
		literal(text)
		return text
	}
	known, ok := compiled.Load(r.pattern)
	if !ok {
		known, _ = compiled.LoadOrStore(r.pattern, regexp.MustCompile(r.pattern))
	}
	pattern := known.(*regexp.Regexp)
	for _, between := range pattern.Split(text, -1) {
		literal(between)
	}
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		groups := map[string]string{}
		for i, group := range pattern.FindStringSubmatch(match) {
			groups[pattern.SubexpNames()[i]] += group
		}
		if groups["windows"] != "" && system != "windows" {
			return match
		}
		ref := reference{text: match, name: groups["name"] + groups["windows"], place: groups["place"], other: groups["other"]}
		ref.fallback, ref.hasFallback = strings.CutPrefix(groups["default"], ":-")
		return value(ref)
	})
}

// within reports whether text holds a reference.
func (r references) within(text string) bool {
	return r.replace(text, ThisMachine().OS, func(string) {}, func(reference) string { return "" }) != text
}

// field is the part of a server that a string is in.
type field int

const (
	inCommand field = iota
	inArgs
	inURL
	inValues // env and headers
)

// folderVariables never change for a user, so their values are written out.
const folderVariables = "HOME USER USERPROFILE APPDATA LOCALAPPDATA"

// translate rewrites a client's references as the catalog's ${NAME}, or as their values where it has none.
func (r *entryReader) translate(text string, in field) string {
	return r.client.references.replace(text, r.machine.OS,
		func(literal string) { r.checkLiteral(literal, in) },
		func(ref reference) string { return r.resolve(ref, in, strings.HasPrefix(text, ref.text)) })
}

func (r *entryReader) checkLiteral(text string, in field) {
	names := model.Placeholders(text)
	switch {
	case len(names) == 0 || in == inCommand:
	case in == inArgs:
		r.LiteralInArgs = names[0]
	case !r.pasted:
		r.leave("%s passes ${%s} on as text, and patchbay would read it as a key", r.client.Name, names[0])
	}
}

func (r *entryReader) resolve(ref reference, in field, leads bool) string {
	if id, asked := strings.CutPrefix(ref.other, "input:"); asked && r.pasted {
		ref.name, ref.other = strings.ToUpper(underscored(id)), ""
	}
	value := r.machine.Getenv(ref.name)
	if value != "" && ref.fallback != "" {
		r.Unused[ref.name] = ref.fallback
	}
	switch {
	case ref.other != "":
		r.leave("only %s can fill in %s", r.client.Name, ref.text)
		return "${" + strings.ToUpper(underscored(ref.other)) + "}"
	case ref.place != "" || ref.name == "CLAUDE_PROJECT_DIR":
		return r.editorVariable(ref)
	case value == "" && ref.text == "$"+ref.name && ref.name != strings.ToUpper(ref.name):
		// This is likelier part of a password than a variable, so it is not shown.
		r.leave("%s reads a $ in one of its values as a variable, which is not set", r.client.Name)
		return ref.text
	case value == "" && ref.hasFallback:
		r.note("%s is not set, so its default is used", ref.name)
		return ref.fallback
	case value == "" && in == inArgs && r.env.Get(ref.name).Exists():
		// A launcher such as mcp-remote fills this in from the entry's own env.
		r.LiteralInArgs = ref.name
		return ref.text
	case value != "" && slices.Contains(strings.Fields(folderVariables), ref.name):
		return value
	case in == inCommand || in == inURL && leads && !redact.IsCredentialName(ref.name):
		if value == "" {
			r.leave("%s is not set", ref.name)
		}
		r.note("the present value of %s is used", ref.name)
		return value
	}
	r.Server.Server.KeysInArgs = r.Server.Server.KeysInArgs || in == inArgs
	return "${" + ref.name + "}"
}

func (r *entryReader) editorVariable(ref reference) string {
	switch {
	case ref.place == "userHome":
		return r.machine.Home
	case ref.place == "pathSeparator" || ref.place == "/":
		return string(filepath.Separator)
	case r.project != "" && ref.place == "workspaceFolderBasename":
		return filepath.Base(r.project)
	case r.project == "" && !r.pasted && ref.place != "":
		r.leave("%s changes with the open project", ref.text)
	}
	return cmp.Or(r.project, ".")
}

func underscored(text string) string { return names.Join("_", text) }

func (r references) to(name string) string { return fmt.Sprintf(r.format, name) }
