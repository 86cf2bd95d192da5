package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/proc"
)

// The limits on the part of a repository that is read.
const (
	MaxBytes = 50_000_000
	MaxFiles = 20_000

	maxDepth = 100
)

// Tree is one folder of a clone. Its methods are those of io/fs, with names relative to that folder.
type Tree struct {
	nodes   map[string]*node
	objects *proc.Process
	replies *bufio.Reader
	release func() bool
}

// Tree lists the folder dir ("" for the root), and refuses it past the limits. The caller must Close it.
func (c *Clone) Tree(ctx context.Context, dir string) (*Tree, error) {
	tree := &Tree{nodes: map[string]*node{".": {mode: fs.ModeDir}}}
	if err := tree.list(ctx, c, dir); err != nil {
		return nil, err
	}
	objects, err := proc.Start(c.command("cat-file", "--batch"))
	if err != nil {
		return nil, err
	}
	tree.objects, tree.replies = objects, bufio.NewReader(objects.Stdout)
	tree.release = context.AfterFunc(ctx, func() { end(objects) })
	return tree, nil
}

// list reads the listing as it comes, since a tiny repository can describe billions of files.
func (t *Tree) list(ctx context.Context, clone *Clone, dir string) error {
	args := []string{"ls-tree", "-r", "-l", "-z", "HEAD"}
	if dir != "" {
		args = append(args, "--", dir)
	}
	lister, err := proc.Start(clone.command(args...))
	if err != nil {
		return err
	}
	defer end(lister)
	defer context.AfterFunc(ctx, func() { end(lister) })()
	reader := bufio.NewReader(lister.Stdout)
	files, bytes := 0, int64(0)
	for {
		record, err := reader.ReadString(0)
		if err != nil {
			break
		}
		about, name, _ := strings.Cut(strings.TrimSuffix(record, "\x00"), "\t")
		if name == dir {
			return model.Errorf(model.BadRequest, "%s is a file or a link, not a folder", dir)
		}
		file := parseNode(about)
		if files, bytes = files+1, bytes+file.size; files > MaxFiles || bytes > MaxBytes {
			return model.Errorf(model.TooLarge, "the repository holds more than 50 MB or 20,000 files there").
				WithFix("name the folder that holds the skills, with --path")
		}
		name = strings.TrimPrefix(name, dir+"/")
		// git's own objects can name a file "..".
		if fs.ValidPath(name) && strings.Count(name, "/") < maxDepth {
			t.add(name, file)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if files == 0 && dir != "" {
		return model.Errorf(model.NotFound, "the repository has no folder %s", dir).WithFix("check the path and its letter case")
	}
	return nil
}

func parseNode(about string) *node {
	var mode, kind, size string
	file := &node{mode: fs.ModeIrregular}
	_, _ = fmt.Sscan(about, &mode, &kind, &file.object, &size)
	file.size, _ = strconv.ParseInt(size, 10, 64)
	switch mode {
	case "100644", "100664":
		file.mode = 0o644
	case "100755":
		file.mode = 0o755
	case "120000":
		file.mode = fs.ModeSymlink
	}
	return file
}

func (t *Tree) add(name string, child *node) {
	if t.nodes[name] != nil {
		return
	}
	t.add(path.Dir(name), &node{mode: fs.ModeDir})
	child.name, t.nodes[name] = path.Base(name), child
	parent := t.nodes[path.Dir(name)]
	parent.children = append(parent.children, fs.FileInfoToDirEntry(child))
}

// ReadDir lists a folder, sorted by name.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	dir := t.nodes[name]
	if dir == nil {
		return nil, fs.ErrNotExist
	}
	slices.SortFunc(dir.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return dir.children, nil
}

// ReadFile returns a regular file's bytes as they were committed.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	file := t.nodes[name]
	if file == nil || !file.mode.IsRegular() {
		return nil, fs.ErrNotExist
	}
	if _, err := io.WriteString(t.objects.Stdin, file.object+"\n"); err != nil {
		return nil, err
	}
	header, err := t.replies.ReadString('\n')
	if err != nil || header != fmt.Sprintf("%s blob %d\n", file.object, file.size) {
		return nil, fmt.Errorf("git did not hand over %s", name)
	}
	data := make([]byte, file.size+1)
	_, err = io.ReadFull(t.replies, data)
	return data[:file.size], err
}

// Close ends the git process that serves the files.
func (t *Tree) Close() {
	t.release()
	end(t.objects)
}

// end closes the output first, which stops at once a git that still has much to say.
func end(process *proc.Process) {
	_, _ = process.Stdout.Close(), process.Stderr.Close()
	process.Stop()
}

// node is a file or folder, and its fs.FileInfo.
type node struct {
	name, object string
	mode         fs.FileMode
	size         int64
	children     []fs.DirEntry
}

func (n *node) Name() string       { return n.name }
func (n *node) Size() int64        { return n.size }
func (n *node) Mode() fs.FileMode  { return n.mode }
func (n *node) ModTime() time.Time { return time.Time{} }
func (n *node) IsDir() bool        { return n.mode.IsDir() }
func (n *node) Sys() any           { return nil }
