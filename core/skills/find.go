package skills

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/client/git"
	"patchbay/store/skilldir"
)

const (
	maxDepth      = 6
	maxSkillBytes = 10_000_000
)

// files is a folder on this machine or in a repository. An entry's type tells a link, which is never opened.
type files interface {
	ReadDir(name string) ([]fs.DirEntry, error)
	ReadFile(name string) ([]byte, error)
}

// candidate is a folder that holds a SKILL.md.
type candidate struct {
	id, dir string
	file    fs.DirEntry
}

// withFolder calls use with the files of a folder. Nothing outside it can be read.
func withFolder(ctx context.Context, folder string, use func(context.Context, files) error) error {
	if !filepath.IsAbs(folder) {
		return model.Errorf(model.BadRequest, "the path of the folder must be absolute")
	}
	info, err := os.Stat(folder)
	if os.IsNotExist(err) {
		return model.Errorf(model.NotFound, "there is no folder %s", folder)
	}
	if err == nil && !info.IsDir() {
		return model.Errorf(model.BadRequest, "%s is not a folder", folder).WithFix("name the folder that holds the SKILL.md")
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(ctx, root.FS().(files))
}

// find lists the skills of a source, sorted by path. rootID names one that lies at its very top.
func find(ctx context.Context, source files, rootID string) ([]candidate, error) {
	var found []candidate
	folders := 0
	var search func(dir string, depth int) error
	search = func(dir string, depth int) error {
		if folders++; folders > git.MaxFiles {
			return model.Errorf(model.TooLarge, "there are more than 20,000 folders to search").WithFix("name the folder that holds the skills")
		}
		// A folder that cannot be read holds no skill that could be copied.
		entries, _ := source.ReadDir(dir)
		// Sorted by name, SKILL.md comes before its other spellings.
		if at := slices.IndexFunc(entries, skilldir.IsSkillFile); at >= 0 {
			found = append(found, candidate{id: path.Base(dir), dir: dir, file: entries[at]})
			if dir == "." {
				found[0].id = rootID
			}
			return nil
		}
		for _, entry := range entries {
			if name := entry.Name(); entry.IsDir() && depth < maxDepth && name[0] != '.' && name != "node_modules" {
				if err := search(path.Join(dir, name), depth+1); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	}
	err := search(".", 0)
	return found, err
}

// obstacle says why a candidate cannot be added to any org, if that shows without reading it.
func (c candidate) obstacle() *model.SkippedSkill {
	info, err := c.file.Info()
	switch {
	case CheckID(c.id) != nil:
		return c.skip(model.SkipInvalidID, "an id starts with a letter or digit, and has only those, -, _ and :")
	case c.file.Type()&fs.ModeSymlink != 0:
		return c.skip(model.SkipSymlink, "its SKILL.md is a symbolic link")
	case err != nil || !info.Mode().IsRegular():
		return c.skip(model.SkipCopyFailed, "its SKILL.md is not a regular file")
	case info.Size() > skilldir.MaxFileBytes:
		return c.skip(model.SkipTooLarge, "its SKILL.md is larger than 1 MB")
	}
	return nil
}

// read returns a candidate's SKILL.md, or why it cannot be added to any org.
func (c candidate) read(source files) (skilldir.Document, *model.SkippedSkill) {
	if skipped := c.obstacle(); skipped != nil {
		return skilldir.Document{}, skipped
	}
	data, err := source.ReadFile(path.Join(c.dir, c.file.Name()))
	if err == nil {
		data, err = decode("its SKILL.md", data)
	}
	if err != nil {
		return skilldir.Document{}, c.skip(model.SkipCopyFailed, err.Error())
	}
	return skilldir.Parse(c.id, data), nil
}

func (c candidate) skip(reason model.SkipReason, detail string) *model.SkippedSkill {
	return &model.SkippedSkill{ID: c.id, Reason: reason, Detail: detail}
}

// CheckID refuses what is no id, or cannot be a folder's name on this system.
func CheckID(id string) error {
	if err := model.CheckID(id); err != nil {
		return err
	}
	if _, err := filepath.Localize(id); err != nil || len(id) > 200 {
		return model.Errorf(model.BadRequest, "%q cannot be the name of a folder here", id)
	}
	return nil
}

// member is a file to copy, named from the top of its skill.
type member struct {
	name       string
	executable bool
}

// contents lists the files to copy and those to leave out, before any is read.
func (c candidate) contents(source files) (members []member, omitted map[string]string, skipped *model.SkippedSkill) {
	size, count := int64(0), 0
	// Names that differ only in case are one file on macOS and Windows, so the first wins everywhere.
	seen := map[string]bool{}
	omitted = map[string]string{}
	for pending := []string{"."}; len(pending) > 0; pending = pending[1:] {
		entries, err := source.ReadDir(path.Join(c.dir, pending[0]))
		if err != nil {
			return nil, nil, c.skip(model.SkipCopyFailed, err.Error())
		}
		for _, entry := range entries {
			name := path.Join(pending[0], entry.Name())
			info, err := entry.Info()
			if err != nil {
				return nil, nil, c.skip(model.SkipCopyFailed, err.Error())
			}
			switch folded := strings.ToLower(name); {
			case isGitFolder(entry.Name()):
			case seen[folded]:
				omitted[name] = "another name differs from it only in case"
			case !entry.IsDir() && !info.Mode().IsRegular():
				omitted[name] = "a link or another special file"
			case !entry.IsDir() && info.Size() > skilldir.MaxFileBytes:
				omitted[name] = "larger than 1 MB"
			case entry.IsDir():
				seen[folded], pending = true, append(pending, name)
			default:
				seen[folded], size = true, size+info.Size()
				members = append(members, member{name, info.Mode()&0o100 != 0})
			}
			if count++; size > maxSkillBytes || count > git.MaxFiles {
				return nil, nil, c.skip(model.SkipTooLarge, "it holds more than 10 MB or 20,000 files")
			}
		}
	}
	return members, omitted, nil
}

// isGitFolder also knows the names that Windows takes for .git.
func isGitFolder(name string) bool {
	name = strings.ToLower(strings.TrimRight(name, ". "))
	return name == ".git" || name == "git~1"
}
