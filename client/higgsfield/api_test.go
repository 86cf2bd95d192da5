package higgsfield

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestBaseTakesOnlyHTTPSOrLoopback(t *testing.T) {
	for override, want := range map[string]string{
		"":                              usualBase,
		"https://proxy.example/hf/":     "https://proxy.example/hf",
		"http://127.0.0.1:9":            "http://127.0.0.1:9",
		"http://localhost:9":            "http://localhost:9",
		"http://[::1]:9":                "http://[::1]:9",
		"http://proxy.example":          "",
		"http://localhost.evil.example": "",
		"http://127.0.0.1@evil.example": "",
		"ftp://localhost":               "",
		"not a url":                     "",
	} {
		t.Setenv("PATCHBAY_HIGGSFIELD_API_BASE", override)
		got, warning := Base()
		if want == "" && (got != usualBase || !strings.Contains(warning, "ignored")) || want != "" && (got != want || warning != "") {
			t.Errorf("%q gave %q and the warning %q", override, got, warning)
		}
	}
}

func TestModelPathDropsTheBase(t *testing.T) {
	const want = "kling-video/v2.5-turbo/pro/text-to-video"
	if got, err := (API{Base: "http://127.0.0.1:9"}).ModelPath(" " + usualBase + "/" + want + "/\n"); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnAcceptedModelPathReachesOnlyAModel(t *testing.T) {
	pieces := []string{"a", "b/c", "/", "/", ".", "..", "requests", "files", "?", "#", "%2f", "@", " ", "\n", usualBase}
	rapid.Check(t, func(t *rapid.T) {
		cleaned, err := API{Base: usualBase}.ModelPath(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), ""))
		if err != nil {
			return
		}
		u, err := url.Parse(usualBase + "/" + cleaned)
		if err != nil || path.Clean(u.Path) != "/"+cleaned || strings.HasPrefix(cleaned, "requests/") || strings.HasPrefix(cleaned, "files/") {
			t.Fatalf("%q was accepted", cleaned)
		}
	})
}
