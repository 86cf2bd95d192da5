// Package notes is the built-in connector: a notebook that all of a user's agents share.
package notes

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/search"
	"patchbay/core/toolset"
	book "patchbay/store/notes"
)

const (
	maxTitleLength = 200
	maxNoteBytes   = 1 << 20
	previewWidth   = 80

	titleProperty = `"title":{"type":"string","description":"The note's title; letter case does not matter"}`
	titleSchema   = `{"type":"object","properties":{` + titleProperty + `},"required":["title"]}`
	textSchema    = `{"type":"object","properties":{` + titleProperty + `,"text":{"type":"string"}},"required":["title","text"]}`
	querySchema   = `{"type":"object","properties":{"query":{"type":"string","description":"Words to look for"}},"required":["query"]}`

	welcome = "All your agents share this notebook.\nWhat one of them writes here, the others can read."
)

type input struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	Query string `json:"query"`
}

type summary struct {
	Title   string    `json:"title"`
	Preview string    `json:"preview"`
	Updated time.Time `json:"updated,omitzero"`
}

type notebook struct{ book.Book }

// Source offers the notebook of a home.
func Source(dirs home.Dirs) toolset.Source {
	n := notebook{book.Open(dirs, book.Note{Title: "Welcome", Text: welcome})}
	tool := func(name, description string, kind model.Annotations, schema string, run func(context.Context, input) (model.Result, error)) toolset.Func {
		return toolset.Typed(model.NewTool(name, description, kind, schema), func(ctx context.Context, in input, _ model.Caller) (model.Result, error) {
			in.Title = plain.Line(in.Title)
			result, err := run(ctx, in)
			if err != nil {
				return model.ErrorResult(err), nil
			}
			return result, nil
		})
	}
	return toolset.Funcs{
		tool("list_notes", "List the notes in the shared notebook, newest first.", model.Reads, `{"type":"object","properties":{}}`, n.find),
		tool("read_note", "Read one note.", model.Reads, titleSchema, n.read),
		tool("search_notes", "Find notes by words in their title or text.", model.Reads, querySchema, n.find),
		tool("write_note", "Save a note, in place of any that has this title.", model.Destroys, textSchema, n.write),
		tool("append_note", "Add a line to the end of a note, or start the note with it.", model.Writes, textSchema, n.append),
		tool("delete_note", "Delete a note for good.", model.Destroys, titleSchema, n.delete),
	}
}

func (n notebook) find(_ context.Context, in input) (model.Result, error) {
	notes, err := n.Read()
	if err != nil {
		return nil, err
	}
	found := []summary{}
	for _, note := range search.Filter(notes, in.Query, func(note book.Note) (string, string) { return note.Title, note.Text }) {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(note.Text), "\n")
		found = append(found, summary{note.Title, plain.Cut(firstLine, previewWidth), note.Updated})
	}
	return model.JSONResult(struct {
		Notes []summary `json:"notes"`
	}{found}), nil
}

func indexOf(notes []book.Note, title string) (int, error) {
	i := slices.IndexFunc(notes, func(note book.Note) bool { return strings.EqualFold(note.Title, title) })
	if i < 0 {
		return i, model.Errorf(model.NotFound, "there is no note titled %q", title).WithFix("list_notes shows the titles")
	}
	return i, nil
}

func (n notebook) read(_ context.Context, in input) (model.Result, error) {
	notes, err := n.Read()
	if err != nil {
		return nil, err
	}
	i, err := indexOf(notes, in.Title)
	if err != nil {
		return nil, err
	}
	return model.TextResult(notes[i].Text), nil
}

func (n notebook) write(ctx context.Context, in input) (model.Result, error) {
	return n.save(ctx, in, func(string) string { return in.Text })
}

func (n notebook) append(ctx context.Context, in input) (model.Result, error) {
	return n.save(ctx, in, func(old string) string {
		if old != "" && !strings.HasSuffix(old, "\n") {
			old += "\n"
		}
		return old + in.Text
	})
}

// save puts a note first, with the text that rewrite makes of its old one.
func (n notebook) save(ctx context.Context, in input, rewrite func(old string) string) (model.Result, error) {
	if in.Title == "" || utf8.RuneCountInString(in.Title) > maxTitleLength || in.Text == "" {
		return nil, model.Errorf(model.BadRequest, "a note needs a title of 1 to %d characters, and some text", maxTitleLength)
	}
	err := n.Edit(ctx, func(notes []book.Note) ([]book.Note, error) {
		note := book.Note{Title: in.Title}
		if i, err := indexOf(notes, in.Title); err == nil {
			note = notes[i]
			notes = slices.Delete(notes, i, i+1)
		}
		if note.Text, note.Updated = rewrite(note.Text), time.Now().UTC().Truncate(time.Second); len(note.Text) > maxNoteBytes {
			return nil, model.Errorf(model.TooLarge, "the note would pass the limit of 1 MiB").WithFix("split it into several notes")
		}
		return slices.Insert(notes, 0, note), nil
	})
	return model.TextResult("Saved " + in.Title + "."), err
}

func (n notebook) delete(ctx context.Context, in input) (model.Result, error) {
	err := n.Edit(ctx, func(notes []book.Note) ([]book.Note, error) {
		i, err := indexOf(notes, in.Title)
		if err != nil {
			return nil, err
		}
		return slices.Delete(notes, i, i+1), nil
	})
	return model.TextResult("Deleted " + in.Title + "."), err
}
