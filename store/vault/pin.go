package vault

import (
	"context"
	"slices"
	"strings"
)

// A pin is an item that holds another item's revision, which is otherwise only in the index.
const pinPrefix = "revision/"

func isPin(name string) bool { return strings.HasPrefix(name, pinPrefix) }

// Pin makes the present revisions of items outlast a lost index, for a caller that keeps
// something under them. A pin goes when its item is saved again or removed.
func (v *Vault) Pin(ctx context.Context, names ...string) error {
	index, err := v.OpenIndex(ctx)
	if err != nil || !slices.ContainsFunc(names, index.Has) {
		return err
	}
	kind, err := v.choose(ctx)
	if err != nil {
		return err
	}
	return v.editIndex(ctx, func(file *indexFile) error {
		revisions, pins := *file.revisions(kind), map[string]string{}
		for _, name := range names {
			if revision := revisions[name]; revision != "" {
				pins[pinPrefix+name] = revision
			}
		}
		return v.write(ctx, kind, revisions, pins)
	})
}

// unpin adds to values the removal of their pins. With no list to go by, any of them may have one.
func unpin(values, revisions map[string]string) {
	var pins []string
	for name := range values {
		if revisions == nil || revisions[pinPrefix+name] != "" {
			pins = append(pins, pinPrefix+name)
		}
	}
	for _, pin := range pins {
		values[pin] = ""
	}
}

// readPins returns the values of the pins among names.
func readPins(ctx context.Context, from backend, names []string) (map[string]string, error) {
	pins := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isPin(name) })
	if len(pins) == 0 {
		return nil, nil
	}
	return from.get(ctx, pins)
}
