package redact

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"patchbay/base/model"
)

// JSON masks a JSON value and keeps it valid. Only the strings and numbers that hold a
// credential are rewritten, however they were escaped; clean data comes back as it is.
func (m *Masker) JSON(data []byte) []byte {
	if !m.suspects(data) {
		return data
	}
	var out []byte
	copied := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		start := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil {
			// Whatever follows the last good token is not JSON, so it is masked as text.
			return append(append(out, data[copied:start]...), m.String(string(data[start:]))...)
		}
		end := int(decoder.InputOffset())
		if kind := token.Kind(); kind != '"' && kind != '0' || !m.suspects(data[start:end]) {
			continue
		}
		text := token.String()
		if masked := m.String(text); masked != text {
			start = end - len(bytes.TrimLeft(data[start:end], ",: \t\r\n"))
			out = append(append(out, data[copied:start]...), model.JSON(masked)...)
			copied = end
		}
	}
}

func (m *Masker) suspects(data []byte) bool {
	return slices.ContainsFunc(m.credentials(), func(c credential) bool {
		return slices.ContainsFunc(c.probes, func(probe []byte) bool { return bytes.Contains(data, probe) })
	})
}
