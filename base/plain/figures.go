package plain

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// Number writes a count with its digits in groups.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count writes a number with its noun: "1 tool", "1,200 tools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Duration writes how long something took: "0.4 ms", "412 ms", "1.2 s", "2 min 5 s".
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.1f ms", max(d.Seconds()*1000, 0.1))
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
}

// Tokens writes an estimate as one: "about 1.9k tokens".
func Tokens(n int) string {
	switch {
	case n < 1000:
		return "about " + Count(n, "token")
	case n >= 999_950:
		return fmt.Sprintf("about %.1fM tokens", float64(n)/1e6)
	}
	return fmt.Sprintf("about %.1fk tokens", float64(n)/1000)
}
