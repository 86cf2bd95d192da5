package plugin

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/base/web"
)

const maxUploadBytes = 50 << 20

// media is a file that may leave the machine.
type media struct {
	path        string // from the workspace, with slashes
	contentType string
	data        []byte
}

func (m media) kind() string {
	kind, _, _ := strings.Cut(m.contentType, "/")
	return kind
}

func contentTypeOf(name string) string {
	return map[string]string{
		".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp",
		".gif": "image/gif", ".heic": "image/heic", ".bmp": "image/bmp",
		".mp4": "video/mp4", ".mov": "video/quicktime", ".webm": "video/webm", ".m4v": "video/x-m4v",
		".mp3": "audio/mpeg", ".wav": "audio/wav", ".m4a": "audio/mp4", ".aac": "audio/aac", ".ogg": "audio/ogg", ".flac": "audio/flac",
	}[strings.ToLower(path.Ext(name))]
}

// readMedia applies the upload rules both to the path as given and to where its symlinks lead.
func (h Higgsfield) readMedia(given string) (media, error) {
	if strings.TrimSpace(given) == "" {
		return media{}, model.Errorf(model.Forbidden, "an empty path is outside attachments/ and outputs/").WithFix("name a file in one of them")
	}
	dir, err := filepath.Abs(h.Dir)
	if err != nil {
		return media{}, err
	}
	full := filepath.Clean(given)
	if !filepath.IsAbs(full) {
		full = filepath.Join(dir, full)
	}
	protected, err := projectGlobs(dir)
	if err != nil {
		return media{}, err
	}
	protected = append(protected, ".env", ".env.*", ".git")
	if h.Protected != nil {
		protected = append(protected, h.Protected()...)
	}
	named, err := admit(given, dir, full, protected)
	if err != nil {
		return media{}, err
	}
	realDir, dirErr := filepath.EvalSymlinks(dir)
	realPath, err := filepath.EvalSymlinks(full)
	if errors.Is(err, fs.ErrNotExist) {
		return media{}, model.Errorf(model.BadRequest, "there is no file %s in %s", named, dir)
	}
	if err := errors.Join(dirErr, err); err != nil {
		return media{}, err
	}
	resolved, err := admit(given+" is a link to a file that", realDir, realPath, protected)
	if err != nil {
		return media{}, err
	}
	data, err := readWithin(realDir, resolved)
	return media{named, contentTypeOf(resolved), data}, err
}

// admit returns full as a path from dir, if the rules let it go.
func admit(subject, dir, full string, protected []string) (string, error) {
	relative, err := filepath.Rel(dir, full)
	relative = filepath.ToSlash(relative)
	switch {
	case err != nil || !strings.HasPrefix(relative, "attachments/") && !strings.HasPrefix(relative, "outputs/"):
		return "", model.Errorf(model.Forbidden, "%s is outside attachments/ and outputs/", subject).
			WithFix("copy the file into %s, and name it from there: attachments/NAME", filepath.Join(dir, "attachments"))
	case slices.ContainsFunc(protected, func(glob string) bool { return covers(glob, relative) }):
		return "", model.Errorf(model.Forbidden, "%s is protected", subject)
	case contentTypeOf(relative) == "":
		return "", model.Errorf(model.BadRequest, "%s is not an image, video or audio file", subject).
			WithFix("use png, jpg, webp, gif, heic, bmp, mp4, mov, webm, m4v, mp3, wav, m4a, aac, ogg or flac")
	}
	return relative, nil
}

// projectGlobs reads the protected list of the project's own file. One that cannot be read stops every upload.
func projectGlobs(dir string) ([]string, error) {
	var globs []string
	for _, name := range []string{"patchbay.yaml", "shibaox.yaml"} {
		var project struct{ Protected []string }
		data, err := safefile.Read(filepath.Join(dir, name), 1<<20)
		if err == nil {
			err = yaml.Unmarshal(data, &project)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, model.Errorf(model.BadRequest, "cannot tell which files %s protects: %w", name, err).
				WithFix("make it valid YAML with a list such as: protected: [outputs/private/**]")
		}
		globs = append(globs, project.Protected...)
	}
	return globs, nil
}

// covers reports whether glob names the file or a folder above it, at any depth and in any letter case.
func covers(glob, file string) bool {
	glob = strings.Trim(strings.TrimPrefix(strings.TrimSpace(glob), "./"), "/")
	pattern := strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`,
		`\{`, `(`, `\}`, `)`, `,`, `|`, `\[!`, `[^`, `\[`, `[`, `\]`, `]`).Replace(regexp.QuoteMeta(glob))
	matched, err := regexp.MatchString(`(?is)(^|/)(`+pattern+`)(/|$)`, file)
	// A glob that cannot be read protects everything, rather than nothing.
	return matched || err != nil
}

// readWithin reads through the top folder, so that a link made since the check cannot lead out of it.
func readWithin(dir, relative string) ([]byte, error) {
	top, rest, _ := strings.Cut(relative, "/")
	root, err := os.OpenRoot(filepath.Join(dir, top))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(rest); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, model.Errorf(model.BadRequest, "%s is not a regular file", relative)
	case info.Size() == 0:
		return nil, model.Errorf(model.BadRequest, "%s is empty", relative)
	case info.Size() > maxUploadBytes:
		return nil, model.Errorf(model.TooLarge, "%s is larger than the limit of 50 MB", relative)
	}
	file, err := root.Open(rest)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return web.ReadBody(file, maxUploadBytes)
}
