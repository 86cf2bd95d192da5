package org

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"patchbay/base/model"
	"patchbay/base/redact"
)

// tokenShape matches the tokens that their issuers mark with a prefix.
var tokenShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:(?:gh[pousr]_|github_pat_|glpat-|[sr]k_(?:live|test)_|xox[a-eprs]-|xapp-|sntry[su]_|lin_api_|ntn_|sbp_|figd_|tvly-|ctx7sk-|AIza)[\w-]{16,}` +
		`|sk-(?:ant-|proj-|or-)[\w-]{16,}|(?:sk-|fc-|hf_|npm_)[A-Za-z0-9]{20,}|AKIA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`)
})

// assignment matches what comes before the value in name=value and name: value, also in JSON and with an HTTP scheme such as Bearer.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w.-]+)["']?(?:[=:]\s*|\s+)["']?(?:(?i:bearer|basic|token) +)?`)
})

// urlPassword matches the password in scheme://user:password@host, and a token in the user's place.
var urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://(?:[^\s/:@]*:([^\s/]+)|(\w{20,}))@`) })

// webAddress matches an http or https address up to its query: the host, and then the path.
var webAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://([^\s/"']+)(/[^\s"'?#]*)`) })

// shortestToken is the fewest characters that count as a token by their looks alone.
const shortestToken = 20

// loginWithin finds what urlPassword matches.
func loginWithin(text string) (start, end int) {
	if !strings.Contains(text, "@") || !strings.Contains(text, "://") {
		return 0, 0
	}
	at := urlPassword().FindStringSubmatchIndex(text)
	if at == nil {
		return 0, 0
	}
	if start, end = max(at[2], at[4]), max(at[3], at[5]); refersToKey(text[start:end]) {
		return 0, 0
	}
	return start, end
}

// capabilityWithin finds the random part of an address that is itself the credential, as Zapier's and webhooks' are.
// On a code host such a part is a commit, and after a word such as tenants it is an id.
func capabilityWithin(text string) (start, end int) {
	if !strings.Contains(text, "://") {
		return 0, 0
	}
	for _, at := range webAddress().FindAllStringSubmatchIndex(text, -1) {
		host, path := text[at[2]:at[3]], text[at[4]:at[5]]
		if strings.Contains(host, "github") || strings.Contains(host, "gitlab") || strings.Contains(path, "/archive/") {
			continue
		}
		start = at[4]
		before := host
		for segment := range strings.SplitSeq(path, "/") {
			if looksRandom(segment) && !isOwnerID(before, segment) || host == "hooks.slack.com" && len(segment) >= shortestToken && !refersToKey(segment) {
				return start, start + len(segment)
			}
			start, before = start+len(segment)+1, cmp.Or(segment, before)
		}
	}
	return 0, 0
}

// isOwnerID reports whether a part of an address is a UUID or hex id of what the part before it names.
func isOwnerID(before, segment string) bool {
	owners := []string{"tenant", "organization", "org", "account", "subscription", "workspace", "project", "team", "environment", "login.microsoftonline.com"}
	return slices.Contains(owners, strings.TrimSuffix(strings.ToLower(before), "s")) && strings.Trim(segment, "0123456789abcdefABCDEF-") == ""
}

// looksRandom goes by how often letters and digits alternate, which words and version numbers seldom do.
func looksRandom(word string) bool {
	const leastTurns = 6
	if len(word) < shortestToken || strings.ContainsAny(word, ".@%:${") {
		return false
	}
	turns, last := 0, '-'
	for _, r := range word {
		if unicode.IsDigit(r) && unicode.IsLetter(last) || unicode.IsLetter(r) && unicode.IsDigit(last) || unicode.IsUpper(r) && unicode.IsLower(last) {
			turns++
		}
		last = r
	}
	return turns >= leastTurns
}

// namesSecret is stricter than redact.IsCredentialName, since a wrong guess here refuses an entry:
// it goes by whole words, and GIT_AUTHOR_NAME, TOKEN_FILE and AUTH_MODE hold no secret.
func namesSecret(name string) bool {
	words := strings.Split(keyName(name), "_")
	if slices.Contains([]string{"PATH", "FILE", "DIR", "URL", "URI", "HOST", "PORT", "ENDPOINT", "SERVER", "DOMAIN", "ISSUER", "MODE", "TYPE", "METHOD",
		"PROVIDER", "NAME", "USER", "USERNAME", "EMAIL", "ID", "ENV", "VAR", "SCOPE", "SCOPES", "PREFIX", "TIMEOUT", "LIMIT", "STDIN"}, words[len(words)-1]) ||
		slices.Contains([]string{"NO", "USE", "SKIP", "ENABLE", "DISABLE", "PUBLIC", "SORT", "PRIMARY", "PROJECT"}, words[0]) && len(words) == 2 {
		return false
	}
	return len(words) > 1 && words[len(words)-1] == "PWD" || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"AUTH", "AUTHORIZATION", "BEARER", "KEY", "PAT", "PASS", "PGPASS", "CREDENTIAL", "CREDENTIALS", "COOKIE"}, word) ||
			slices.ContainsFunc([]string{"TOKEN", "SECRET", "APIKEY", "PASSWORD", "PASSWD", "PASSPHRASE"}, func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

// couldBeSecret rules out what a setting with a credential's name may hold instead: a switch, a count, a path or a reference.
func couldBeSecret(value string) bool {
	_, notCount := strconv.ParseUint(value, 10, 16)
	isPath := strings.Count(value, "/") > 1 && value[0] == '/' && !strings.ContainsAny(value, "+=") || strings.Contains(value, `:\`) ||
		slices.ContainsFunc([]string{".json", ".pem", ".key", ".txt"}, func(ext string) bool { return strings.HasSuffix(value, ext) })
	isReference := slices.ContainsFunc([]string{"./", "../", "~/", "http://", "https://", "op://", "--", "{{"},
		func(start string) bool { return strings.HasPrefix(value, start) })
	return notCount != nil && !isPath && !isReference && !refersToKey(value) &&
		!slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off", "none", "auto", "oauth", "basic", "bearer", "token"}, strings.ToLower(value))
}

// refersToKey reports whether value holds a ${NAME}, or is a $NAME for a shell to expand.
func refersToKey(value string) bool {
	name, forShell := strings.CutPrefix(value, "$")
	return len(model.Placeholders(value)) > 0 || forShell && name != "" && name == keyName(name)
}

// secretWithin finds a secret inside a longer text, and the name that the text gives it.
func secretWithin(text string) (name string, start, end int) {
	if start, end := loginWithin(text); end > 0 {
		return "password", start, end
	}
	lower := strings.ToLower(text)
	named := strings.ContainsAny(text, "=: ") && (redact.IsCredentialName(lower) || strings.Contains(lower, "pass") || strings.Contains(lower, "_pat") || strings.Contains(lower, "_pwd"))
	for from := 0; named; from = end {
		at := assignment().FindStringSubmatchIndex(text[from:])
		if at == nil {
			break
		}
		name, start, end = text[from+at[2]:from+at[3]], from+at[1], from+at[3]
		// After a mere space only a flag names what follows, and a host's name is followed by its port.
		assigns := name[0] == '-' || strings.ContainsAny(text[end:start], "=:") && !strings.HasSuffix(text[:from+at[2]], "//")
		if !assigns || !namesSecret(name) {
			continue
		}
		if end = start + strings.IndexAny(text[start:], " \t\r\n\"'&;,"); end < start {
			end = len(text)
		}
		if couldBeSecret(text[start:end]) {
			return name, start, end
		}
	}
	if hasLongWord(text) {
		if at := tokenShape().FindStringIndex(text); at != nil {
			return "token", at[0], at[1]
		}
		start, end = capabilityWithin(text)
		return "token", start, end
	}
	return "", 0, 0
}

// hasLongWord spares most texts the search for a token.
func hasLongWord(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == ' ' || r == '@' }) {
		if len(word) >= shortestToken && strings.ContainsFunc(word, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) || r == '_' }) {
			return true
		}
	}
	return false
}

// keyName writes text as the name of a key: exaApiKey and --exa-api-key give EXA_API_KEY.
func keyName(text string) string {
	var name []byte
	for i := range len(text) {
		c := text[i]
		lower, upper, digit := c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z', c >= '0' && c <= '9'
		startsWord := upper && i > 0 && text[i-1] >= 'a' && text[i-1] <= 'z'
		if (startsWord || !lower && !upper && !digit) && len(name) > 0 && name[len(name)-1] != '_' {
			name = append(name, '_')
		}
		if lower || upper || digit {
			name = append(name, c)
		}
	}
	return strings.TrimRight(strings.ToUpper(string(name)), "_")
}
