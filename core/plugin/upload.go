package plugin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"
	"regexp"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/client/higgsfield"
	"patchbay/core/toolset"
)

type uploadInput struct {
	Path string `json:"path"`
}

func (h Higgsfield) upload(ctx context.Context, in uploadInput, _ model.Caller) (model.Result, error) {
	file, err := h.readMedia(in.Path)
	if err != nil {
		return nil, err
	}
	api, err := h.api(ctx)
	if err != nil {
		return nil, err
	}
	slot, err := api.NewSlot(ctx, file.contentType)
	if err != nil {
		failure := explain("take a file of type "+file.contentType, err)
		if status := higgsfield.StatusOf(err); status == http.StatusBadRequest || status == http.StatusUnprocessableEntity {
			failure.Fix = "convert it to a type that Higgsfield documents: jpeg, png, webp, gif, wav or mp4"
		}
		return nil, failure
	}
	if err := slot.Put(ctx, file.contentType, file.data); err != nil {
		return nil, uploadFailed(file, err)
	}
	return model.JSONResult(struct {
		PublicURL   string `json:"public_url"`
		ContentType string `json:"content_type"`
		Path        string `json:"path"`
		Bytes       int    `json:"bytes"`
	}{slot.PublicURL, file.contentType, file.path, len(file.data)}), nil
}

func uploadFailed(file media, err error) error {
	return model.Errorf(model.Unreachable, "the upload of %s failed: %w", file.path, err)
}

// AccountTools is higgsfield_upload. server is the connector with no allowlist, which lacks the two tools that it calls.
func (h Higgsfield) AccountTools(server toolset.Source) toolset.Source {
	tool := model.NewTool(AccountUploadTool,
		"Upload a file to the Higgsfield account, and get the media_id that generation tools take as medias: [{value, role}].",
		model.Writes, uploadSchema)
	return toolset.Funcs{toolset.Typed(tool, func(ctx context.Context, in uploadInput, _ model.Caller) (model.Result, error) {
		file, err := h.readMedia(in.Path)
		if err != nil {
			return nil, err
		}
		return uploadToAccount(ctx, server, file)
	})}
}

func uploadToAccount(ctx context.Context, server toolset.Source, file media) (model.Result, error) {
	files := []map[string]string{{"filename": path.Base(file.path), "content_type": file.contentType}}
	offer, err := callServer(ctx, server, "media_upload", map[string][]map[string]string{"files": files})
	if err != nil {
		return nil, err
	}
	id, address := readOffer(offer)
	if id == "" || address == "" {
		return nil, uploadFailed(file, errors.New("media_upload gave no media id and upload address"))
	}
	if err := (higgsfield.Slot{UploadURL: address}).Put(ctx, file.contentType, file.data); err != nil {
		return nil, uploadFailed(file, err)
	}
	outcome := struct {
		MediaID   string `json:"media_id"`
		Type      string `json:"type"`
		Path      string `json:"path"`
		Bytes     int    `json:"bytes"`
		Confirmed bool   `json:"confirmed"`
		Note      string `json:"note,omitempty"`
	}{MediaID: id, Type: file.kind(), Path: file.path, Bytes: len(file.data), Confirmed: true}
	if _, err := callServer(ctx, server, "media_confirm", map[string]string{"type": file.kind(), "media_id": id}); err != nil {
		outcome.Confirmed, outcome.Note = false, "the file was sent, but "+err.Error()
	}
	return model.JSONResult(outcome), nil
}

// callServer turns a result that is flagged as an error into one, with no signed URL in it.
func callServer(ctx context.Context, server toolset.Source, tool string, args any) (model.Result, error) {
	result, err := server.Call(ctx, model.Call{Tool: tool, Args: model.JSON(args)})
	if err == nil && model.IsErrorResult(result) {
		err = model.Errorf(model.Unreachable, "%s", model.ResultText(result))
	}
	if err == nil {
		return result, nil
	}
	cause := model.AsError(err)
	return nil, model.Errorf(cause.Code, "%s failed: %s", tool, plain.Brief(higgsfield.HideSignedURLs(cause.Message), 400)).WithFix("%s", cause.Fix)
}

// readOffer finds the id and the address in the structured content, else in the text as JSON, else in its prose.
func readOffer(offer model.Result) (id, address string) {
	text := model.ResultText(offer)
	field := func(name, inProse string) string {
		return cmp.Or(
			gjson.GetBytes(offer, "structuredContent.uploads.0."+name).Str,
			gjson.Get(text, "uploads.0."+name).Str,
			regexp.MustCompile(inProse).FindString(text),
		)
	}
	return field("media_id", `(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), field("upload_url", `https://[^\s"'<>]*[^\s"'<>.,)]`)
}
