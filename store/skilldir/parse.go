package skilldir

import (
	"cmp"
	"strings"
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

// Parse reads a SKILL.md however it was saved. It never fails: a skill is its body, whatever its fields are.
func Parse(id string, data []byte) Document {
	var doc Document
	text := string(plain.Decode(data))
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
		doc.Warning = "it is not UTF-8, so some characters are lost: save it as UTF-8"
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	front, body, closed := cutFrontmatter(text)
	if !closed {
		doc.Warning = "its frontmatter has no closing --- line, so it counts as part of the text"
	}
	fields, readable := readFields(front)
	if !readable {
		doc.Warning = "its frontmatter cannot be read: write each field as `name: value`"
	}
	if doc.Body = strings.TrimSpace(body); doc.Body == "" {
		doc.Warning = "it has no text, so it tells a model nothing"
	}
	doc.Name = cmp.Or(oneLine(fields["name"]), id)
	if doc.Description = oneLine(fields["description"]); doc.Description == "" {
		doc.Description = oneLine(firstParagraph(doc.Body))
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

// readFields takes the text fields of strict YAML or, failing that, of `key: value` lines as
// agent clients accept them, with a colon or a bracket in the value.
func readFields(front string) (fields map[string]string, readable bool) {
	fields = map[string]string{}
	if strings.TrimSpace(front) == "" {
		return fields, true
	}
	var root yaml.Node
	if len(front) <= maxYAML && yaml.Unmarshal([]byte(front), &root) == nil {
		if len(root.Content) == 0 {
			return fields, true
		}
		if mapping := root.Content[0]; mapping.Kind == yaml.MappingNode {
			for i := 0; i+1 < len(mapping.Content); i += 2 {
				if value := mapping.Content[i+1]; value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
					fields[strings.ToLower(mapping.Content[i].Value)] = value.Value
				}
			}
			return fields, true
		}
	}
	key := ""
	for line := range strings.Lines(front) {
		if line[0] == ' ' || line[0] == '\t' {
			if key != "" && len(fields[key]) < 4*maxDescription {
				fields[key] += " " + strings.TrimSpace(line)
			}
		} else if name, value, found := strings.Cut(line, ":"); found && line[0] != '#' {
			key = strings.ToLower(strings.TrimSpace(name))
			fields[key] = bareValue(strings.TrimSpace(value))
		}
	}
	return fields, fields["name"]+fields["description"] != ""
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

func oneLine(text string) string {
	text = plain.Line(text)
	if utf8.RuneCountInString(text) > maxDescription {
		return string([]rune(text)[:maxDescription-1]) + "…"
	}
	return text
}
