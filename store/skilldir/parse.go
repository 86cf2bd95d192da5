package skilldir

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"patchbay/base/plain"
)

const (
	maxDescription = 300
	// Longer frontmatter is read line by line, which takes no more than linear time.
	maxYAML = 16 << 10
)

// Document is a SKILL.md, taken apart.
type Document struct {
	Name        string
	Description string
	Body        string // without the frontmatter, trimmed, with LF line ends
	Warning     string // what is wrong with the file
}

// Parse reads a SKILL.md that plain.DecodeWhole has decoded. It never fails: a skill is its body, whatever its fields are.
func Parse(id string, data []byte) Document {
	var doc Document
	text := string(data)
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	front, body, closed := cutFrontmatter(text)
	if !closed {
		doc.Warning = "its frontmatter has no closing --- line, so it counts as part of the text"
	}
	about, readable := readFields(front)
	if !readable {
		doc.Warning = "its frontmatter cannot be read: write each field as `name: value`"
	}
	if doc.Body = strings.TrimSpace(body); doc.Body == "" {
		doc.Warning = "it has no text, so it tells a model nothing"
	}
	if plain.Hides(text) {
		doc.Warning = "it has invisible characters, which can hide instructions: `patchbay skills show` and the app spell them out"
	}
	doc.Name = cmp.Or(plain.Brief(about.name, maxDescription), id)
	if doc.Description = plain.Brief(about.description, maxDescription); doc.Description == "" {
		doc.Description = plain.Brief(firstParagraph(doc.Body), maxDescription)
	}
	return doc
}

func cutFrontmatter(text string) (front, body string, closed bool) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n\uFEFF"), "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text, true
	}
	at := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return rest[:at], rest[at+len(line):], true
		}
		at += len(line)
	}
	return "", text, false
}

// fields are the parts of a frontmatter that patchbay uses.
type fields struct{ name, description string }

// field returns the member that a key names, or nil.
func (f *fields) field(key string) *string {
	switch strings.ToLower(strings.TrimSpace(key)) {
	case "name":
		return &f.name
	case "description":
		return &f.description
	}
	return nil
}

// readFields takes strict YAML or, failing that, `key: value` lines as agent clients accept
// them, with a colon or a bracket in the value. Plain words need no parser, which costs more than reading the file.
func readFields(front string) (about fields, readable bool) {
	about, isPlain := fieldsOfLines(front)
	if !isPlain && len(front) <= maxYAML {
		if strict, valid := fieldsOfYAML(front); valid {
			return strict, true
		}
	}
	return about, about != fields{}
}

func fieldsOfYAML(front string) (about fields, valid bool) {
	if strings.TrimSpace(front) == "" {
		return about, true
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(front), &root) != nil {
		return about, false
	}
	if len(root.Content) == 0 {
		return about, true
	}
	mapping := root.Content[0]
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if field, value := about.field(mapping.Content[i].Value), mapping.Content[i+1]; field != nil && value.Tag != "!!null" {
			*field = value.Value
		}
	}
	return about, mapping.Kind == yaml.MappingNode
}

// fieldsOfLines also reports whether both fields are plain words, which YAML would read the same.
func fieldsOfLines(front string) (about fields, isPlain bool) {
	var open *string
	isPlain = !strings.Contains(front, "#")
	for line := range strings.Lines(front) {
		if line[0] == ' ' || line[0] == '\t' {
			if open != nil && len(*open) < 4*maxDescription {
				*open += " " + strings.TrimSpace(line)
			}
		} else if key, value, found := strings.Cut(line, ":"); found && line[0] != '#' {
			if open, value = about.field(key), strings.TrimSpace(value); open != nil {
				*open = bareValue(value)
				first, _ := utf8.DecodeRuneInString(value)
				isPlain = isPlain && unicode.IsLetter(first) && !strings.EqualFold(value, "null")
			}
		}
	}
	return about, isPlain && about.name != "" && about.description != ""
}

// bareValue drops a value's quotes, or the sign that opens a block of lines.
func bareValue(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	if len(value) <= 2 && strings.Trim(value, ">|+-") == "" {
		return ""
	}
	return value
}

func firstParagraph(body string) string {
	var paragraph strings.Builder
	fenced := false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		isFence := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
		fenced = fenced != isFence
		switch {
		case line != "" && strings.Trim(line, "=-") == "":
			paragraph.Reset() // the lines above were a heading
		case !fenced && !isFence && line != "" && line[0] != '#':
			paragraph.WriteString(line + " ")
		case paragraph.Len() > 0:
			return paragraph.String()
		}
	}
	return paragraph.String()
}
