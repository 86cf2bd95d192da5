package card

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/theme"
)

// Who names the maker of a call: the agent client, the role and the connection.
func Who(a model.Activity) string {
	names := slices.DeleteFunc([]string{a.Client, a.Role, a.Connection}, func(name string) bool { return name == "" })
	return line(strings.Join(names, theme.Separator))
}

// OfActivity makes the card of an agent's call. One that nobody watched has sizes in place of values.
func OfActivity(call *model.LiveCall) *Card {
	c := &Card{
		Title: call.Name(), Note: Who(call.Activity), Input: closed(call.Input, call.InputBytes),
		Outcome: call.Outcome, Started: call.Time, Took: call.Took, Progress: call.Progress, Raw: call.Result,
	}
	switch {
	case call.Error != "" && call.Outcome == model.OutcomeCancelled:
		c.Result = cancelled()
	case call.Error != "":
		c.Result = new(Text).Add(theme.Bad, call.Error)
	case call.Result != nil:
		c.Result = ReadResult(closed(call.Result, call.ResultBytes))
		if len(call.Result) < call.ResultBytes {
			c.Result.Add(theme.Muted, "[the first "+Size(len(call.Result))+" of "+Size(call.ResultBytes)+"]")
		}
	case !c.Running():
		c.Result = new(Text).Add(theme.Muted, Logged(call.Activity))
	}
	return c
}

// Logged sums up what the log keeps beside the name, the outcome and the time.
func Logged(a model.Activity) string {
	var facts []string
	if len(a.Args) > 0 {
		facts = append(facts, "("+strings.Join(a.Args, ", ")+")")
	}
	if a.InputBytes+a.ResultBytes > 0 {
		facts = append(facts, Size(a.InputBytes)+" in, "+Size(a.ResultBytes)+" out")
	}
	if a.Code != "" {
		facts = append(facts, strings.ReplaceAll(string(a.Code), "_", " "))
	}
	if a.Ref != "" {
		facts = append(facts, "request "+a.Ref)
	}
	return strings.Join(facts, theme.Separator)
}

// closed ends the string in which JSON was most likely cut short, so that it can be read.
func closed(json []byte, size int) []byte {
	if len(json) == 0 || len(json) >= size || gjson.ValidBytes(json) { // masking also changes the size
		return json
	}
	return append(slices.Clip(json), `…"`...)
}
