// Package org holds the rules of an org: its connectors and roles, their edits, and what may run.
package org

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/core/auth"
	"patchbay/core/connect"
	"patchbay/core/keys"
	"patchbay/core/pool"
	"patchbay/store/cache"
	files "patchbay/store/org"
	"patchbay/store/settings"
)

// Options say which org to open. The zero value means the user's default one.
type Options struct {
	Home   home.Dirs
	Dir    string // as given to --org
	Prompt keys.Prompt
}

// Org is an org together with the home, vault and cache that it is used with. It is safe for concurrent use.
type Org struct {
	Home   home.Dirs
	Dir    string
	Keys   *keys.Keys
	Auth   *auth.Auth
	Dialer *connect.Dialer
	Cache  *cache.Tools

	files *files.Dir
	// state is the path, less its extension, of this org's private files.
	state string
	watch *watch
}

// Open opens an org. The home's own is created on first use; any other has to exist.
func Open(ctx context.Context, options Options) (*Org, error) {
	o, err := locate(options)
	if err != nil {
		return nil, err
	}
	if o.Dir == o.Home.Org {
		if err := o.createOnFirstUse(ctx); err != nil {
			return nil, err
		}
	}
	return o, o.checkExists()
}

// At opens the org in another folder, with the same home and vault.
func (o *Org) At(dir string) (*Org, error) {
	other := *o
	if err := other.moveTo(dir); err != nil {
		return nil, err
	}
	if other.Dir == o.Dir {
		return o, nil
	}
	return &other, other.checkExists()
}

func locate(options Options) (o *Org, err error) {
	o = &Org{Home: options.Home}
	if o.Home == (home.Dirs{}) {
		if o.Home, err = home.Find(); err != nil {
			return nil, err
		}
	}
	dir := cmp.Or(options.Dir, home.Getenv("PATCHBAY_ORG"))
	if dir == "" {
		if dir, err = settings.Org(o.Home); err != nil {
			return nil, err
		}
	}
	o.Keys = keys.Open(o.Home, options.Prompt)
	o.Auth = auth.New(o.Home, o.Keys)
	o.Dialer = connect.New(o.Keys, o.Auth)
	o.Dialer.Literals = literals
	return o, o.moveTo(cmp.Or(dir, o.Home.Org))
}

func (o *Org) moveTo(dir string) (err error) {
	if o.Dir, err = home.Abs(dir); err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(RealPath(o.Dir)))
	o.state = filepath.Join(o.Home.State, "orgs", hex.EncodeToString(sum[:8]))
	o.files, o.watch, o.Cache = &files.Dir{Path: o.Dir}, &watch{}, cache.Open(o.Home, o.Dir)
	return nil
}

// RealPath follows the symlinks in an absolute path, as far as it exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}

func (o *Org) checkExists() error {
	info, err := os.Stat(o.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return model.Errorf(model.NotFound, "there is no org at %s", o.Dir).WithFix("check the path, or create one with `patchbay init --org %s`", o.Dir)
	case err != nil:
		return model.Errorf(model.BadRequest, "cannot open the org: %w", err)
	case !info.IsDir():
		return model.Errorf(model.BadRequest, "%s is a file, and an org is a folder", o.Dir).WithFix("name the folder that holds catalog/ and roles/")
	}
	return nil
}

// Pool makes an empty pool whose stdio servers run in dir, or in our own folder if that is "".
func (o *Org) Pool(dir string) *pool.Pool { return pool.New(o.Dialer, o.Cache, dir) }

// Lock keeps other writers out of the org. The edits of this package take it themselves.
func (o *Org) Lock(ctx context.Context) (unlock func(), err error) {
	return safefile.Lock(ctx, o.state+".lock")
}

func (o *Org) trustPath() string { return o.state + ".json" }

// DefaultDir is the org of a patchbay that is told of none.
func (o *Org) DefaultDir() string {
	named, _ := settings.Org(o.Home)
	dir, _ := home.Abs(cmp.Or(named, o.Home.Org))
	return dir
}

// Flag is what a command line needs to open this org: nothing, if it is the default.
func (o *Org) Flag() []string {
	if o.Dir == o.DefaultDir() {
		return nil
	}
	return []string{"--org", o.Dir}
}
