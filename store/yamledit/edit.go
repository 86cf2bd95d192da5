package yamledit

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"patchbay/base/model"
	"patchbay/base/plain"
)

// Apply returns a file's bytes with the patch made. Comments, order, quoting, line ends, the
// encoding and all other fields stay. It refuses when the result would mean anything else.
func Apply(path string, data []byte, patch Patch) ([]byte, error) {
	text := plain.Decode(data)
	before := parse(path, text)
	if problem := before.Problem(); problem != nil {
		return nil, problem.Err()
	}
	if holds(before.node, patch) {
		return data, nil
	}
	edited := []byte(newSource(string(text)).editRoot(before.node, patch))
	if len(edited) > model.MaxOrgFileBytes {
		return nil, model.Errorf(model.TooLarge, "%s would be larger than the limit of %d MiB", path, model.MaxOrgFileBytes>>20)
	}
	after := parse(path, edited)
	if after.Problem() != nil || !same(meaning(after.node), patched(meaning(before.node), patch)) {
		return nil, model.Errorf(model.Conflict, "%s cannot be changed without changing more than was asked, as when values are shared by an anchor", path).
			WithFix("make this change in an editor")
	}
	return encodingOf(data).NewEncoder().Bytes(edited)
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

func (s *source) editRoot(root *yaml.Node, patch Patch) string {
	if root != nil {
		l := s.layout(root)
		return s.text[:l.start] + l.render(s.editFields(l, root, patch)) + s.text[l.end:]
	}
	fields := renderBlock(patch, s.newline) + s.newline
	if s.text == "" || strings.HasSuffix(s.text, s.newline) {
		fields = strings.TrimPrefix(fields, s.newline)
	}
	return s.text + fields
}

// editFields returns a mapping's entries after a patch. A new field follows the one before it in the patch.
func (s *source) editFields(l *layout, n *yaml.Node, patch Patch) []entry {
	index := map[string]int{}
	for i := range l.entries {
		index[resolve(n.Content[2*i]).Value] = i
	}
	inherited := map[string]*yaml.Node{}
	for key, value := range pairs(n) {
		if _, own := index[key.Value]; !own && inherited[key.Value] == nil {
			inherited[key.Value] = value
		}
	}
	gone, added, previous := map[int]bool{}, map[int][]entry{}, len(l.entries)-1
	if previous >= 0 && s.endsInOpenText(n) {
		previous--
	}
	for _, field := range patch {
		i, exists := index[field.Name]
		switch {
		case exists && field.Value == nil:
			gone[i] = true
		case exists:
			s.editField(l, i, n.Content[2*i], n.Content[2*i+1], field.Value)
			previous = i
		case !holds(inherited[field.Name], field.Value):
			added[previous] = append(added[previous], entry{lead: l.lead, text: renderField(field, l.newline, l.flow)})
		}
	}
	l.remove(func(i int) bool { return gone[i] })
	entries := added[-1]
	for i, e := range l.entries {
		if !gone[i] {
			entries = append(entries, e)
		}
		entries = append(entries, added[i]...)
	}
	return entries
}

// editField gives the i-th field of a mapping a new value.
func (s *source) editField(parent *layout, i int, key, old *yaml.Node, value any) {
	if holds(old, value) {
		return
	}
	e, from := &parent.entries[i], parent.starts[i]
	colon := s.skip(s.end(key))
	name := s.text[from:min(colon+1, len(s.text))]
	l, entries := s.editCollection(old, value)
	switch {
	case l != nil && l.flow:
		e.text = s.text[from:l.start] + l.render(entries)
	case l != nil && len(entries) > 0:
		e.text, e.rest = s.text[from:l.start]+l.render(entries), ""
	case isBlock(old):
		comments := strings.TrimRight(s.text[colon+1:s.body(old)], blanks)
		if l != nil {
			comments += l.close
		}
		e.text, e.rest = name+" "+renderInline(value, 0, false)+comments, ""
	case isEmpty(old) || old.Kind == yaml.AliasNode || renderBlock(value, "") != "":
		text := renderAfterColon(value, parent.newline, parent.flow)
		if strings.HasPrefix(text, s.newline) {
			text, e.rest = e.rest+text, ""
		}
		e.text = name + text
	default:
		e.text = s.text[from:s.body(old)] + renderInline(value, old.Style, parent.flow)
	}
}

// editCollection edits a list or mapping in place. It returns no layout if old is of another kind than value.
func (s *source) editCollection(old *yaml.Node, value any) (*layout, []entry) {
	switch value := value.(type) {
	case Lines:
		if len(old.Content) > 0 {
			return s.editCollection(old, []string(value))
		}
	case []string:
		if old.Kind == yaml.SequenceNode {
			l := s.layout(old)
			return l, editItems(l, old, value)
		}
	case map[string]string:
		patch := sortedPatch(value)
		for key := range pairs(old) {
			if _, stays := value[key.Value]; !stays {
				patch = append(patch, Field{Name: key.Value})
			}
		}
		return s.editCollection(old, patch)
	case Patch:
		if old.Kind == yaml.MappingNode {
			l := s.layout(old)
			return l, s.editFields(l, old, value)
		}
	}
	return nil, nil
}

// editItems returns a list's entries in the order of items. One that stays keeps its quotes and comments.
func editItems(l *layout, n *yaml.Node, items []string) []entry {
	unused := map[string][]int{}
	var style yaml.Style
	for i, item := range n.Content {
		if item = resolve(item); item.Kind == yaml.ScalarNode {
			unused[item.Value] = append(unused[item.Value], i)
			if style &= item.Style; i == 0 {
				style = item.Style
			}
		}
	}
	origins, kept := slices.Repeat([]int{-1}, len(items)), map[int]bool{}
	for i, item := range items {
		if places := unused[item]; len(places) > 0 {
			origins[i], unused[item], kept[places[0]] = places[0], places[1:], true
		}
	}
	l.remove(func(i int) bool { return !kept[i] })
	entries := make([]entry, len(items))
	for i, origin := range origins {
		switch {
		case origin >= 0:
			entries[i] = l.entries[origin]
		case l.flow:
			entries[i] = entry{lead: l.lead, text: quote(items[i], style, true)}
		default:
			entries[i] = entry{lead: l.lead, text: "- " + quote(items[i], style, false)}
		}
	}
	return entries
}
