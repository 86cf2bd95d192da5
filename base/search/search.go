// Package search finds rows by a few typed letters.
//
// Each word of a query must match, in any letter case: fuzzily in a row's name, or within one
// word of the row's text. Letters scattered over a long text would match nearly every row.
package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"
)

// A word found whole in a name outranks any fuzzy match.
const (
	wholeInName = 1 << 20
	isTheName   = 1 << 22
	// The library's score grows threefold with each adjacent letter, and overflows on a long word.
	maxFuzzyScore = 1 << 16
)

// mostScored bounds the names that the fuzzy matcher ranks for one word. The longer ones past it still match, and come last.
const mostScored = 2000

// A word of a text is matched fuzzily by this many letters or more, and among this many rows or fewer.
// Past either, it would bury the good matches and slow the typing.
const leastLetters, mostRows = 3, 10000

// Index holds rows ready for many queries.
type Index struct{ rows []row }

type row struct{ name, lowerName, lowerText string }

type hit struct{ row, score int }

// New indexes n rows.
func New(n int, fields func(i int) (name, text string)) *Index {
	rows := make([]row, n)
	for i := range rows {
		name, text := fields(i)
		rows[i] = row{name, strings.ToLower(name), strings.ToLower(text)}
	}
	return &Index{rows}
}

// Find returns the positions of the rows that match, best first. An empty query gives all, in order.
func (x *Index) Find(query string) []int {
	hits := make([]hit, len(x.rows))
	for i := range hits {
		hits[i].row = i
	}
	for _, word := range words(query) {
		hits = x.narrow(hits, word)
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(b.score-a.score, a.row-b.row) })
	found := make([]int, len(hits))
	for i, h := range hits {
		found[i] = h.row
	}
	return found
}

// narrow keeps the hits that word matches. Only names that hold its letters apart go to the fuzzy matcher.
func (x *Index) narrow(hits []hit, word string) []hit {
	kept := hits[:0]
	var scattered []int // positions in kept
	for _, h := range hits {
		r := &x.rows[h.row]
		switch at := strings.Index(r.lowerName, word); {
		case r.lowerName == word:
			h.score += isTheName
		case at >= 0:
			h.score += wholeInName + placeScore(r.lowerName, at)
		case strings.Contains(r.lowerText, word):
		case holdsInOrder(r.lowerName, word):
			scattered = append(scattered, len(kept))
		case len(hits) <= mostRows && abbreviated(r.lowerText, word) >= 0:
			h.score -= 2 * maxFuzzyScore
		default:
			continue
		}
		kept = append(kept, h)
	}
	x.rank(kept, scattered, word)
	return kept
}

// rank adds the fuzzy score of word to the hits at these positions.
func (x *Index) rank(hits []hit, positions []int, word string) {
	var ofLength [256]int
	length := func(at int) int { return min(len(x.rows[hits[at].row].name), len(ofLength)-1) }
	for _, at := range positions {
		ofLength[length(at)]++
	}
	longest, room := 0, mostScored
	for ; longest < len(ofLength)-1 && room >= ofLength[longest]; longest++ {
		room -= ofLength[longest]
	}
	var names []string
	scored := positions[:0]
	for _, at := range positions {
		if length(at) == longest {
			room--
		}
		if length(at) < longest || length(at) == longest && room >= 0 {
			names, scored = append(names, x.rows[hits[at].row].name), append(scored, at)
		} else {
			hits[at].score -= maxFuzzyScore
		}
	}
	for _, match := range fuzzy.FindNoSort(word, names) {
		hits[scored[match.Index]].score += min(max(match.Score, -maxFuzzyScore), maxFuzzyScore)
	}
}

// placeScore prefers a match at the start of a name, then at the start of a word, then a short name.
func placeScore(name string, at int) int {
	before, _ := utf8.DecodeLastRuneInString(name[:at])
	switch {
	case at == 0:
		return 200 - len(name)
	case !unicode.IsLetter(before):
		return 100 - len(name)
	}
	return -len(name)
}

func holdsInOrder(name, word string) bool {
	for _, letter := range word {
		at := strings.IndexRune(name, letter)
		if at < 0 {
			return false
		}
		name = name[at+utf8.RuneLen(letter):]
	}
	return true
}

// abbreviated finds a word of text that starts like short and holds its letters in order, or returns -1.
func abbreviated(text, short string) int {
	first, size := utf8.DecodeRuneInString(short)
	for at := 0; len(short) >= leastLetters; at += size {
		next := strings.IndexRune(text[at:], first)
		if next < 0 {
			break
		}
		at += next
		if before, _ := utf8.DecodeLastRuneInString(text[:at]); unicode.IsLetter(before) {
			continue
		}
		word := text[at:]
		if end := strings.IndexFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
			word = word[:end]
		}
		if holdsInOrder(word, short) {
			return at
		}
	}
	return -1
}

func words(query string) []string {
	return strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

// Filter returns the items that match one query, best first.
func Filter[T any](items []T, query string, fields func(T) (name, text string)) []T {
	found := New(len(items), func(i int) (string, string) { return fields(items[i]) }).Find(query)
	kept := make([]T, len(found))
	for i, at := range found {
		kept[i] = items[at]
	}
	return kept
}

// InName returns the byte offsets of the letters of a name that query matches.
func InName(query, name string) []int { return matched(query, name, true) }

// InText is InName for a row's text, where a word of the query matches within one word.
func InText(query, text string) []int { return matched(query, text, false) }

func matched(query, s string, scattered bool) []int {
	var offsets []int
	lower := strings.ToLower(s)
	for _, word := range words(query) {
		// A few letters change their size with their case, which would shift the offsets.
		if at := strings.Index(lower, word); at >= 0 && len(lower) == len(s) {
			for i := range word {
				offsets = append(offsets, at+i)
			}
		} else if scattered {
			for _, match := range fuzzy.FindNoSort(word, []string{s}) {
				offsets = append(offsets, match.MatchedIndexes...)
			}
		} else if at := abbreviated(lower, word); at >= 0 && len(lower) == len(s) {
			for _, letter := range word {
				at += strings.IndexRune(lower[at:], letter)
				offsets = append(offsets, at)
				at += utf8.RuneLen(letter)
			}
		}
	}
	slices.Sort(offsets)
	return slices.Compact(offsets)
}
