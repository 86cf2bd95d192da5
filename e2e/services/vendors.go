package services

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
)

// The keys that the servers accept, and what they answer with.
const (
	HiggsfieldKey = "hf-id-1234:hf-secret-canary-5678"
	TypeSafeKey   = "ts-key-canary-123456"
	GitHubToken   = "ghp_canary1234567890"
	TelegramToken = "123456:telegram-canary_ABC"

	RequestID = "d7e6c0f3-6699-4f6c-bb45-2ad7fd9158ff"
	ImageURL  = "https://cdn.example/fox.png"
	Signature = "X-Amz-Signature=signature-canary"
)

// Job answers a status call. more is further members, each with a comma before it.
func Job(status, more string) http.HandlerFunc {
	return Reply(http.StatusOK, `{"status":"`+status+`","request_id":"`+RequestID+`",`+
		`"status_url":"https://elsewhere.example/status","cancel_url":"https://elsewhere.example/cancel"`+more+`}`)
}

// Higgsfield is the developer API, its storage and the MCP server's door. A job is complete at its first poll.
func Higgsfield(t testing.TB) *Server {
	api := http.NewServeMux()
	api.Handle("POST /", Job("queued", ""))
	api.Handle("GET /", Reply(http.StatusNotFound, `{"detail":"Not found"}`))
	api.Handle("GET /requests/"+RequestID+"/status", Job("completed", `,"images":[{"url":"`+ImageURL+`"}]`))
	api.Handle("POST /requests/", Reply(http.StatusNotFound, `{"detail":"Not found"}`))
	api.Handle("POST /requests/"+RequestID+"/cancel", Reply(http.StatusAccepted, ""))
	api.HandleFunc("POST /files/generate-upload-url", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		kind := gjson.GetBytes(body, "content_type").Raw
		fmt.Fprintf(w, `{"public_url":"https://cdn.example/in/1","upload_url":"http://%s/storage/1?%s","content_type":%s,`+
			`"upload_headers":{"Content-Type":%[3]s,"x-amz-tagging":"retention=temporary"}}`, r.Host, Signature, kind)
	})
	refusal := Reply(http.StatusUnauthorized, `{"detail":"Invalid credentials"}`)
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// The first version of the vendor's SDK sends the two halves in headers of their own.
		if r.Header.Get("Hf-Api-Key")+":"+r.Header.Get("Hf-Secret") == HiggsfieldKey {
			api.ServeHTTP(w, r)
			return
		}
		guarded("Key "+HiggsfieldKey, api, refusal)(w, r)
	})
	mux.Handle("PUT /storage/", guarded("", Reply(http.StatusOK, ""), Reply(http.StatusBadRequest, "<Error><Code>InvalidArgument</Code></Error>")))
	mux.Handle("POST /mcp", guarded("Bearer account-token", Reply(http.StatusOK, `{"jsonrpc":"2.0","id":1,"result":{}}`), refusal))
	return start(t, mux)
}

func guarded(authorization string, next, refusal http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == authorization {
			next.ServeHTTP(w, r)
		} else {
			refusal.ServeHTTP(w, r)
		}
	}
}

// Answers is Jev's reply with these answers, a JSON object, for 1000 input tokens.
func Answers(answers string) http.HandlerFunc {
	return Reply(http.StatusOK, `{"model":"jev-1.13.0","answers":`+answers+`,"usage":{"input_tokens":1000,"output_tokens":8}}`)
}

// TypeSafe is Jev's API. It says yes at 0.97, picks the first label and gives the top score.
func TypeSafe(t testing.TB) *Server {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/models", Reply(http.StatusOK, `{"models":[{"name":"jev-latest","description":"","release_date":"2026-09-01"}]}`))
	mux.HandleFunc("POST /v1/systemone", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answers := map[string]json.RawMessage{}
		for name, question := range gjson.GetBytes(body, "questions").Map() {
			first, top := question.Get("criteria.@keys.0").Raw, question.Get("criteria.#").Int()-1
			answers[name] = json.RawMessage(map[string]string{
				"noul":   `{"type":"noul","noul":0.97}`,
				"choice": fmt.Sprintf(`{"type":"choice","choice":%s,"confidence":0.9,"probabilities":{%[1]s:0.9}}`, first),
				"score":  fmt.Sprintf(`{"type":"score","score":%d,"confidence":0.9,"legend":{"%[1]d":%s}}`, top, question.Get("criteria.@reverse.0").Raw),
			}[question.Get("type").Str])
		}
		if len(answers) == 0 || !gjson.GetBytes(body, "state").Exists() {
			Reply(http.StatusUnprocessableEntity, `{"detail":[{"loc":["body"],"msg":"Field required"}]}`)(w, r)
			return
		}
		Answers(string(model.JSON(answers)))(w, r)
	})
	return start(t, guarded("Bearer "+TypeSafeKey, mux,
		Reply(http.StatusUnauthorized, `{"detail":{"error_type":"authentication_error","message":"Invalid API key"}}`)))
}

// GitHub says whose GitHubToken is.
func GitHub(t testing.TB) *Server {
	mux := http.NewServeMux()
	mux.Handle("GET /user", guarded("Bearer "+GitHubToken,
		Reply(http.StatusOK, `{"login":"octocat"}`), Reply(http.StatusUnauthorized, `{"message":"Bad credentials"}`)))
	return start(t, mux)
}

// Telegram says whose TelegramToken is.
func Telegram(t testing.TB) *Server {
	return start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := Reply(http.StatusUnauthorized, `{"ok":false,"error_code":401,"description":"Unauthorized"}`)
		if strings.TrimPrefix(r.URL.Path, "/bot") == TelegramToken+"/getMe" {
			answer = Reply(http.StatusOK, `{"ok":true,"result":{"id":9007199254740993,"is_bot":true,"username":"demo_bot"}}`)
		}
		answer(w, r)
	}))
}
