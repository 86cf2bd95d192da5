package plugin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/core/toolset"
	"patchbay/e2e/services"
)

func (r *rig) write(name, text string) string {
	r.t.Helper()
	path := filepath.Join(r.tools.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *rig) link(name, target string) {
	r.t.Helper()
	if err := os.Symlink(target, filepath.Join(r.tools.Dir, name)); err != nil {
		r.t.Skip("no symlinks here:", err)
	}
}

func (r *rig) upload(path string) string {
	r.t.Helper()
	return r.call(r.t.Context(), UploadTool, string(model.JSON(uploadInput{path})))
}

func TestUpload(t *testing.T) {
	r := newRig(t)
	absolute := r.write("outputs/deep/Clip.MOV", "frames")
	want := `{"public_url":"https://cdn.example/in/1","content_type":"video/quicktime","path":"outputs/deep/Clip.MOV","bytes":6}`
	wantAll(t, r.upload("./outputs/deep/Clip.MOV"), want)
	wantAll(t, r.upload(absolute), want)
	put := r.server.Calls("PUT /storage")[0]
	if h := put.Header; put.Body != "frames" || h.Get("Authorization") != "" || h.Get("X-Amz-Tagging") == "" || h.Get("Content-Type") != "video/quicktime" {
		t.Errorf("sent %+v", put)
	}

	r.server.Script("PUT", services.Reply(403, "<Error><Code>SignatureDoesNotMatch</Code><Given>"+services.Signature+"</Given></Error>"), services.Drop)
	wantAll(t, r.upload(absolute), "error:", "HTTP 403: SignatureDoesNotMatch")
	wantAll(t, r.upload(absolute), "error:", "no answer from the storage")
	r.server.Script("generate-upload-url", refuse(422, `"bad type"`))
	wantAll(t, r.upload(absolute), "error:", "bad type", "jpeg, png, webp, gif, wav or mp4")
}

func TestUploadRules(t *testing.T) {
	r := newRig(t)
	r.tools.Protected = func() []string { return []string{"outputs/private/", "*.{raw,draft}.png"} }
	r.write("shibaox.yaml", "\uFEFFprotected:\r\n  - /attachments/**/id-?.png\r\n")
	for _, name := range []string{"top.png", "attachments-old/a.png", "attachments/notes.txt", "attachments/.env.png", "attachments/.git/a.png",
		"outputs/Private/a.png", "outputs/a.raw.png", "attachments/id-1.png", "attachments/folder.png/x"} {
		r.write(name, "x")
	}
	outside := filepath.Join(t.TempDir(), "secret.png")
	if err := errors.Join(os.WriteFile(outside, nil, 0o600), os.Truncate(r.write("outputs/big.mp4", ""), maxUploadBytes+1)); err != nil {
		t.Fatal(err)
	}
	r.link("attachments/out.png", outside)
	r.link("attachments/dir", filepath.Dir(outside))
	r.link("attachments/up.png", "../top.png")
	r.link("attachments/text.png", "notes.txt")
	r.link("attachments/hidden.png", "../outputs/a.raw.png")

	for want, paths := range map[string][]string{
		"outside attachments/ and outputs/": {"", "top.png", "attachments/../top.png", "../secret.png", outside, "attachments-old/a.png",
			"attachments/out.png", "attachments/dir/secret.png", "attachments/up.png"},
		"is protected": {"attachments/.env.png", "attachments/.git/a.png", "outputs/Private/a.png", "outputs/a.raw.png",
			"attachments/id-1.png", "attachments/hidden.png"},
		"not an image, video or audio": {"attachments/notes.txt", "attachments/text.png"},
		"not a regular file":           {"attachments/folder.png"},
		"limit of 50 MB":               {"outputs/big.mp4"},
		"there is no file":             {"outputs/gone.png"},
	} {
		for _, path := range paths {
			wantAll(t, r.upload(path), "error:", want)
		}
	}
	r.write("outputs/fine.png", "x")
	r.write("shibaox.yaml", "protected: [")
	wantAll(t, r.upload("outputs/fine.png"), "error: cannot tell which files shibaox.yaml protects")
	r.wantCalls("", 0)
}

func TestUploadRefusesALinkedTopFolder(t *testing.T) {
	r := newRig(t)
	r.write("elsewhere/a.png", "x")
	r.link("attachments", "elsewhere")
	wantAll(t, r.upload("attachments/a.png"), "error:", "outside")
	r.wantCalls("", 0)
}

func TestAccountUpload(t *testing.T) {
	r := newRig(t)
	r.write("attachments/voice.mp3", "sound")
	uploads := `{"uploads":[{"media_id":"m1","upload_url":"` + r.server.URL + `/storage/1?` + services.Signature + `"}]}`
	failed := model.ErrorResult(errors.New("see https://s3.example/x?" + services.Signature))
	done := `{"media_id":"m1","type":"audio","path":"attachments/voice.mp3","bytes":5,"confirmed":true}`
	for name, c := range map[string]struct {
		offer, confirm model.Result
		want           string
	}{
		"structured":    {offer: []byte(`{"content":[],"structuredContent":` + uploads + `}`), want: done},
		"JSON text":     {offer: model.TextResult(uploads), want: done},
		"not confirmed": {offer: model.TextResult(uploads), confirm: failed, want: `"confirmed":false,"note":"the file was sent, but media_confirm failed: see [redacted]"`},
		"refused":       {offer: failed, want: "error: media_upload failed"},
		"no address":    {offer: model.TextResult("ok"), want: "gave no media id"},
	} {
		var asked []string
		answer := func(name string, result model.Result) toolset.Func {
			return toolset.Func{Tool: model.Tool{Name: name}, Run: func(_ context.Context, call model.Call) (model.Result, error) {
				asked = append(asked, string(call.Args))
				return result, nil
			}}
		}
		tools := r.tools.AccountTools(toolset.Funcs{answer("media_upload", c.offer), answer("media_confirm", c.confirm)})
		got := r.outcome(tools.Call(t.Context(), model.Call{Tool: AccountUploadTool, Args: []byte(`{"path":"attachments/voice.mp3"}`)}))
		wantAll(t, name+": "+got, c.want)
		if got == done {
			wantAll(t, strings.Join(asked, ""), `{"files":[{"content_type":"audio/mpeg","filename":"voice.mp3"}]}{"media_id":"m1","type":"audio"}`)
		}
	}
	r.wantCalls("PUT /storage", 3)

	media, address := readOffer(model.TextResult("Upload " + id + " to https://s3.example/a?sig=1, then confirm."))
	if media != id || address != "https://s3.example/a?sig=1" {
		t.Errorf("read %q and %q from prose", media, address)
	}
}
