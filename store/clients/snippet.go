package clients

import (
	"slices"
	"strings"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/store/splice"
)

// ReadSnippet reads the servers in text that was copied from a config or a README: a whole file in any
// client's syntax, some of its entries, or one entry, whose server then has no name.
func ReadSnippet(text string) ([]Server, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if fenced, ok := strings.CutPrefix(text, "```"); ok {
		_, fenced, _ = strings.Cut(fenced, "\n")
		text = strings.TrimSpace(strings.TrimSuffix(fenced, "```"))
	}
	syntax := splice.JSON5
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "#") {
		syntax = splice.TOML
	} else if strings.HasPrefix(text, `"`) {
		text = "{" + text + "\n}"
	}
	doc, err := splice.Parse([]byte(text), syntax)
	if err != nil {
		return nil, model.Errorf(model.BadRequest, "the snippet cannot be read: %w", err).WithFix("copy it whole, with all its braces")
	}
	reader := entryReader{machine: ThisMachine(), client: recognize(doc, syntax), pasted: true}
	if reader.client.references.pattern != braceReferences.pattern {
		reader.client.references = unknown().references
	}
	key := reader.client.key
	if len(doc.Keys(key...)) == 0 {
		key = nil
		if whole := doc.Get(); isEntry(whole) {
			return []Server{reader.read("", whole)}, nil
		}
	}
	var servers []Server
	for _, name := range doc.Keys(key...) {
		if raw := doc.Get(key.With(name)...); key != nil || isEntry(raw) {
			servers = append(servers, reader.read(name, raw))
		}
	}
	if servers == nil {
		return nil, model.Errorf(model.BadRequest, "the snippet holds no server").WithFix(`it should look like {"mcpServers": {"name": {"command": "…"}}}`)
	}
	return servers, nil
}

func isEntry(value []byte) bool {
	return slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"}, func(field string) bool { return jsonrpc.Get(value, field) != nil })
}
