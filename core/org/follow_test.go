package org

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"patchbay/base/model"
)

// looker drives a follower one look at a time, so that no test waits for the clock.
type looker struct {
	fixture
	*follower
}

func following(f fixture) looker {
	l := looker{f, newFollower(f.Org, f.runs())}
	l.looks(3)
	return l
}

// looks reports whether any of n looks found news.
func (l looker) looks(n int) bool {
	before := l.current
	for range n {
		l.look(nil)
	}
	return l.current != before
}

func (l looker) tools() []string {
	c, err := l.current.Connector("docs")
	l.must(err)
	return c.Server.Tools
}

func withDocs(t *testing.T) looker {
	f := newFixture(t)
	f.write("catalog/docs.yaml", entry("docs", "command: x\n  tools: [a, b]"))
	return following(f)
}

func TestAChangeIsTakenOnceItHasSettled(t *testing.T) {
	l := withDocs(t)
	l.equal(l.looks(20), false)
	l.write("catalog/docs.yaml", entry("docs", "command: x\n  tools: [a]"))
	l.equal(l.looks(1), false)
	l.write("catalog/busy.yaml", "# another file is still being written")
	l.equal(l.looks(1), true)
	l.equal(l.tools(), []string{"a"})
}

func TestAFileCaughtBeforeItsToolsAllowsNothingMore(t *testing.T) {
	l := withDocs(t)
	for _, half := range []string{"", "id: docs\ntype: mcp\n", entry("docs", "command: x")} {
		l.write("catalog/docs.yaml", half)
		l.looks(looksToAllowAll - 1)
		l.equal(l.tools(), []string{"a", "b"})
	}
	l.looks(1)
	l.equal(l.tools(), []string(nil))
}

func TestABrokenFileKeepsItsLastGoodState(t *testing.T) {
	l := withDocs(t)
	l.write("catalog/docs.yaml", "id: [")
	l.looks(2)
	l.equal(l.tools(), []string{"a", "b"})
	l.equal(len(l.current.Problems), 1)

	l.must(os.Remove(filepath.Join(l.Dir, "catalog", "docs.yaml")))
	l.looks(2)
	_, err := l.current.Connector("docs")
	l.equal([]any{model.Is(err, model.NotFound), len(l.current.Problems)}, []any{true, 0})
}

func TestTheVaultAndApprovalsAreNews(t *testing.T) {
	l := following(underGit(t))
	l.must(l.Keys.Set(t.Context(), "SOME_KEY", "value"))
	l.equal(l.looks(1), true)
	l.write("catalog/docs.yaml", entry("docs", "command: good\n  tools: [a, b, c]"))
	l.looks(3)
	l.equal(l.tools(), []string{"a", "b"})
	l.must(l.Trust(t.Context(), l.current.Waiting))
	l.looks(1)
	l.equal(l.tools(), []string{"a", "b", "c"})
}

func TestFollowMissesNoChangeMadeBeforeItStarts(t *testing.T) {
	f := newFixture(t)
	from := f.runs()
	f.must(f.Allow(t.Context(), "notes", model.Only(nil)))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	f.Follow(ctx, from, func(s *Snapshot) {
		if notes, _ := s.Connector("notes"); notes.Server.Tools.None() {
			cancel()
		}
	})
	f.equal(ctx.Err().Error(), context.Canceled.Error())
}

func TestSettleDeliversAnotherProcessEditToEveryFollower(t *testing.T) {
	f := newFixture(t)
	other, err := Open(t.Context(), Options{Home: f.Home})
	f.must(err)
	var following sync.WaitGroup
	t.Cleanup(following.Wait)
	var latest [3]atomic.Pointer[Snapshot]
	for i := range latest {
		from := f.runs()
		following.Go(func() { f.Follow(t.Context(), from, latest[i].Store) })
	}
	for listening := 0; listening < len(latest); time.Sleep(time.Millisecond) {
		f.watch.mu.Lock()
		listening = len(f.watch.listeners)
		f.watch.mu.Unlock()
	}
	for _, tools := range []model.Allowlist{{"a"}, {"b"}, nil, {"c"}} {
		f.must(other.Allow(t.Context(), "notes", tools))
		f.Settle()
		for i := range latest {
			notes, _ := latest[i].Load().Connector("notes")
			f.equal(notes.Server.Tools, tools)
		}
	}
}
