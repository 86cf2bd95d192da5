package plugin

import (
	"context"
	"net/http"
	"slices"

	"patchbay/base/model"
	"patchbay/client/higgsfield"
	"patchbay/core/keys"
	"patchbay/core/toolset"
)

// The names of the tools that patchbay itself runs.
const (
	GenerateTool      = "higgsfield_api_generate"
	StatusTool        = "higgsfield_api_status"
	CancelTool        = "higgsfield_api_cancel"
	UploadTool        = "higgsfield_api_upload"
	AccountUploadTool = "higgsfield_upload"
)

// IsOwnTool reports whether name is one of them.
func IsOwnTool(name string) bool {
	return slices.Contains([]string{GenerateTool, StatusTool, CancelTool, UploadTool, AccountUploadTool}, name)
}

const (
	generateSchema = `{"type":"object","required":["model_path","input"],"properties":{
		"model_path":{"type":"string","description":"vendor/model[/...], such as higgsfield-ai/soul/standard"},
		"input":{"type":"object","description":"The model's own input, such as {\"prompt\": \"...\"}"},
		"wait":{"type":"boolean","default":true,"description":"false returns the request_id at once"},
		"timeout_s":{"type":"number","minimum":10,"maximum":900,"default":600,"description":"Seconds to wait before the request is cancelled"}}}`
	requestSchema = `{"type":"object","required":["request_id"],"properties":{
		"request_id":{"type":"string","description":"The id that higgsfield_api_generate returned"}}}`
	uploadSchema = `{"type":"object","required":["path"],"properties":{
		"path":{"type":"string","description":"An image, video or audio file under attachments/ or outputs/, at most 50 MB"}}}`

	replaceKey = "replace the key in Plugins → Higgsfield, or with: patchbay keys set " + APIKey
	addCredits = "add credits to the developer account; if it has some, " + replaceKey
)

// APITools are the four tools of API mode.
func (h Higgsfield) APITools() toolset.Source {
	var warning string
	if h.base, warning = higgsfield.Base(); warning != "" {
		h.Warn(warning)
	}
	return toolset.Funcs{
		toolset.Typed(model.NewTool(GenerateTool,
			"Generate an image, video or audio with a Higgsfield model, and wait for the result's URLs. "+
				"Each call is billed. Never repeat a call whose outcome is unclear: ask the user.",
			model.Writes, generateSchema), h.generate),
		toolset.Typed(model.NewTool(StatusTool, "Read the status and the results of one Higgsfield request.", model.Reads, requestSchema), h.status),
		toolset.Typed(model.NewTool(CancelTool, "Cancel one Higgsfield request. Only a queued request can be cancelled.", model.Destroys, requestSchema), h.cancel),
		toolset.Typed(model.NewTool(UploadTool,
			"Upload a file to Higgsfield, and get the public_url to pass as a reference in the input of "+GenerateTool+".",
			model.Writes, uploadSchema), h.upload),
	}
}

// api reads the key afresh, so that a replaced one works in a running task.
func (h Higgsfield) api(ctx context.Context) (higgsfield.API, error) {
	secrets, err := h.Keys.Resolve(ctx, []string{APIKey})
	if model.Is(err, model.MissingKey) {
		missing := model.Errorf(model.MissingKey, "no Higgsfield API key is saved").
			WithFix("copy one from %s, then use Connect API key in Plugins → Higgsfield, or run: patchbay keys set %s", KeysPage, APIKey)
		missing.Keys = []string{APIKey}
		return higgsfield.API{}, missing
	}
	if err != nil {
		return higgsfield.API{}, err
	}
	return higgsfield.API{Base: h.base, Key: secrets[0].Value}, keys.Check(APIKey, secrets[0].Value)
}

// keyTrouble explains a 401 or a 403, and is nil for anything else.
func keyTrouble(err error) *model.Error {
	switch higgsfield.StatusOf(err) {
	case http.StatusUnauthorized:
		return model.Errorf(model.Unauthorized, "Higgsfield rejected the API key (%w)", err).WithFix(replaceKey)
	case http.StatusForbidden:
		return model.Errorf(model.Unauthorized, "Higgsfield refused: not enough credits, or the key may not do this (%w)", err).WithFix(addCredits)
	}
	return nil
}

// explain words the failure of a call that is safe to repeat.
func explain(doing string, err error) *model.Error {
	if trouble := keyTrouble(err); trouble != nil {
		return trouble
	}
	if status := higgsfield.StatusOf(err); status != 0 && status < 500 {
		return model.Errorf(model.BadRequest, "Higgsfield refused to %s (%w)", doing, err)
	}
	return model.Errorf(model.Unreachable, "Higgsfield could not %s (%w)", doing, err).WithFix("try again in a moment")
}

type requestInput struct {
	RequestID string `json:"request_id"`
}

func (h Higgsfield) apiFor(ctx context.Context, in requestInput) (higgsfield.API, error) {
	if err := higgsfield.CheckID(in.RequestID); err != nil {
		return higgsfield.API{}, err
	}
	return h.api(ctx)
}

func unknownRequest(id string, err error) error {
	return model.Errorf(model.BadRequest, "this Higgsfield account has no request %s (%w)", id, err).WithFix("check the id; `patchbay activity` lists those submitted here")
}

func (h Higgsfield) status(ctx context.Context, in requestInput, _ model.Caller) (model.Result, error) {
	api, err := h.apiFor(ctx, in)
	if err != nil {
		return nil, err
	}
	job, err := api.Status(ctx, in.RequestID)
	if higgsfield.StatusOf(err) == http.StatusNotFound {
		return nil, unknownRequest(in.RequestID, err)
	}
	if err != nil {
		return nil, explain("read request "+in.RequestID, err)
	}
	return model.JSONResult(job), nil
}

func (h Higgsfield) cancel(ctx context.Context, in requestInput, _ model.Caller) (model.Result, error) {
	api, err := h.apiFor(ctx, in)
	if err != nil {
		return nil, err
	}
	outcome := struct {
		RequestID string `json:"request_id"`
		Canceled  bool   `json:"canceled"`
		Detail    string `json:"detail,omitempty"`
	}{RequestID: in.RequestID}
	switch err := api.Cancel(ctx, in.RequestID); {
	case err == nil:
		outcome.Canceled = true
	case higgsfield.StatusOf(err) == 0 || higgsfield.StatusOf(err) == http.StatusUnauthorized:
		return nil, explain("cancel request "+in.RequestID+", which may run on and be billed", err)
	case higgsfield.StatusOf(err) == http.StatusNotFound:
		outcome.Detail = unknownRequest(in.RequestID, err).Error()
	default:
		outcome.Detail = cancelRefused(err)
	}
	return model.JSONResult(outcome), nil
}
