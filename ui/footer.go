package ui

import (
	"slices"
	"strings"
)

// Footer shows keys on one line, and knows which of them a click hit.
type Footer struct {
	keys []Key
	ends []int
}

// View draws keys, then last. When room runs out it drops keys from the end, and keeps last.
func (f *Footer) View(keys, last []Key, width int) string {
	const gap = "   "
	f.keys, f.ends = nil, nil
	room := width + len(gap)
	size := func(key Key) int { return Width(key.Label()) + 1 + Width(key.Help) + len(gap) }
	for _, key := range last {
		room -= size(key)
	}
	for _, key := range keys {
		if room -= size(key); room < 0 {
			break
		}
		f.keys = append(f.keys, key)
	}
	f.keys = append(f.keys, last...)
	hints, end := make([]string, len(f.keys)), 0
	for i, key := range f.keys {
		end += size(key)
		hints[i], f.ends = Hint(key.Label(), key.Help), append(f.ends, end-1)
	}
	return Pad(strings.Join(hints, gap), width)
}

// At is the key drawn at a column.
func (f *Footer) At(x int) (Key, bool) {
	if i := slices.IndexFunc(f.ends, func(end int) bool { return x < end }); i >= 0 {
		return f.keys[i], true
	}
	return Key{}, false
}
