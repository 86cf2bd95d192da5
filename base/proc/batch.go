package proc

import (
	"strings"

	"patchbay/base/model"
)

// BatchCommandLine is the cmd.exe command line that hands a Windows batch file, such as
// npx.cmd, exactly these arguments. cmd.exe does not follow the quoting rules of other programs.
func BatchCommandLine(script string, args []string) (string, error) {
	words := make([]string, 0, len(args)+1)
	for _, word := range append([]string{script}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", model.Errorf(model.BadRequest, "an argument of %s has a line break, which a batch file cannot take", script).
				WithFix("pass the value in env, or name the program that the batch file runs")
		}
		words = append(words, quoteForBatch(word))
	}
	return `cmd.exe /e:ON /v:OFF /d /s /c "` + strings.Join(words, " ") + `"`, nil
}

func quoteForBatch(word string) string {
	var out strings.Builder
	backslashes := 0
	// Backslashes count as escapes only in front of a quote, so there they are doubled.
	quote := func(text string) { out.WriteString(strings.Repeat(`\`, backslashes) + text) }
	quote(`"`)
	for _, r := range word {
		switch r {
		case '"':
			quote(`""`)
		case '%':
			out.WriteString(`%%cd:~,%`) // an empty expansion after the sign keeps %NAME% from expanding
		default:
			out.WriteRune(r)
		}
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	quote(`"`)
	return out.String()
}
