package toolset

import (
	"sync/atomic"

	"patchbay/base/model"
)

// derived keeps what was worked out from a list of tools for as long as the source returns
// that same slice. This is why the cost of a call does not grow with the number of tools.
type derived[T any] struct {
	last atomic.Pointer[derivation[T]]
}

type derivation[T any] struct {
	from  []model.Tool
	value T
}

func (d *derived[T]) of(tools []model.Tool, derive func([]model.Tool) T) T {
	last := d.last.Load()
	if last == nil || !SameSlice(last.from, tools) {
		last = &derivation[T]{tools, derive(tools)}
		d.last.Store(last)
	}
	return last.value
}

// SameSlice reports whether a and b are one list, without a look at its items.
func SameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
