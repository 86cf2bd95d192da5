package keys

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// parseDotenv reads NAME=value lines. The usual library is no good for secrets: it expands
// the $WORD in pa$WORD to nothing, and its errors quote the rest of the file.
func parseDotenv(data []byte) (map[string]entry, error) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	entries := map[string]entry{}
	for at := 0; at < len(lines); at++ {
		line := strings.TrimLeftFunc(lines[at], unicode.IsSpace)
		if line == "" || line[0] == '#' {
			continue
		}
		left, right, found := strings.Cut(line, "=")
		words := strings.Fields(left)
		if len(words) == 2 && words[0] == "export" {
			words = words[1:]
		}
		if !found || len(words) != 1 || strings.ContainsFunc(words[0], notInName) {
			return nil, fmt.Errorf("line %d is not NAME=value", at+1)
		}
		e, more, err := dotenvValue(right, lines[at+1:])
		if err != nil {
			return nil, fmt.Errorf("line %d %w", at+1, err)
		}
		entries[words[0]] = e // the last one wins, as in a shell
		at += more
	}
	return entries, nil
}

func notInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
}

// dotenvValue reads what follows the =, and says how many of the next lines a quoted value took.
func dotenvValue(text string, next []string) (e entry, more int, err error) {
	trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
	if strings.HasPrefix(trimmed, "“") || strings.HasPrefix(trimmed, "‘") {
		return entry{problem: "its value is in curly quotes: use straight ones"}, 0, nil
	}
	if trimmed == "" || !strings.ContainsRune("\"'`", rune(trimmed[0])) {
		value, _, _ := strings.Cut(text, " #")
		value, _, _ = strings.Cut(value, "\t#")
		return unexpanded(strings.TrimSpace(value)), 0, nil
	}
	value, rest, more, closed := unquote(trimmed, next)
	if !closed {
		return e, 0, fmt.Errorf("opens a %c that is never closed", trimmed[0])
	}
	if rest = strings.TrimSpace(rest); rest != "" && rest[0] != '#' {
		return e, 0, fmt.Errorf("has text after the %c that closes its value", trimmed[0])
	}
	switch trimmed[0] {
	case '\'':
		return entry{value: value}, more, nil
	case '`':
		return entry{problem: "its value is in backticks, which a shell would run: " + writeItOut}, more, nil
	}
	return unexpanded(value), more, nil
}

// unquote reads up to the quote that closes line's first byte. Escapes count only in double quotes.
func unquote(line string, next []string) (value, rest string, more int, closed bool) {
	const escapes, meanings = `nrt"\$`, "\n\r\t\"\\$"
	var text strings.Builder
	quote, line := line[0], line[1:]
	for {
		for i := 0; i < len(line); i++ {
			c := line[i]
			if c == quote {
				return text.String(), line[i+1:], more, true
			}
			if c == '\\' && quote == '"' && i+1 < len(line) {
				if n := strings.IndexByte(escapes, line[i+1]); n >= 0 {
					c = meanings[n]
					i++
				}
			}
			text.WriteByte(c)
		}
		if more == len(next) {
			return "", "", more, false
		}
		text.WriteByte('\n')
		line = next[more]
		more++
	}
}

const writeItOut = "write it out, or put it in single quotes to keep it as it is"

// reference matches ${…}, $(…), and a $NAME that stands as a word of its own, unlike the one in pa$WORD.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{.+\}|\$\(.+\)|(^|[\s:/@=])\$[A-Z][A-Z0-9_]+\b`)
})

// unexpanded refuses what some readers of the file expand and others keep.
func unexpanded(value string) entry {
	if reference().MatchString(value) {
		return entry{problem: "its value refers to another variable or a command: " + writeItOut}
	}
	return entry{value: value}
}
