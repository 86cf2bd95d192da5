package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Cost is what the calls to one model used. USD is 0 where the host names no price.
type Cost struct {
	Model        string  `json:"model"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	USD          float64 `json:"usd,omitempty"`
}

// String reads "jev-latest: 1,250 in, 8 out, $0.000053".
func (c Cost) String() string {
	if c.InputTokens+c.OutputTokens == 0 {
		return c.Model + ": token use not reported"
	}
	text := fmt.Sprintf("%s: %s tokens in, %s out", c.Model, humanize.Comma(int64(c.InputTokens)), humanize.Comma(int64(c.OutputTokens)))
	if c.USD > 0 {
		text += ", " + dollars(c.USD)
	}
	return text
}

// dollars keeps two significant digits of a fraction of a cent.
func dollars(usd float64) string {
	decimals := 2
	for scaled := usd * 100; scaled < 10 && decimals < 9; scaled *= 10 {
		decimals++
	}
	return "$" + strconv.FormatFloat(usd, 'f', decimals, 64)
}

// Spend has one Cost for each model that was called.
type Spend []Cost

// Add counts more calls.
func (s *Spend) Add(costs ...Cost) {
	for _, cost := range costs {
		i := slices.IndexFunc(*s, func(c Cost) bool { return c.Model == cost.Model })
		if i < 0 {
			*s = append(*s, cost)
			continue
		}
		sum := &(*s)[i]
		sum.InputTokens += cost.InputTokens
		sum.OutputTokens += cost.OutputTokens
		sum.USD += cost.USD
	}
}

func (s Spend) String() string {
	parts := make([]string, len(s))
	for i, cost := range s {
		parts[i] = cost.String()
	}
	return strings.Join(parts, " · ")
}
