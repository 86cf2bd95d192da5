// Package org reads and edits the files of an org.
package org

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"patchbay/base/model"
	"patchbay/store/yamledit"
)

const (
	catalogDir = "catalog"
	rolesDir   = "roles"
	modelsFile = "models.yaml"
	infoFile   = "org.yaml"
	// filesPerReader is about where another goroutine starts to pay.
	filesPerReader = 16
)

// Kind says what a file describes.
type Kind int

// The kinds of file that make up the loaded org.
const (
	CatalogFile Kind = iota
	RoleFile
	ModelsFile
)

// File is one file as it was read. It is shared, and so never changed.
type File struct {
	Kind Kind
	Path string
	Data []byte
	// ID is the id: or role: field. It is empty in a file too broken to tell.
	ID   string
	Type string // of a catalog entry
	// Problem says why none of Connector, Role and Models is set.
	Problem   *model.Problem
	Connector *model.Connector // nil also for an entry that is no MCP server
	Role      *model.Role
	Models    *model.Models

	IDLine, MCPLine, SkillsLine int
}

// Stem is the file's name without its extension.
func (f *File) Stem() string {
	return strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))
}

// Dir is an org's folder. It remembers what it parsed, so reading again costs little.
type Dir struct {
	Path   string
	parsed sync.Map // path to *File
}

// Place is where a file of some kind is, or would be.
type Place struct {
	Kind Kind
	Path string
}

// PlaceOf is where a new catalog entry or role goes.
func (d *Dir) PlaceOf(kind Kind, id string) Place {
	if kind == RoleFile {
		return Place{kind, filepath.Join(d.Path, rolesDir, id+".yaml")}
	}
	return Place{kind, filepath.Join(d.Path, catalogDir, id+".yaml")}
}

// ModelsPlace is where models.yaml is.
func (d *Dir) ModelsPlace() Place { return Place{ModelsFile, filepath.Join(d.Path, modelsFile)} }

// SkillPath is where a skill's SKILL.md is.
func (d *Dir) SkillPath(id string) string { return filepath.Join(d.Path, "skills", id, "SKILL.md") }

// Places lists the files to read, in name order. A folder that cannot be listed stands for itself, and reads as a problem.
func (d *Dir) Places() []Place {
	var places []Place
	for kind, name := range []string{CatalogFile: catalogDir, RoleFile: rolesDir} {
		for _, path := range yamlFiles(filepath.Join(d.Path, name)) {
			places = append(places, Place{Kind(kind), path})
		}
	}
	return append(places, d.ModelsPlace())
}

func yamlFiles(dir string) []string {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []string{dir}
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		// Hidden files are what editors and macOS leave beside the real ones.
		if ext := strings.ToLower(filepath.Ext(name)); (ext == ".yaml" || ext == ".yml") && name[0] != '.' && !entry.IsDir() {
			paths = append(paths, dir+string(filepath.Separator)+name)
		}
	}
	return paths
}

// ReadAll reads every file.
func (d *Dir) ReadAll() []*File {
	places := d.Places()
	files := make([]*File, len(places))
	var next atomic.Int64
	read := func() {
		for i := int(next.Add(1)) - 1; i < len(places); i = int(next.Add(1)) - 1 {
			files[i] = d.Read(places[i])
		}
	}
	var readers sync.WaitGroup
	for range min(len(places)/filesPerReader, runtime.GOMAXPROCS(0)-1) {
		readers.Go(read)
	}
	read()
	readers.Wait()
	return files
}

// Read reads one file. One that is missing or empty describes nothing and has no problem.
func (d *Dir) Read(place Place) *File {
	data, problem := yamledit.ReadFile(place.Path)
	if problem != nil {
		return &File{Kind: place.Kind, Path: place.Path, Problem: problem}
	}
	if known, ok := d.parsed.Load(place.Path); ok && bytes.Equal(known.(*File).Data, data) {
		return known.(*File)
	}
	file := parseFile(place, data)
	d.parsed.Store(place.Path, file)
	return file
}

// UnderGit reports whether a pull can change the org: it, or a folder or file that it links to, is inside a work tree.
func (d *Dir) UnderGit() bool {
	names := []string{"", catalogDir, rolesDir, modelsFile}
	for _, folder := range []string{catalogDir, rolesDir} {
		entries, _ := os.ReadDir(filepath.Join(d.Path, folder)) // of a folder that cannot be listed, nothing runs
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 {
				names = append(names, filepath.Join(folder, entry.Name()))
			}
		}
	}
	checked := map[string]bool{}
	for _, name := range names {
		dir, err := filepath.EvalSymlinks(filepath.Join(d.Path, name))
		for ; err == nil && !checked[dir]; dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
				return true
			}
			checked[dir] = true
		}
	}
	return false
}
