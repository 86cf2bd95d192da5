package discover

import (
	"strings"
	"sync"
	"unicode"
)

const otherCategory = "Other"

// The registry has no categories, so the words of a server's name and description choose one.
var categoryWords = [...]struct{ name, words string }{
	{"Code", "git github gitlab bitbucket code codebase repository repo lint linter compiler debug debugger debugging ide refactor npm commit"},
	{"Browser", "browser playwright puppeteer selenium chrome chromium firefox screenshot screenshots headless"},
	{"Data", "database databases sql postgres postgresql mysql sqlite mongodb redis bigquery snowflake dataset datasets csv analytics data filesystem files vector"},
	{"Docs", "docs documentation wiki confluence pdf markdown manual papers document documents knowledge"},
	{"Design & media", "design figma image images video videos audio music photo photos 3d diagram diagrams speech voice youtube"},
	{"Productivity", "calendar email mail gmail slack notes todo task tasks jira notion crm meeting meetings memory spreadsheet chat messages"},
	{"Infra", "kubernetes docker aws azure gcp cloud terraform deploy deployment deployments monitoring logs dns devops observability payment payments security"},
	{"Search", "search scrape scraping scraper crawl crawler fetch news lookup research"},
}

// Categories lists the categories in the order in which they are shown.
func Categories() []string {
	var names []string
	for _, category := range categoryWords {
		names = append(names, category.name)
	}
	return append(names, otherCategory)
}

var categoryOfWord = sync.OnceValue(func() map[string]int {
	index := map[string]int{}
	for i, category := range categoryWords {
		for word := range strings.FieldsSeq(category.words) {
			index[word] = i
		}
	}
	return index
})

func categoryOf(id, description string) string {
	var votes [len(categoryWords)]int
	vote := func(text string, weight int) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if i, known := categoryOfWord()[word]; known {
				votes[i] += weight
			}
		}
	}
	vote(id, 3)
	vote(description, 1)
	winner, most := otherCategory, 0
	for i, count := range votes {
		if count > most {
			winner, most = categoryWords[i].name, count
		}
	}
	return winner
}
