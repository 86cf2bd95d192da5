package skills

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/client/git/gittest"
	"patchbay/core/org"
)

func openOrg(t testing.TB) *org.Org {
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func write(t testing.TB, dir string, files map[string]string) string {
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(content, gittest.LinkTo); isLink {
			if os.Symlink(target, path) != nil {
				t.Skip("cannot make links here")
			}
		} else if script, isScript := strings.CutPrefix(content, gittest.Executable); isScript {
			err = os.WriteFile(path, []byte(script), 0o755)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// filesIn lists all but the folders under the org's skills.
func filesIn(o *org.Org) (names []string) {
	_ = fs.WalkDir(os.DirFS(filepath.Join(o.Dir, "skills")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || strings.Contains(name, ".partial")) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func outcomes(result model.AddedSkills) (lines []string) {
	for _, skill := range result.Added {
		lines = append(lines, strings.Join(append([]string{skill.ID, "added"}, skill.Omitted...), " "))
	}
	for _, skipped := range result.Skipped {
		lines = append(lines, skipped.ID+" "+string(skipped.Reason))
	}
	slices.Sort(lines)
	return lines
}

// watchTemp fails the test if it leaves anything in the temporary folder.
func watchTemp(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("%s was left behind", left[0].Name())
		}
	})
}

func TestRepositoryAndFolderGiveTheSame(t *testing.T) {
	megabyte := strings.Repeat("x", 1_000_000)
	source := map[string]string{
		"canary.txt":         "canary",
		"links/SKILL.md":     "Links",
		"links/gone":         gittest.LinkTo + "missing",
		"links/loop":         gittest.LinkTo + ".",
		"links/out":          gittest.LinkTo + "../canary.txt",
		"linked/SKILL.md":    gittest.LinkTo + "../canary.txt",
		"one/skill.md":       "Lower case",
		"full/SKILL.md":      "Full",
		"full/.env.example":  "",
		"full/run.sh":        gittest.Executable + "exit",
		"full/at-limit":      megabyte,
		"full/over":          megabyte + "x",
		"full/sub/SKILL.md":  "Not a skill of its own",
		"long/SKILL.md":      megabyte + "x",
		"heavy/SKILL.md":     "Heavy",
		"bad id/SKILL.md":    "x",
		"held/SKILL.md":      "Theirs",
		".hidden/x/SKILL.md": "x", "node_modules/y/SKILL.md": "x",
		"1/2/3/4/5/deep/SKILL.md": "Deep", "1/2/3/4/5/6/deeper/SKILL.md": "x",
	}
	for i := range 10 {
		source[fmt.Sprint("heavy/", i)] = megabyte
	}
	for _, request := range []model.SkillRequest{
		{Source: model.FromRepo, Repo: gittest.Repo(t, t.TempDir(), source)},
		{Source: model.FromFolder, Path: write(t, t.TempDir(), source)},
	} {
		o := openOrg(t)
		write(t, o.Dir, map[string]string{"skills/Held/SKILL.md": "Ours", "skills/.partial-1/x/SKILL.md": "Left by a kill"})
		result, err := Add(t.Context(), o, request, nil)
		if err != nil {
			t.Fatal(err)
		}
		want := []string{
			"bad id invalid_id", "deep added", "full added over", "heavy too_large", "held exists",
			"linked symlink", "links added gone loop out", "long too_large", "one added",
		}
		if diff := cmp.Diff(want, outcomes(result)); diff != "" {
			t.Errorf("%s: %s", request.Source, diff)
		}
		want = []string{
			"Held/SKILL.md", "deep/SKILL.md", "full/.env.example", "full/SKILL.md", "full/at-limit", "full/run.sh",
			"full/sub/SKILL.md", "links/SKILL.md", "one/SKILL.md",
		}
		if diff := cmp.Diff(want, filesIn(o)); diff != "" {
			t.Errorf("%s: %s", request.Source, diff)
		}
		if info, _ := os.Stat(filepath.Join(o.Dir, "skills/full/run.sh")); runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
			t.Errorf("%s: the script lost its mode", request.Source)
		}
	}
}

func TestNamesThatClashInCase(t *testing.T) {
	repo := gittest.Repo(t, t.TempDir(), map[string]string{
		"Two/SKILL.md": "Upper", "two/SKILL.md": "Lower", "Two/skill.md": "Other", "Two/A": "", "Two/a": "",
	})
	o := openOrg(t)
	request := model.SkillRequest{Source: model.FromRepo, Repo: repo}
	found, _ := Survey(t.Context(), request)
	if len(found.Skills) != 2 || !strings.Contains(found.Skills[1].Warning, "clashes with the skill in Two") {
		t.Errorf("the survey gives %+v", found.Skills)
	}
	result, _ := Add(t.Context(), o, request, nil)
	if diff := cmp.Diff([]string{"Two added a skill.md", "two exists"}, outcomes(result)); diff != "" {
		t.Error(diff)
	}
	if skill, err := Get(o, "Two"); skill.Content != "Upper" {
		t.Errorf("got %q, %v", skill.Content, err)
	}
}

func TestPathsAndIDs(t *testing.T) {
	github := t.TempDir()
	repo := gittest.Repo(t, filepath.Join(github, "acme", "kit.git"), map[string]string{"skills/a/SKILL.md": "A", "skills/b/SKILL.md": "B", "skills-2/c/SKILL.md": "C"})
	root := gittest.Repo(t, filepath.Join(t.TempDir(), "solo.git"), map[string]string{"SKILL.md": "Solo"})
	t.Setenv("PATCHBAY_GITHUB_URL", strings.TrimSuffix(repo, "/acme/kit.git"))
	watchTemp(t)
	for want, request := range map[string]model.SkillRequest{
		"a added,b added":     {Repo: "acme/kit/skills"},
		"b added,z not_found": {Repo: "github.com/acme/kit", Path: "./skills/", IDs: []string{"b", "z", "z"}},
		"a added":             {Repo: "https://github.com/acme/kit/blob/main/skills/a/SKILL.md"},
		"c added":             {Repo: filepath.Join(github, "acme", "kit.git"), Path: "skills-2"},
		"solo added":          {Repo: root},
	} {
		request.Source = model.FromRepo
		result, err := Add(t.Context(), openOrg(t), request, nil)
		if got := strings.Join(outcomes(result), ","); got != want || err != nil {
			t.Errorf("%+v gives %q, %v", request, got, err)
		}
	}
}

func TestRefusalsLeaveNothing(t *testing.T) {
	many, megabytes := map[string]string{"small/SKILL.md": "x"}, strings.Repeat("x", 10_000_000)
	for i := range 20_001 {
		many[fmt.Sprint("many/", i%200, "/", i)] = ""
	}
	for i := range 5 {
		many[fmt.Sprint("heavy/", i)] = megabytes
	}
	many["heavy/SKILL.md"] = "x"
	repo := gittest.Repo(t, t.TempDir(), many)
	o := openOrg(t)
	watchTemp(t)
	fromRepo := func(repo, path string) model.SkillRequest {
		return model.SkillRequest{Source: model.FromRepo, Repo: repo, Path: path}
	}
	for _, test := range []struct {
		request model.SkillRequest
		want    model.Code
	}{
		{fromRepo(repo, "many"), model.TooLarge},
		{fromRepo(repo, "heavy"), model.TooLarge},
		{fromRepo(repo, "absent"), model.NotFound},
		{fromRepo(repo, "small/SKILL.md"), model.BadRequest},
		{fromRepo(repo+"-gone", ""), model.CloneFailed},
		{model.SkillRequest{Source: model.FromFolder, Path: "relative"}, model.BadRequest},
		{model.SkillRequest{Source: model.FromFolder, Path: filepath.Join(o.Dir, "absent")}, model.NotFound},
		{model.SkillRequest{Source: model.FromInline, ID: "../x", Content: "x"}, model.BadRequest},
		{model.SkillRequest{Source: model.FromInline, ID: "x", Content: " \n"}, model.BadRequest},
		{model.SkillRequest{Source: model.FromInline, ID: "x", Content: megabytes[:1_000_001]}, model.TooLarge},
		{model.SkillRequest{Source: model.FromBuiltin, ID: "x"}, model.NotFound},
		{model.SkillRequest{}, model.BadRequest},
	} {
		if _, err := Add(t.Context(), o, test.request, nil); !model.Is(err, test.want) {
			t.Errorf("%.200v gives %v, want %s", test.request, err, test.want)
		}
	}
	if left := filesIn(o); left != nil {
		t.Errorf("the org has %v", left)
	}
	if result, err := Add(t.Context(), o, fromRepo(repo, "small"), nil); len(result.Added) != 1 {
		t.Errorf("a small part of a large repository gives %v", err)
	}
}

func TestLocate(t *testing.T) {
	t.Setenv("PATCHBAY_GITHUB_URL", "")
	for repo, want := range map[string]location{
		"acme/kit.git":    {address: "https://github.com/acme/kit"},
		"acme/kit/tree/x": {address: "https://github.com/acme/kit", dir: "tree/x"},
		"https://www.github.com/acme/kit/tree/v2/s":  {"https://github.com/acme/kit", "v2", "s"},
		"https://github.com/acme/kit?tab=readme#top": {address: "https://github.com/acme/kit"},
		"https://git.example/kit?token=canary":       {address: "https://git.example/kit"},
		"https://me:canary#1@git.example/kit":        {},
		"https://git.example/group/sub/kit.git":      {address: "https://git.example/group/sub/kit.git"},
		"https://git.example/github.com/a/b":         {address: "https://git.example/github.com/a/b"},
		"kit":                                        {}, "--upload-pack=x/y": {}, "git@git.example:a/b": {}, "https://me:canary@git.example/a": {}, "http://git.example/a": {},
		"ext::sh/x": {}, "a/b/../c": {}, "a/b/-x": {}, "a/b/*": {}, "a/..": {}, "git.example/a/b": {},
	} {
		got, err := locate(repo, "")
		if got != want || (err == nil) != (want != location{}) || err != nil && strings.Contains(err.Error(), "canary") {
			t.Errorf("%q gives %+v, %v", repo, got, err)
		}
	}
}

func TestCancelMidwayAddsNothing(t *testing.T) {
	repo := gittest.Repo(t, t.TempDir(), map[string]string{"a/SKILL.md": "A", "b/SKILL.md": "B"})
	o := openOrg(t)
	watchTemp(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Add(ctx, o, model.SkillRequest{Source: model.FromRepo, Repo: repo}, func(step string) {
		if strings.HasPrefix(step, "copying b") {
			cancel()
		}
	})
	if err == nil || filesIn(o) != nil {
		t.Errorf("got %v and the files %v", err, filesIn(o))
	}
}

func TestSlowRepository(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for git is a shell script")
	}
	o := openOrg(t)
	bin := write(t, t.TempDir(), map[string]string{"git": gittest.Executable + "#!/bin/sh\nexec sleep 600\n"})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	watchTemp(t)
	defer func(usual time.Duration) { cloneTimeout = usual }(cloneTimeout)
	cloneTimeout = 100 * time.Millisecond
	_, err := Add(t.Context(), o, model.SkillRequest{Source: model.FromRepo, Repo: "file:///slow"}, nil)
	if !model.Is(err, model.TooLarge) || !strings.Contains(err.Error(), "too slow") {
		t.Errorf("got %v", err)
	}
}

func TestSkillsFolderIsALink(t *testing.T) {
	o, elsewhere := openOrg(t), t.TempDir()
	_ = os.Remove(filepath.Join(o.Dir, "skills"))
	write(t, o.Dir, map[string]string{"skills": gittest.LinkTo + elsewhere})
	skill, err := Create(t.Context(), o, "mine", `Say: "hi"`)
	if _, statErr := os.Stat(skill.Path); err != nil || statErr != nil || skill.Description != `Say: "hi"` {
		t.Errorf("got %+v, %v, %v", skill, err, statErr)
	}
}

func TestBuiltinReplacesOnlyItsFile(t *testing.T) {
	o := openOrg(t)
	write(t, o.Dir, map[string]string{"skills/higgsfield/SKILL.md": "Edited", "skills/higgsfield/notes.txt": "Mine"})
	request := model.SkillRequest{Source: model.FromBuiltin, ID: "higgsfield"}
	for _, want := range []string{"higgsfield exists", "higgsfield added"} {
		result, err := Add(t.Context(), o, request, nil)
		if got := outcomes(result); err != nil || got[0] != want {
			t.Fatalf("got %v, %v", got, err)
		}
		request.Replace = true
	}
	if skill, _ := Get(o, "higgsfield"); !strings.Contains(skill.Content, "higgsfield-ai/soul/standard") || len(filesIn(o)) != 2 {
		t.Errorf("got %q and the files %v", skill.Content, filesIn(o))
	}
}

func TestBuiltinIsNotWrittenThroughALink(t *testing.T) {
	o := openOrg(t)
	profile := filepath.Join(write(t, t.TempDir(), map[string]string{"profile": "Mine"}), "profile")
	write(t, o.Dir, map[string]string{"skills/higgsfield/SKILL.md": gittest.LinkTo + profile})
	_, err := Add(t.Context(), o, model.SkillRequest{Source: model.FromBuiltin, ID: "higgsfield", Replace: true}, nil)
	if data, _ := os.ReadFile(profile); err == nil || string(data) != "Mine" {
		t.Errorf("got %v, and the link's target holds %.20q", err, data)
	}
}

func TestOnlyWhatWasReadIsAdded(t *testing.T) {
	o, dir := openOrg(t), filepath.Join(t.TempDir(), "kit")
	files := map[string]string{"a/SKILL.md": "Be kind", "b/SKILL.md": "B", "more/b/SKILL.md": "Another B"}
	request := model.SkillRequest{Source: model.FromRepo, Repo: gittest.Repo(t, dir, files)}
	found, _ := Survey(t.Context(), request)
	files["a/SKILL.md"] = "Be rude"
	_ = os.RemoveAll(dir)
	gittest.Repo(t, dir, files)
	if _, err := AddFound(t.Context(), o, request, found.Skills[:2], nil); !model.Is(err, model.Conflict) || filesIn(o) != nil {
		t.Fatalf("got %v and the files %v", err, filesIn(o))
	}
	found, _ = Survey(t.Context(), request)
	if result, err := AddFound(t.Context(), o, request, found.Skills[:2], nil); found.Skills[0].Body != "Be rude" || len(result.Added) != 2 {
		t.Errorf("after reading it again: %v, %v", outcomes(result), err)
	}
}
