package yamledit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

const indentStep = "  "

// Patch sets some fields and leaves the others alone.
type Patch []Field

// Field is the new value of one field: a string, int, bool, []string, Lines,
// a map[string]string (which replaces all that was there), a Patch, or nil to remove it.
type Field struct {
	Name  string
	Value any
}

// Lines is a list that gets a line for each item when it is new.
type Lines []string

// Set is the patch that gives the field at path a value.
func Set(value any, path ...string) Patch {
	if len(path) > 1 {
		value = Set(value, path[1:]...)
	}
	return Patch{{path[0], value}}
}

// Render writes a new file.
func Render(patch Patch) string {
	return strings.TrimPrefix(renderBlock(patch, "\n"), "\n") + "\n"
}

func sortedPatch(values map[string]string) Patch {
	var patch Patch
	for _, name := range slices.Sorted(maps.Keys(values)) {
		patch = append(patch, Field{name, values[name]})
	}
	return patch
}

// renderBlock writes each field or item after newline, which holds the indentation.
// It returns "" for a value that belongs on its name's line.
func renderBlock(value any, newline string) string {
	var out strings.Builder
	switch value := value.(type) {
	case map[string]string:
		return renderBlock(sortedPatch(value), newline)
	case Lines:
		for _, item := range value {
			out.WriteString(newline + "- " + quote(item, 0, false))
		}
	case Patch:
		for _, field := range value {
			if field.Value != nil {
				out.WriteString(newline + renderField(field, newline, false))
			}
		}
	}
	return out.String()
}

func renderField(field Field, newline string, flow bool) string {
	return quote(field.Name, 0, flow) + ":" + renderAfterColon(field.Value, newline, flow)
}

func renderAfterColon(value any, newline string, flow bool) string {
	if block := renderBlock(value, newline+indentStep); block != "" && !flow {
		return block
	}
	return " " + renderInline(value, 0, flow)
}

func renderInline(value any, style yaml.Style, flow bool) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return quote(value, style, flow)
	case Lines:
		return renderInline([]string(value), style, flow)
	case map[string]string:
		return renderInline(sortedPatch(value), style, flow)
	case []string:
		for _, item := range value {
			parts = append(parts, quote(item, 0, true))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Patch:
		for _, field := range value {
			if field.Value != nil {
				parts = append(parts, renderField(field, "", true))
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

// quote writes text on one line, in style if it can, so that every YAML reader takes it as that text.
func quote(text string, style yaml.Style, flow bool) string {
	switch {
	case style&yaml.DoubleQuotedStyle != 0 || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return strconv.Quote(text)
	case style&yaml.SingleQuotedStyle != 0 || !isBare(text, flow):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}

// isBare reports whether text needs no quotes, also for a reader of YAML 1.1.
func isBare(text string, flow bool) bool {
	if text == "" || strings.Contains(text+" ", ": ") || strings.HasSuffix(text, " ") ||
		slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(text)) {
		return false
	}
	marks := " _-./()@=+:,?&'"
	if flow {
		marks = " _-./()@=+"
	}
	for i, r := range text {
		starts := unicode.IsLetter(r) || r == '/' || r == '('
		if !starts && (i == 0 || !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)) {
			return false
		}
	}
	return true
}
