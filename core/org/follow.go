package org

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"patchbay/base/model"
	files "patchbay/store/org"
)

const (
	// A file counts as settled when two looks in a row find it the same.
	lookInterval = 250 * time.Millisecond
	// A file saved only up to its tools list allows every tool, so losing the list takes more looks.
	looksToAllowAll = 8
)

// stamp stands for one version of a file. The zero stamp is a missing file.
type stamp struct{ info fs.FileInfo }

func stampOf(path string) stamp {
	info, _ := os.Stat(path)
	return stamp{info}
}

func (a stamp) equal(b stamp) bool {
	if a.info == nil || b.info == nil {
		return a.info == b.info
	}
	return a.info.Size() == b.info.Size() && a.info.ModTime().Equal(b.info.ModTime()) &&
		a.info.Mode() == b.info.Mode() && os.SameFile(a.info, b.info)
}

// watched is one file that is followed. Each settles by itself, so a busy one holds up no other.
type watched struct {
	stamp   stamp
	looks   int  // how many in a row found this stamp
	taken   bool // this version has been read and is in force, or is known to be broken
	file    *files.File
	problem *model.Problem // of the version on disk, while file is the last good one
}

type follower struct {
	org     *Org
	files   map[files.Place]*watched
	others  map[string]stamp // files whose change is news, but which are not read here
	current *Snapshot
}

func newFollower(o *Org, from *Snapshot) *follower {
	f := &follower{org: o, files: map[files.Place]*watched{}, current: from}
	for _, file := range from.all {
		f.files[files.Place{Kind: file.Kind, Path: file.Path}] = &watched{file: file}
	}
	f.others = f.stampOthers()
	// These may have changed since from was read.
	for path, now := range f.others {
		if now.info != nil && time.Since(now.info.ModTime()) < time.Since(from.readAt)+lookInterval {
			delete(f.others, path)
		}
	}
	return f
}

func (f *follower) stampOthers() map[string]stamp {
	o := f.org
	paths := []string{o.Keys.IndexPath(), o.Home.Settings}
	if f.current.Guarded {
		paths = append(paths, o.trustPath())
	}
	for _, role := range f.current.OnDisk().Roles {
		for _, skill := range role.Skills {
			paths = append(paths, o.files.SkillPath(skill))
		}
	}
	stamps := make(map[string]stamp, len(paths))
	for _, path := range paths {
		if _, done := stamps[path]; !done {
			stamps[path] = stampOf(path)
		}
	}
	return stamps
}

// look brings current up to date. After an edit of patchbay's own, which replaces
// files whole, nothing has to settle: written is then not nil, and names what it wrote.
func (f *follower) look(written []string) {
	began, found := time.Now(), map[files.Place]stamp{}
	for _, place := range f.org.files.Places() {
		if found[place] = stampOf(place.Path); f.files[place] == nil {
			f.files[place] = &watched{file: &files.File{Kind: place.Kind, Path: place.Path}}
		}
	}
	others := f.stampOthers()
	news := !maps.EqualFunc(f.others, others, stamp.equal)
	for place, w := range f.files {
		now, listed := found[place]
		if !now.equal(w.stamp) {
			w.stamp, w.looks, w.taken = now, 0, false
		}
		if written == nil {
			w.looks++
		} else if slices.Contains(written, place.Path) {
			w.looks, w.taken = looksToAllowAll, false
		}
		if !w.taken && (w.looks >= 2 || written != nil) {
			news = f.take(place, w) || news
		}
		if w.taken && !listed {
			delete(f.files, place)
		}
	}
	if f.others = others; !news {
		return
	}
	s, err := f.org.runnable(f.assemble())
	if err != nil {
		f.others = nil // try again at the next look
		return
	}
	s.readAt, f.current = began, s
}

// settled reports whether every file on disk has been taken.
func (f *follower) settled() bool {
	for _, w := range f.files {
		if !w.taken {
			return false
		}
	}
	return true
}

// take reads a settled file, and reports whether that changed anything.
func (f *follower) take(place files.Place, w *watched) bool {
	next := f.org.files.Read(place)
	if !stampOf(place.Path).equal(w.stamp) || w.looks < looksToAllowAll && mayBeHalfSaved(w.file, next, w.stamp) {
		return false
	}
	before := *w
	if w.taken, w.problem = true, nil; next.Problem != nil && w.file.Problem == nil && w.file.Data != nil {
		w.problem = next.Problem
	} else {
		w.file = next
	}
	return w.file != before.file || w.problem != before.problem
}

// mayBeHalfSaved reports whether next lacks what a file cut short would lack: its tools list, its server or all of it.
func mayBeHalfSaved(last, next *files.File, now stamp) bool {
	switch {
	case next.Problem != nil || now.info == nil:
		return false
	case next.Connector == nil:
		return last.Connector != nil || last.Role != nil && next.Role == nil
	}
	return last.Connector != nil && !last.Connector.Server.Tools.All() && next.Connector.Server.Tools.All()
}

func (f *follower) assemble() *Snapshot {
	var all []*files.File
	var problems []*model.Problem
	for _, place := range slices.SortedFunc(maps.Keys(f.files), func(a, b files.Place) int { return cmp.Compare(a.Path, b.Path) }) {
		w := f.files[place]
		if all = append(all, w.file); w.problem != nil {
			problems = append(problems, w.problem)
		}
	}
	s := f.org.assemble(all)
	s.Problems = append(problems, s.Problems...)
	return s
}
