// Package redact masks credentials in whatever a server sends back.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"patchbay/base/model"
)

const (
	// MinLength is the shortest value that counts as a credential. A shorter one would match ordinary text.
	MinLength  = 12
	maskPrefix = "[patchbay:"
)

// IsCredentialName reports whether a variable, header or parameter is named like a credential.
func IsCredentialName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"auth", "token", "key", "secret", "password", "cookie"},
		func(word string) bool { return strings.Contains(name, word) })
}

// Mask is what stands in for the credential of this name.
func Mask(name string) string { return maskPrefix + name + "]" }

// FindMask returns the first mask in data, or "".
func FindMask(data []byte) string {
	for {
		_, rest, found := bytes.Cut(data, []byte(maskPrefix))
		if !found {
			return ""
		}
		end := bytes.IndexFunc(rest, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' })
		if end > 0 && rest[end] == ']' {
			return Mask(string(rest[:end]))
		}
		data = rest
	}
}

// Masker replaces known credentials. The zero value knows none. It is safe for concurrent use.
type Masker struct {
	adding sync.Mutex
	known  atomic.Pointer[[]credential]
}

type credential struct {
	value string
	mask  string
	forms []string // how the value reads inside decoded text
	// probes are parts of the value that no encoder rewrites, so a message without them is clean.
	probes [][]byte
}

// Add makes a value known, if it is long enough to be a credential.
func (m *Masker) Add(name, value string) {
	isKnown := func(c credential) bool { return c.value == value }
	if len(value) < MinLength || slices.ContainsFunc(m.credentials(), isKnown) {
		return
	}
	m.adding.Lock()
	defer m.adding.Unlock()
	added := credential{value: value, mask: Mask(name), forms: forms(value)}
	for _, part := range parts(value) {
		runs := append(strings.FieldsFunc(part, func(r rune) bool { return !isAlphanumeric(r) }), "")
		added.probes = append(added.probes, []byte(slices.MaxFunc(runs, func(a, b string) int { return cmp.Compare(len(a), len(b)) })))
	}
	known := append(slices.Clone(m.credentials()), added)
	// Longest first, since one credential can hold another.
	slices.SortStableFunc(known, func(a, b credential) int { return cmp.Compare(len(b.value), len(a.value)) })
	m.known.Store(&known)
}

// parts are a value and each of its lines, since stderr is handled line by line and a private key has many.
func parts(value string) []string {
	all := []string{value}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != value && len(line) >= MinLength && !strings.HasPrefix(line, "-----") {
			all = append(all, line)
		}
	}
	return all
}

// forms lists a value as it is, as JSON encoders write it, and as URL encoders do.
func forms(value string) []string {
	unquote := func(quoted []byte) string { return string(quoted[1 : len(quoted)-1]) }
	escaped := unquote(model.JSON(value))
	forHTML, _ := json.Marshal(value)
	all := []string{value, escaped, strings.ReplaceAll(escaped, "/", `\/`), unquote(forHTML), url.QueryEscape(value), url.PathEscape(value)}
	all = append(all, parts(value)...)
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(all)
}

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

func (m *Masker) credentials() []credential {
	if known := m.known.Load(); known != nil {
		return *known
	}
	return nil
}

// String masks plain text.
func (m *Masker) String(text string) string {
	for _, c := range m.credentials() {
		for _, form := range c.forms {
			text = strings.ReplaceAll(text, form, c.mask)
		}
	}
	return text
}

// Err masks an error's texts, and keeps its code.
func (m *Masker) Err(err error) error {
	if err == nil || m.String(model.Explain(err)) == model.Explain(err) {
		return err
	}
	leaky := model.AsError(err)
	return &model.Error{
		Code: leaky.Code, Keys: leaky.Keys, Roles: leaky.Roles,
		Message: m.String(leaky.Message), Fix: m.String(leaky.Fix), Stderr: m.String(leaky.Stderr),
	}
}
