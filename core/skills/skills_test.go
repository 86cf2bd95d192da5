package skills

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/client/git/gittest"
)

func TestListAndRemove(t *testing.T) {
	o := openOrg(t)
	write(t, o.Dir, map[string]string{
		"skills/used/SKILL.md": "---\nname: Used\n---\nFirst words", "skills/lower/skill.md": "x", "skills/empty/readme": "", "skills/stray.txt": "",
		"skills/leak/SKILL.md": gittest.LinkTo + "../../org.yaml", "roles/qa.yaml": "role: qa\nskills: [used]\n",
	})
	list, err := List(o)
	if err != nil || len(list) != 3 {
		t.Fatalf("got %+v, %v", list, err)
	}
	if leak := list[0]; !strings.Contains(leak.Warning, "link") || leak.Description != "" {
		t.Errorf("a link to another kind of file gives %+v", leak)
	}
	if used := list[2]; used.Name != "Used" || used.Description != "First words" || fmt.Sprint(used.Roles) != "[qa]" {
		t.Errorf("got %+v", used)
	}
	if err := Remove(t.Context(), o, "used", false); !model.Is(err, model.InUse) || fmt.Sprint(model.AsError(err).Roles) != "[qa]" {
		t.Errorf("a skill in use gives %v", err)
	}
	for _, id := range []string{"", ".", "..", "../roles", "stray.txt", "empty", "absent"} {
		if err := Remove(t.Context(), o, id, true); !model.Is(err, model.NotFound) {
			t.Errorf("removing %q gives %v", id, err)
		}
	}
	if err := errors.Join(Remove(t.Context(), o, "used", true), Remove(t.Context(), o, "leak", false)); err != nil {
		t.Fatal(err)
	}
	role, _ := os.ReadFile(filepath.Join(o.Dir, "roles/qa.yaml"))
	if list, _ = List(o); len(list) != 1 || strings.Contains(string(role), "used") {
		t.Errorf("left %+v and the role %q", list, role)
	}
}

func TestPrompt(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"secret.md": "canary", "org/prompts/qa.md": "\uFEFFBe exact.\r\nBe brief.\r\n", "org/prompts/out.md": gittest.LinkTo + "../../secret.md",
		"org/skills/a/SKILL.md": "---\nname: a\n---\n\nBody A\n", "org/skills/b/SKILL.md": "Body B",
	})
	dir = filepath.Join(dir, "org")
	got, err := Prompt(dir, model.Role{SystemPrompt: `prompts\qa.md`, Skills: []string{"b", "a"}})
	if want := "Be exact.\nBe brief.\n\n## Skill: b\nBody B\n\n## Skill: a\nBody A"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, path := range []string{"../secret.md", "prompts/out.md", "prompts", "You are a tester."} {
		if got, err := Prompt(dir, model.Role{SystemPrompt: path}); !model.Is(err, model.BadRequest) || got != "" {
			t.Errorf("%q gives %q, %v", path, got, err)
		}
	}
	briefing, err := Brief(dir, model.Role{Skills: []string{"gone", "b"}})
	if !model.Is(err, model.NotFound) || briefing.Instructions() != "## Skill: b\nBody B" || briefing.Tools() != nil {
		t.Errorf("a missing skill gives %q, %v", briefing.Instructions(), err)
	}
}

func TestEverySkillIsWithinReachOfTheInstructions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b Briefing
		for i := range rapid.IntRange(0, 300).Draw(t, "skills") {
			size := rapid.SampledFrom([]int{1, 200, 1000, 5000}).Draw(t, "size")
			b.skills = append(b.skills, lesson{fmt.Sprint("skill-", i), strings.Repeat("é", min(size, 300)), strings.Repeat("b", size) + "."})
		}
		instructions := b.Instructions()
		if len(instructions) > MaxInstructions {
			t.Fatalf("they are %d bytes long", len(instructions))
		}
		for _, skill := range b.skills[:min(len(b.skills), 20)] {
			if strings.Contains(instructions, skill.text()) {
				continue
			}
			result, err := b.Tools().Call(t.Context(), model.Call{Tool: ReadTool, Args: []byte(`{"id":"` + skill.id + `"}`)})
			named := strings.Contains(instructions, "- "+skill.id) || strings.Contains(instructions, "with no id")
			if err != nil || model.ResultText(result) != skill.text() || !named || !strings.Contains(instructions, ReadTool) {
				t.Fatalf("%s is out of reach of %q: %v", skill.id, instructions, err)
			}
		}
	})
}

func TestDiscoveriesAreSharedAndKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m memo
		var runs, cleaned atomic.Int32
		get := func(ctx context.Context, address string) error {
			_, err := m.get(ctx, location{address: address}, func(ctx context.Context) ([]model.FoundSkill, error) {
				runs.Add(1)
				select {
				case <-ctx.Done():
					time.Sleep(time.Second)
					cleaned.Add(1)
					return nil, ctx.Err()
				case <-time.After(time.Second):
				}
				if address == "bad" {
					return nil, errors.New("failed")
				}
				return nil, nil
			})
			return err
		}
		expect := func(what string, want int32) {
			if got := runs.Swap(0); got != want {
				t.Errorf("%s: %d runs, want %d", what, got, want)
			}
		}
		impatient := func(address string) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			_ = get(ctx, address)
		}

		var callers sync.WaitGroup
		callers.Go(func() { impatient("a") })
		if err := get(t.Context(), "a"); err != nil {
			t.Errorf("one caller's cancel reached another: %v", err)
		}
		callers.Wait()
		expect("two callers at once", 1)

		for address, keep := range map[string]time.Duration{"b": keepFound, "bad": keepFailure} {
			_ = get(t.Context(), address)
			time.Sleep(keep - time.Second)
			_ = get(t.Context(), address)
			expect(address+" while it is kept", 1)
			time.Sleep(2 * time.Second)
			_ = get(t.Context(), address)
			expect(address+" afterwards", 1)
		}

		if impatient("c"); cleaned.Load() != 1 || get(t.Context(), "c") != nil {
			t.Error("the last caller left before the clean-up, or its cancel was kept")
		}
		for i := range 60 {
			_ = get(t.Context(), fmt.Sprint(i))
		}
		if len(m.entries) != maxKept {
			t.Errorf("%d are kept", len(m.entries))
		}
	})
}

func BenchmarkList1000(b *testing.B) {
	o, files := openOrg(b), map[string]string{}
	for i := range 1000 {
		files[fmt.Sprintf("skills/skill-%d/SKILL.md", i)] = fmt.Sprintf("---\nname: skill-%d\ndescription: %s\nlicense: MIT\n---\n%s",
			i, strings.Repeat("Use it when it fits. ", 10), strings.Repeat("Do one thing, then check it.\n", 150))
	}
	write(b, o.Dir, files)
	for b.Loop() {
		if list, err := List(o); len(list) != 1000 {
			b.Fatal(len(list), err)
		}
	}
}
