package grants

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"patchbay/base/model"
)

func issue(t *testing.T, s *Store, name string, created time.Time) (string, *Grant) {
	t.Helper()
	key, grant, err := s.Issue(t.Context(), "/org", model.Connection{Name: name, CreatedAt: created, ExpiresAt: created.Add(time.Hour)})
	if err != nil {
		t.Fatal(err)
	}
	return key, grant
}

func TestOnlyTheHashIsStored(t *testing.T) {
	s := Open(t.TempDir())
	key, grant := issue(t, s, "bot", time.Now())
	data, err := os.ReadFile(s.path(grant.ID))
	if err != nil || strings.Contains(string(data), strings.TrimPrefix(key, keyPrefix)[:16]) {
		t.Fatalf("the file holds the key, or cannot be read: %v", err)
	}
	if found, err := s.ByKey(key); err != nil || found.Name != "bot" {
		t.Fatalf("ByKey = %v, %v", found, err)
	}
	for _, wrong := range []string{"", key + "0", grant.Hash, grant.ID} {
		if _, err := s.ByKey(wrong); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("ByKey(%q) = %v", wrong, err)
		}
	}
}

func TestRevocationReachesAnotherStoreAndALateUseLeavesNothing(t *testing.T) {
	state := t.TempDir()
	daemon := Open(state)
	key, grant := issue(t, daemon, "bot", time.Now())
	if err := daemon.MarkUsed(grant.ID); err != nil {
		t.Fatal(err)
	}
	if list, _ := daemon.List("/org"); len(list) != 1 || list[0].LastUsedAt.IsZero() {
		t.Fatalf("the use is not listed: %+v", list)
	}
	if err := errors.Join(Open(state).Revoke(grant.ID), daemon.MarkUsed(grant.ID)); err != nil {
		t.Fatal(err)
	}
	if _, err := daemon.ByKey(key); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a revoked key gives %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(daemon.dir, idPrefix+"*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestANameIsTakenUntilItsKeyExpires(t *testing.T) {
	s, now := Open(t.TempDir()), time.Now()
	issue(t, s, "Bot", now)
	if _, _, err := s.Issue(t.Context(), "/org", model.Connection{Name: "bot", CreatedAt: now}); !model.Is(err, model.Exists) {
		t.Fatalf("a second bot gives %v", err)
	}
	_, later := issue(t, s, "bot", now.Add(2*time.Hour))
	if list, _ := s.List("/org"); len(list) != 1 || list[0].ID != later.ID {
		t.Errorf("list = %+v", list)
	}
	if list, _ := s.List("/other"); len(list) != 0 {
		t.Errorf("another org lists %+v", list)
	}
}

func TestADamagedFileHidesNoOther(t *testing.T) {
	s := Open(t.TempDir())
	key, broken := issue(t, s, "broken", time.Now())
	issue(t, s, "whole", time.Now())
	for content, want := range map[string]string{`{"version":`: "damaged", `{"version":2}`: "newer patchbay", `{}`: "damaged"} {
		if err := os.WriteFile(s.path(broken.ID), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		list, err := s.List("/org")
		if len(list) != 1 || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), broken.ID) {
			t.Errorf("%s: list = %+v, %v", content, list, err)
		}
		if _, err := s.ByKey(key); err == nil {
			t.Errorf("%s still opens", content)
		}
	}
}

func TestVersion1Opens(t *testing.T) {
	grant, err := Open("testdata/v1").ByKey("pb_agent_sample")
	if err != nil || grant.Name != "triage" || grant.Writes[0] != "notes.write" || grant.ExpiresAt.Day() != 8 {
		t.Errorf("grant = %+v, %v", grant, err)
	}
	notes, err := OpenNotebook("testdata/v1").Read()
	if err != nil || notes.Account.Email != "owner@example.test" || notes.Known[0].SavedAs != "MASHEEV_TOKEN_SETUP" {
		t.Errorf("notes = %+v, %v", notes, err)
	}
}

func TestUpdatesAtOnceLoseNothing(t *testing.T) {
	state := t.TempDir()
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			return OpenNotebook(state).Update(t.Context(), func(n *Notes) {
				n.Known = append(n.Known, Known{Connection: model.Connection{ID: fmt.Sprint(i)}})
			})
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if notes, err := OpenNotebook(state).Read(); err != nil || len(notes.Known) != 8 {
		t.Errorf("notes = %+v, %v", notes, err)
	}
}
