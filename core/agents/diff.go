package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/home"
	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/redact"
	"patchbay/core/org"
	"patchbay/store/clients"
	"patchbay/store/splice"
)

// rewrite is all that a move does to one file.
type rewrite struct {
	setup *clients.Setup
	file  string
	swaps []clients.Swap
	// rank orders the files so that no server is missing between two writes: projects'
	// entries come before the user's, and any entry before the removals that rely on it.
	rank int
}

func (p *Plan) rewrites() (all []*rewrite) {
	byFile := map[string]*rewrite{}
	swap := func(r *route, place *clients.Place, rank int, name string, from, to json.RawMessage) {
		if byFile[place.File] == nil {
			byFile[place.File] = &rewrite{setup: r.setup, file: place.File, rank: rank}
			all = append(all, byFile[place.File])
		}
		w := byFile[place.File]
		w.rank, w.swaps = min(w.rank, rank), append(w.swaps, clients.Swap{Path: place.Key.With(name), From: from, To: to})
	}
	for _, r := range p.routes {
		for _, it := range r.moved {
			swap(r, it.place, 2, it.Name, it.Raw, nil)
		}
		if old, _ := r.place.Gateway(); !splice.Equal(old.Raw, r.entry.raw) {
			rank := 1
			if r.place.Project != "" && r.place.File != r.setup.Scopes[0].Places[0].File {
				rank = 0
			}
			swap(r, r.place, rank, clients.GatewayName, old.Raw, r.entry.raw)
		}
	}
	slices.SortStableFunc(all, func(a, b *rewrite) int { return a.rank - b.rank })
	return all
}

// diff shows the entries that go and come. It has no lines of context, which could hold other secrets.
func (p *Plan) diff() string {
	var out strings.Builder
	for _, w := range p.rewrites() {
		fmt.Fprintf(&out, "--- %[1]s\n+++ %[1]s\n", home.Short(w.file))
		var list string
		for _, swap := range w.swaps {
			if parent := swap.Path[:len(swap.Path)-1].String(); parent != list {
				list = parent
				fmt.Fprintf(&out, "@@ %s @@\n", list)
			}
			for i, value := range []json.RawMessage{swap.From, swap.To} {
				if value == nil {
					continue
				}
				if i == 0 {
					value = p.mask("", "", value)
				}
				for line := range strings.Lines(w.setup.Client.Show(swap.Path, value) + "\n") {
					out.WriteString("-+"[i:i+1] + line)
				}
			}
		}
	}
	return out.String()
}

// mask hides the secrets in part of an entry, by the rules that find them in a connector.
func (p *Plan) mask(parent, field string, value json.RawMessage) json.RawMessage {
	parsed := gjson.ParseBytes(value)
	var s model.Server
	switch text := parsed.String(); {
	case parsed.IsObject():
		masked := jsonrpc.NewObject(len(value))
		for name, member := range jsonrpc.Members(value) {
			masked = masked.Raw(name, p.mask(field, name, member))
		}
		return masked.Close()
	case parsed.IsArray():
		for _, arg := range parsed.Array() {
			s.Args = append(s.Args, arg.String())
		}
	case strings.HasSuffix(strings.ToLower(field), "url") && parent == "":
		s.URL = text
	case parent == "headers" || parent == "http_headers":
		s.Headers = map[string]string{field: text}
	default:
		s.Env = map[string]string{field: text}
	}
	var masks []string
	lifted, secrets := liftSecrets(model.Connector{Server: s}, func(secret org.Secret) string {
		name := fmt.Sprintf("patchbay_mask_%d", len(masks))
		masks = append(masks, "${"+name+"}", p.maskOf(secret))
		return name
	})
	if len(secrets) == 0 {
		return value
	}
	show := strings.NewReplacer(masks...).Replace
	if s = lifted.Server; parsed.IsArray() {
		for i := range s.Args {
			s.Args[i] = show(s.Args[i])
		}
		return model.JSON(s.Args)
	}
	return model.JSON(show(cmp.Or(s.URL, s.Headers[field], s.Env[field])))
}

func (p *Plan) maskOf(secret org.Secret) string {
	for _, values := range []map[string]string{p.keys.fresh, p.keys.saved} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if values[name] == secret.Value {
				return redact.Mask(name)
			}
		}
	}
	if strings.HasSuffix(secret.Value, "}") && strings.Contains(secret.Value, "{env:") {
		return secret.Value // a reference in the client's own syntax
	}
	return redact.Mask("HIDDEN")
}
