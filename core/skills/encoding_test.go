package skills

import (
	"fmt"
	"strings"
	"testing"

	"patchbay/base/model"
)

func TestTextIsReadWholeOrRefused(t *testing.T) {
	readable := map[string]string{"UTF-8": "café", "marked UTF-8": "\xef\xbb\xbfcafé", "UTF-16": "\xff\xfec\x00a\x00f\x00\xe9\x00"}
	for name, text := range readable {
		t.Run(name, func(t *testing.T) {
			o := openOrg(t)
			source := model.SkillRequest{Source: model.FromFolder, Path: write(t, t.TempDir(), map[string]string{"s/SKILL.md": text})}
			write(t, o.Dir, map[string]string{"p.md": text})
			if _, err := Add(t.Context(), o, source, nil); err != nil {
				t.Fatal(err)
			}
			if got, err := Prompt(o.Dir, model.Role{SystemPrompt: "p.md", Skills: []string{"s"}}); got != "café\n\n## Skill: s\ncafé" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	refused := map[string]string{
		"Windows-1252": "caf\xe9", "a late accent": strings.Repeat("word ", 1000) + "caf\xe9", "a false mark": "\xef\xbb\xbfcaf\xe9",
		"unmarked UTF-16": "c\x00a\x00f\x00e\x00",
	}
	for name, text := range refused {
		t.Run(name, func(t *testing.T) {
			o := openOrg(t)
			wantCause := func(where string, said any) {
				t.Helper()
				if got := fmt.Sprint(said); !strings.Contains(got, "not UTF-8") || !strings.Contains(got, "save it as UTF-8") {
					t.Errorf("%s says %s", where, got)
				}
			}
			source := model.SkillRequest{Source: model.FromFolder, Path: write(t, t.TempDir(), map[string]string{"s/SKILL.md": text})}
			found, _ := Survey(t.Context(), source)
			wantCause("a survey", found.Skills)
			added, _ := Add(t.Context(), o, source, nil)
			wantCause("adding a folder", added.Skipped)
			_, err := Add(t.Context(), o, model.SkillRequest{Source: model.FromInline, ID: "s", Content: text}, nil)
			wantCause("adding text", err)
			if files := filesIn(o); len(files) > 0 {
				t.Errorf("the org has %v", files)
			}

			write(t, o.Dir, map[string]string{"skills/s/SKILL.md": text, "p.md": text})
			list, _ := List(o)
			wantCause("the list", list)
			_, err = Get(o, "s")
			wantCause("showing it", err)
			for _, role := range []model.Role{{Skills: []string{"s"}}, {SystemPrompt: "p.md"}} {
				prompt, err := Prompt(o.Dir, role)
				if wantCause("the prompt", err); prompt != "" {
					t.Errorf("a model gets %q", prompt)
				}
			}
			if err := Remove(t.Context(), o, "s", false); err != nil {
				t.Error(err)
			}
		})
	}
}
