package nav

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/mattn/go-shellwords"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
	"patchbay/theme"
)

const toastTime = 5 * time.Second

// Toast says for a few seconds that something worked. An error goes to Fail or stays on its row.
func (p *Page) Toast(text string) { p.host.say(theme.Done(plain.Line(text))) }

// Notice is Toast for something that did not happen. It goes with the next key.
func (p *Page) Notice(text string) {
	p.host.say(theme.Attention(plain.Line(text)))
	p.host.toastIsNotice = true
}

func (h *Host) say(toast string) {
	h.toast, h.toastUntil, h.toastIsNotice = toast, time.Now().Add(toastTime), false
	time.AfterFunc(toastTime, func() { h.Post(func() {}) })
}

// Copy puts text on the clipboard through the terminal, which also works over SSH. What names it in the toast.
func (p *Page) Copy(what, text string) {
	p.Cmd(tea.SetClipboard(text))
	p.Toast("Copied " + what)
}

// Browse opens an address in the browser, or shows it and offers to copy it.
func (p *Page) Browse(address string) {
	p.host.say(theme.Muted.Render("Opening ") + theme.Link.Render(plain.Line(address)))
	// Not through Do: some openers stay until the browser exits, and quitting must not wait for them.
	p.Cmd(func() tea.Msg {
		if err := web.Open(address); err != nil {
			p.Post(func() {
				p.host.toast = ""
				p.Choose("No browser opened", "Open this address yourself:\n\n"+theme.Link.Render(plain.Line(address)),
					Choice{Key: "c", Label: "Copy", Do: func() { p.Copy("the address", address) }})
			})
		}
		return nil
	})
}

// Exec gives the terminal to a program, and runs done when the app is back.
func (p *Page) Exec(cmd *exec.Cmd, done func(error)) {
	p.Cmd(tea.ExecProcess(cmd, func(err error) tea.Msg {
		p.Post(func() {
			done(err)
			p.host.stale = true
		})
		return nil
	}))
}

// Edit opens a file in the person's editor. Done, which may be nil, runs if the editor ends well.
func (p *Page) Edit(path string, done func()) {
	usual := "vi"
	if runtime.GOOS == "windows" {
		usual = "notepad"
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), usual)
	fail := func(err error) {
		p.Fail(model.Errorf(model.BadRequest, "the editor %q failed: %v", editor, err).WithFix("set EDITOR to the command of your editor"))
	}
	words := []string{editor}
	if _, err := exec.LookPath(editor); err != nil {
		// A Windows path's backslashes escape nothing.
		line := editor
		if runtime.GOOS == "windows" {
			line = strings.ReplaceAll(line, `\`, `\\`)
		}
		if words, _ = shellwords.Parse(line); len(words) == 0 {
			fail(err)
			return
		}
	}
	p.Exec(exec.Command(words[0], append(words[1:], path)...), func(err error) {
		if err != nil {
			fail(err)
		} else if done != nil {
			done()
		}
	})
}

// EditText lets the person change text in their editor. Ext, such as ".json", tells the editor what it is.
func (p *Page) EditText(text, ext string, done func(text string)) {
	Do(p.self, func(context.Context) (string, error) {
		file, err := os.CreateTemp("", "patchbay-*"+ext)
		if err != nil {
			return "", err
		}
		context.AfterFunc(p.ctx, func() { _ = os.Remove(file.Name()) })
		_, err = file.WriteString(text)
		return file.Name(), cmp.Or(err, file.Close())
	}, func(path string, err error) {
		if err != nil {
			p.Fail(err)
			return
		}
		p.Edit(path, func() {
			var edited []byte
			p.Run("Reading", func(context.Context) (err error) {
				edited, err = os.ReadFile(path)
				return cmp.Or(err, os.Remove(path))
			}, func() { done(string(plain.Decode(edited))) })
		})
	})
}
