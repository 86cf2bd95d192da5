package redact

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"patchbay/base/model"
)

// escapeAll writes a JSON string as encoders do that escape everything but letters and digits.
func escapeAll(text string) string {
	out := `"`
	for _, unit := range utf16.Encode([]rune(text)) {
		if isAlphanumeric(rune(unit)) {
			out += string(rune(unit))
		} else {
			out += fmt.Sprintf(`\u%04X`, unit)
		}
	}
	return out + `"`
}

func TestACredentialIsMaskedHoweverItIsEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z][a-z0-9"\\/+&<é =-]{11,30}`).Draw(t, "secret")
		var m Masker
		m.Add("K", secret)
		inner := rapid.SampledFrom([]string{secret, string(model.JSON(secret)), url.QueryEscape(secret)}).Draw(t, "inner")
		text := "BEFORE\n" + inner + "\tAFTER"
		encoded := rapid.SampledFrom([]string{string(model.JSON(text)), escapeAll(text)}).Draw(t, "encoded")
		const rest = `, "n" : 9223372036854775805, "e":"\u00e9"}`
		masked := m.JSON([]byte(`{"text": ` + encoded + rest))
		var got struct{ Text string }
		if err := json.Unmarshal(masked, &got); err != nil || !strings.HasSuffix(string(masked), rest) {
			t.Fatalf("%s: %v", masked, err)
		}
		if want := "BEFORE\n[patchbay:K]\tAFTER"; strings.ReplaceAll(got.Text, `"`, "") != want {
			t.Fatalf("got %q", got.Text)
		}
	})
}

func TestMaskingKeepsJSONValid(t *testing.T) {
	var m Masker
	m.Add("PIN", "123456789012")
	m.Add("N", "nabcdefghijkl")
	m.Add("SHORT", "abc")
	for data, want := range map[string]string{
		`{"pin":123456789012}`:   `{"pin":"[patchbay:PIN]"}`,
		`{"123456789012":"abc"}`: `{"[patchbay:PIN]":"abc"}`,
		`["\nabcdefghijkl"]`:     `["\nabcdefghijkl"]`,
		`not json 123456789012`:  `not json [patchbay:PIN]`,
	} {
		if got := string(m.JSON([]byte(data))); got != want {
			t.Errorf("%s: got %s", data, got)
		}
	}
}

func TestEachLineOfALongCredentialIsMasked(t *testing.T) {
	var m Masker
	m.Add("PEM", "-----BEGIN KEY-----\nfirstlineofthekey\nsecondlineofthekey\n-----END KEY-----")
	if got := string(m.JSON([]byte(`["firstlineofthekey"]`))); got != `["[patchbay:PEM]"]` {
		t.Errorf("got %s", got)
	}
	failure := m.Err(model.Errorf(model.StartFailed, "bad key secondlineofthekey"))
	if !model.Is(failure, model.StartFailed) || failure.Error() != "bad key [patchbay:PEM]" {
		t.Errorf("got %v", failure)
	}
}

func TestFindMask(t *testing.T) {
	for text, want := range map[string]string{"a [patchbay: b] [patchbay:GH_TOKEN] c": "[patchbay:GH_TOKEN]", "[patchbay:]": "", "[patchbay:A": ""} {
		if got := FindMask([]byte(text)); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
