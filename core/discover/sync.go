package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/client/registry"
	"patchbay/store/mirror"
)

const (
	// overlap is asked for again at each sync, since a change can become visible after its time stamp.
	overlap = 10 * time.Minute
	// turnWait is enough for a sync that was just stopped, or that has little to fetch, to end.
	turnWait   = 2 * time.Second
	maxServers = 500_000
	maxPages   = 50_000
)

// The marks of a server that is not in the usual state.
const (
	Unusable   = "unusable"
	Deprecated = "deprecated"
)

// openRegistry names the registry in use and its copy. It does no I/O.
func openRegistry(dirs home.Dirs) (*registry.Client, mirror.Store, error) {
	client, err := registry.New(cmp.Or(home.Getenv("PATCHBAY_REGISTRY_URL"), registry.Official))
	if err != nil {
		return nil, mirror.Store{}, fmt.Errorf("PATCHBAY_REGISTRY_URL: %w", err)
	}
	return client, mirror.At(dirs.Cache, client.Address()), nil
}

// Sync brings the local copy of the registry up to date, and tells progress how many servers
// it has fetched. The previous copy stays until the last page has come, and a sync that
// ends early is continued by the next.
func Sync(ctx context.Context, dirs home.Dirs, progress func(fetched int)) (model.Synced, error) {
	client, store, err := openRegistry(dirs)
	if err != nil {
		return model.Synced{}, err
	}
	update, err := begin(ctx, store)
	if err != nil {
		return model.Synced{}, err
	}
	defer update.Close()
	resumed := update.Position.Cursor != ""
	err = fetchPages(ctx, client, update, progress)
	// A registry may have forgotten the cursor that an earlier sync stopped at.
	if resumed && (model.Is(err, model.BadRequest) || model.Is(err, model.NotFound)) {
		if err = update.Restart(); err == nil {
			err = fetchPages(ctx, client, update, progress)
		}
	}
	if err != nil {
		return model.Synced{}, err
	}
	synced, err := update.Commit()
	synced.Registry = client.Address()
	return synced, err
}

// begin does not wait out another sync, which can take minutes and fills the same copy.
func begin(ctx context.Context, store mirror.Store) (*mirror.Update, error) {
	turn, cancel := context.WithTimeout(ctx, turnWait)
	defer cancel()
	update, err := store.Begin(turn)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = model.Errorf(model.Conflict, "another patchbay is syncing the registry").WithFix("let it finish: both use the same copy")
	}
	return update, err
}

// Summary words the outcome of a sync.
func Summary(synced model.Synced) string {
	return fmt.Sprintf("%s (%s new, %s updated, %s removed)", plain.Count(synced.Servers, "server"),
		plain.Number(synced.Added), plain.Number(synced.Updated), plain.Number(synced.Removed))
}

func fetchPages(ctx context.Context, client *registry.Client, update *mirror.Update, progress func(int)) error {
	since := update.Position.Since
	if !since.IsZero() {
		since = since.Add(-overlap)
	}
	for seen := map[string]bool{}; ; {
		cursor := update.Position.Cursor
		if seen[cursor] || len(seen) == maxPages || update.Gathered() > maxServers {
			if err := update.Restart(); err != nil {
				return err
			}
			return model.Errorf(model.TooLarge, "the listing of %s does not end: it repeats a page, or has more than 500,000 servers", client.Address())
		}
		seen[cursor] = true
		page, err := client.List(ctx, since, cursor)
		if err != nil {
			return err
		}
		changes, err := changesOf(ctx, client, update, page.Releases)
		if err == nil {
			err = update.Append(changes, page.Next, page.Time)
		}
		if err != nil {
			return err
		}
		progress(update.Gathered())
		if page.Next == "" {
			return nil
		}
	}
}

func changesOf(ctx context.Context, client *registry.Client, update *mirror.Update, releases []registry.Release) ([]mirror.Change, error) {
	var changes []mirror.Change
	for _, release := range releases {
		name := release.Server.Name
		if !serverName().MatchString(name) {
			continue
		}
		if release.Superseded {
			// Deleting the latest version promotes an earlier one, which the registry need not send again.
			held, has := update.Current(name)
			if release.Status != registry.Deleted || !has || held.Version != release.Server.Version {
				continue
			}
			latest, err := client.Latest(ctx, name)
			if err == nil {
				release = latest
			} else if !model.Is(err, model.NotFound) {
				return nil, err
			}
		}
		change := mirror.Change{Row: mirror.Row{Name: name}}
		if release.Status != registry.Deleted {
			change = mirror.Change{Row: rowOf(release), Details: model.JSON(release)}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func rowOf(release registry.Release) mirror.Row {
	entry := entriesOf(release)[0]
	row := mirror.Row{
		Name:        release.Server.Name,
		ID:          entry.ID,
		Version:     plain.Brief(release.Server.Version, 255),
		Category:    entry.Category,
		Description: entry.Description,
	}
	if entry.Name != entry.ID {
		row.Title = entry.Name
	}
	switch {
	case entry.Unusable != "":
		row.Mark = Unusable
	case release.Status == registry.Deprecated:
		row.Mark = Deprecated
	}
	return row
}
