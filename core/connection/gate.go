package connection

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/store/grants"
)

// The times of a gate.
const (
	// lookInterval is how soon an open stream ends after a revocation. A request is checked as it comes.
	lookInterval = 250 * time.Millisecond
	// markInterval is how far behind the recorded last use may be.
	markInterval = 30 * time.Second
	serverIdle   = 5 * time.Minute
	accessIdle   = 30 * time.Minute
)

// Gate lets the holders of local agent keys in.
type Gate struct {
	// Stopping, if set before the first Admit, ends when a shutdown begins: see task.Options.
	Stopping context.Context

	connections *Connections
	dir         string
	log         func(line string)

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	open     map[string]*Access // by connection id
	watching bool
}

// Gate makes a gate whose stdio servers run in dir. log gets their stderr, and may be nil. It does no I/O.
func (c *Connections) Gate(dir string, log func(line string)) *Gate {
	g := &Gate{connections: c, dir: dir, log: log, open: map[string]*Access{}}
	g.ctx, g.stop = context.WithCancel(context.Background())
	return g
}

// Admit checks a key. It is for every request; a refusal is model.Unauthorized. Release the access when the request ends.
func (g *Gate) Admit(key string) (*Access, error) {
	if key == "" {
		return nil, model.Errorf(model.Unauthorized, "the request has no agent key").
			WithFix("send it as Authorization: Bearer; if the client takes it from a variable, check that the variable is set")
	}
	return g.admit(g.connections.grants.ByKey(key))
}

// AdmitNamed is Admit for the owner's own processes, which need no key to hold themselves to a grant.
// They are admitted once, so the access itself checks each of their requests.
func (g *Gate) AdmitNamed(nameOrID string) (*Access, error) {
	if nameOrID == "" {
		return nil, errNoName()
	}
	// A damaged file matters only if it is the one asked for, which then is not found.
	list, listErr := g.connections.grants.List(g.connections.folder())
	found, err := pick(list, model.Workspace{Slug: model.LocalWorkspace}, nameOrID)
	if err != nil {
		return nil, errors.Join(err, listErr)
	}
	access, err := g.admit(g.connections.grants.ByID(found.ID))
	if err == nil {
		access.checksItself.Store(true)
	}
	return access, err
}

func (g *Gate) admit(grant *grants.Grant, err error) (*Access, error) {
	if err := g.judge(grant, err); err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return nil, errClosed()
	}
	access := g.open[grant.ID]
	if access == nil {
		access = newAccess(g, grant.Connection)
		g.open[grant.ID] = access
	}
	if !g.watching {
		g.watching = true
		g.running.Go(g.watch)
	}
	access.holders++
	access.usedAt = time.Now()
	return access, nil
}

// judge says whether a grant, as just read, lets its key in.
func (g *Gate) judge(grant *grants.Grant, err error) error {
	const fix = "ask the person for a new key"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return model.Errorf(model.Unauthorized, "the agent key is unknown or has been revoked").WithFix(fix)
	case err != nil:
		return model.Errorf(model.Unauthorized, "the agent key's grant cannot be read").WithFix("the person can see why with `patchbay connections list`")
	case grant.Org != g.connections.folder():
		return model.Errorf(model.Unauthorized, "the agent key was issued for another org").WithFix("ask the person to serve that org, or for a new key")
	case grant.Expired(time.Now()):
		return model.Errorf(model.Unauthorized, "the agent key has expired").WithFix(fix)
	}
	return nil
}

func errClosed() error { return model.Errorf(model.ShuttingDown, "patchbay is shutting down") }

// watch does what no request waits for, for as long as an access is open.
func (g *Gate) watch() {
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	for open := true; open; {
		select {
		case <-ticker.C:
		case <-g.ctx.Done():
		}
		open = g.look(time.Now())
	}
}

// look records uses, and ends each access that is revoked, expired or long idle. It reports whether any is left.
func (g *Gate) look(now time.Time) bool {
	var used, live []*Access
	g.mu.Lock()
	for _, access := range g.open {
		idle := access.holders == 0 && now.Sub(access.usedAt) > accessIdle
		if idle || g.ctx.Err() != nil {
			g.end(access, errClosed())
		} else {
			live = append(live, access)
		}
		if access.usedAt.After(access.markedAt) && (now.Sub(access.markedAt) > markInterval || access.ctx.Err() != nil) {
			access.markedAt, used = now, append(used, access)
		}
	}
	g.mu.Unlock()

	for _, access := range used {
		if err := g.connections.grants.MarkUsed(access.Connection.ID); err != nil && g.log != nil {
			g.log("warning: the last use of " + access.Connection.Name + " was not recorded: " + err.Error())
		}
	}
	refusals := map[*Access]error{}
	for _, access := range live {
		if err := access.check(); err != nil {
			refusals[access] = err
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for access, refusal := range refusals {
		g.end(access, refusal)
	}
	g.watching = len(g.open) > 0
	return g.watching
}

// end cancels an access's calls and stops its servers. The caller holds the lock.
func (g *Gate) end(access *Access, why error) {
	delete(g.open, access.Connection.ID)
	access.cancel(why)
	g.running.Go(access.close)
}

// Close ends every access, and returns when their servers have stopped.
func (g *Gate) Close() {
	g.mu.Lock()
	g.stop()
	g.mu.Unlock()
	g.running.Wait()
}
