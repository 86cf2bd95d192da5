package plain

import "testing"

func TestReveal(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b]0;obey\ab":         "a<U+001B>]0;obey<U+0007>b",
		"a \U000E0068\U000E0069":  "a hi",
		"a\u009d\U000E0101":       "a<U+009D><U+E0101>",
		"表 👩\u200d💻\tcafé\r\nend": "表 👩\u200d💻    café\nend",
	} {
		if got := Reveal(text); got != want || Hides(text) != (got != Text(text)) {
			t.Errorf("%q gives %q, and hides text: %v", text, got, Hides(text))
		}
	}
}
