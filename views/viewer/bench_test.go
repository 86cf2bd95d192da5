package viewer

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/core/toolset"
	"patchbay/views/nav/navtest"
)

// hugeResults runs bench on a viewer whose only tool returns 10 MiB, in each of three shapes.
func hugeResults(b *testing.B, bench func(b *testing.B, app *navtest.App, v *Viewer)) {
	const size = 10 << 20
	object, line := `{"id":12345,"name":"atlas","tags":["a","b"]},`, "a line of a log, with a naïve 表 in it\n"
	for _, shape := range []struct{ name, text string }{
		{"one huge line", strings.Repeat("x", size)},
		{"many small objects", "[" + strings.Repeat(object, size/len(object)) + "{}]"},
		{"many lines", strings.Repeat(line, size/len(line))},
	} {
		result := model.TextResult(shape.text)
		b.Run(shape.name, func(b *testing.B) {
			v := New(Options{Title: "demo", Source: toolset.Funcs{
				tool("big", model.Reads, `{}`, func(context.Context, model.Call) (model.Result, error) { return result, nil }),
			}})
			bench(b, navtest.Push(b, v).Resize(140, 40).See("big"), v)
		})
	}
}

func callBig(app *navtest.App, v *Viewer) {
	app.Press("enter").Until("the result", func() bool { return !v.calls.current().Running() })
}

// BenchmarkOpenHugeCard goes from the key that calls the tool to the frame of its card, opened.
func BenchmarkOpenHugeCard(b *testing.B) {
	hugeResults(b, func(b *testing.B, app *navtest.App, v *Viewer) {
		for b.Loop() {
			callBig(app, v)
			app.Press("o", "esc")
		}
	})
}

// BenchmarkScrollHugeCard is one key and its frame: pages of unseen text, and jumps to either end.
func BenchmarkScrollHugeCard(b *testing.B) {
	keys := append(strings.Fields(strings.Repeat("pgdown ", 200)+"end "+strings.Repeat("pgup ", 200)), "home")
	hugeResults(b, func(b *testing.B, app *navtest.App, v *Viewer) {
		callBig(app, v)
		app.Press("o")
		for i := 0; b.Loop(); i++ {
			app.Press(keys[i%len(keys)])
		}
	})
}

// BenchmarkFilter10000Tools is one key of a query and its frame.
func BenchmarkFilter10000Tools(b *testing.B) {
	tools := make([]toolset.Func, 10000)
	for i := range tools {
		name := fmt.Sprintf("%s_%s_%d", []string{"list", "create", "delete", "search"}[i%4], []string{"issues", "pages", "users"}[i%3], i)
		tools[i] = toolset.Func{Tool: model.NewTool(name, strings.Repeat("Does something to the items of a project. ", 4), model.Reads, takesText)}
	}
	app := view(b, tools...).Resize(140, 40).Press("/")
	keys := strings.Fields("s r i s 9" + strings.Repeat(" backspace", 5))
	for i := 0; b.Loop(); i++ {
		app.Press(keys[i%len(keys)])
	}
}
