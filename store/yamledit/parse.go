// Package yamledit reads YAML as people write it, and edits it by changing only the bytes it means to.
package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/safefile"
)

const (
	mendLine     = "correct that line"
	noBreakSpace = "\u00a0"
)

// ReadFile returns a file's bytes, or none if it does not exist.
func ReadFile(path string) ([]byte, *model.Problem) {
	data, err := safefile.Read(path, model.MaxOrgFileBytes)
	if err == nil {
		return data, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(path); err == nil {
			return nil, &model.Problem{Path: path, Message: "links to " + target + ", which does not exist", Fix: "mend or delete the link"}
		}
		return nil, nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return nil, &model.Problem{Path: path, Message: strings.TrimPrefix(err.Error(), path+" "), Fix: "replace the file with one that can be read"}
}

// Load reads and parses a file. One that does not exist has no fields.
func Load(path string) Value {
	data, problem := ReadFile(path)
	if problem != nil {
		return Value{file: &file{path: path, problem: problem}}
	}
	return Parse(path, data)
}

// Parse returns the fields at the top of a file. Its problems name path.
func Parse(path string, data []byte) Value {
	return parse(path, plain.Decode(data))
}

func parse(path string, text []byte) Value {
	f := &file{path: path}
	root := f.document(text)
	if root == nil || isNull(root) {
		return Value{file: f}
	}
	if root.Kind != yaml.MappingNode {
		f.failSlip(text, math.MaxInt)
		f.fail(root.Line, "the file must hold `name: value` fields", mendLine)
	}
	f.measure(root, map[*yaml.Node]int{})
	if f.problem != nil {
		return Value{file: f}
	}
	return Value{file: f, node: root, line: root.Line}
}

// file is what the values of one file share.
type file struct {
	path    string
	problem *model.Problem // the first one
}

func (f *file) fail(line int, message, fix string) {
	if f.problem == nil {
		f.problem = &model.Problem{Path: f.path, Line: line, Message: message, Fix: fix}
	}
}

// document returns the content of the only document that has any.
func (f *file) document(text []byte) (root *yaml.Node) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			f.failSyntax(err, text)
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			f.fail(document.Line, "a second YAML document starts here", "give each document a file of its own")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func (f *file) failSyntax(err error, text []byte) {
	failed, ok := errors.AsType[*yaml.LoadError](err)
	if ok {
		f.failSlip(text, failed.Mark.Line)
	}
	switch {
	case !ok:
		f.fail(0, "not valid YAML: "+err.Error(), "correct the file")
	case failed.Stage == yaml.ReaderStage:
		line := 1 + bytes.Count(text[:min(failed.Mark.Index, len(text))], []byte("\n"))
		f.fail(line, "not UTF-8 text: "+failed.Message, "save the file as UTF-8")
	default:
		line, message := failed.Mark.Line, "not valid YAML: "+failed.Message
		// A bracket or quote that is never closed is noticed only later on.
		if from := failed.ContextMark.Line; from > 0 && from != line {
			if strings.Contains(failed.ContextMsg, "block") {
				message += fmt.Sprintf(" (%s from line %d)", failed.ContextMsg, from)
			} else {
				line, message = from, message+" ("+failed.ContextMsg+")"
			}
		}
		f.fail(line, message, mendLine)
	}
}

// failSlip names a usual slip at or before the line where the parser gave up, whose own words would not.
func (f *file) failSlip(text []byte, until int) {
	number := 0
	for line := range strings.Lines(string(text)) {
		if number++; number > until {
			return
		}
		switch indented := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(line, "<<<<<<< "):
			f.fail(number, "a git merge conflict starts here", "resolve the conflict")
		case strings.HasPrefix(line, "```"):
			f.fail(number, "a Markdown code fence is not YAML", "delete the lines that start with ```")
		case strings.HasPrefix(indented, noBreakSpace) || strings.Contains(line, ":"+noBreakSpace):
			f.fail(number, "a no-break space stands where YAML needs an ordinary one", "type the spaces on that line again")
		case strings.HasPrefix(indented, "\t") && number == until:
			f.fail(number, "a tab cannot indent YAML", "indent with spaces")
		}
	}
}

// measure returns a node's size with its aliases expanded, and refuses
// a field given twice, an alias that holds itself and a size past the limit.
func (f *file) measure(n *yaml.Node, anchors map[*yaml.Node]int) int {
	if n.Kind == yaml.AliasNode {
		size, finished := anchors[n.Alias]
		if !finished {
			f.fail(n.Line, "the alias *"+n.Value+" refers to itself", mendLine)
		}
		return size
	}
	size := len(n.Value) + 1
	seen := map[string]int{}
	for i, child := range n.Content {
		if size += f.measure(child, anchors); size > model.MaxOrgFileBytes {
			f.fail(child.Line, "its aliases expand past the limit of "+humanize.IBytes(model.MaxOrgFileBytes), "write the values out")
		}
		if key := resolve(child); n.Kind == yaml.MappingNode && i%2 == 0 && key.Kind == yaml.ScalarNode {
			if first, twice := seen[key.Value]; twice {
				f.fail(child.Line, fmt.Sprintf("%s is given twice, first on line %d", key.Value, first), "keep one of them")
			}
			seen[key.Value] = child.Line
		}
		if f.problem != nil {
			return 0
		}
	}
	if n.Anchor != "" {
		anchors[n] = size
	}
	return size
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
