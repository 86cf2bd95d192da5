package higgsfield

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
)

// Slot is a place to upload one file to. UploadURL is a secret.
type Slot struct {
	PublicURL string            `json:"public_url"`
	UploadURL string            `json:"upload_url"`
	Headers   map[string]string `json:"upload_headers"`
}

// NewSlot asks for a signed upload.
func (a API) NewSlot(ctx context.Context, contentType string) (Slot, error) {
	body, err := a.call(ctx, http.MethodPost, "files/generate-upload-url", model.JSON(map[string]string{"content_type": contentType}))
	if err != nil {
		return Slot{}, err
	}
	var slot Slot
	if json.Unmarshal(body, &slot) != nil || slot.PublicURL == "" || slot.UploadURL == "" {
		return Slot{}, errors.New("the answer holds no upload address")
	}
	return slot, nil
}

// Put sends the bytes, with the slot's headers and no credential.
func (s Slot) Put(ctx context.Context, contentType string, data []byte) error {
	if web.RequireSecure(s.UploadURL) != nil {
		return errors.New("the upload address is not an https:// URL")
	}
	header := map[string]string{"Content-Type": contentType}
	for name, value := range s.Headers {
		if !strings.EqualFold(name, "Authorization") {
			header[http.CanonicalHeaderKey(name)] = value
		}
	}
	timeout := min(60*time.Second+time.Duration(len(data)/100_000)*time.Second, 600*time.Second)
	reply, err := web.Request{Method: http.MethodPut, URL: s.UploadURL, Header: header, Body: data}.Exchange(ctx, timeout)
	if err != nil {
		return fmt.Errorf("no answer from the storage: %s", HideSignedURLs(err.Error()))
	}
	if reply.OK() {
		return nil
	}
	// The rest of the storage's error repeats the signature.
	failure := struct{ Code string }{http.StatusText(reply.Status)}
	_ = xml.Unmarshal(reply.Body, &failure)
	return fmt.Errorf("the storage answered HTTP %d: %s", reply.Status, plain.Brief(HideSignedURLs(failure.Code), 80))
}
