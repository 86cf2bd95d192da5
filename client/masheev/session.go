package masheev

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"patchbay/base/model"
	"patchbay/base/plain"
)

const (
	sessionCookie = "better-auth.session_token"
	parallelReads = 6
)

// Cookies are a session's cookies, each under the name and with the bytes that it came with.
type Cookies map[string]string

// ParseCookies reads what a person copied from a browser: a Cookie header, one cookie, or only its value.
func ParseCookies(pasted string) (Cookies, error) {
	pasted = strings.Trim(strings.TrimSpace(pasted), `";`)
	if name, rest, ok := strings.Cut(pasted, ":"); ok && strings.EqualFold(name, "cookie") {
		pasted = strings.TrimSpace(rest)
	}
	if !strings.Contains(strings.TrimRight(pasted, "="), "=") {
		// The server accepts one of the two names, according to whether it is behind HTTPS.
		pasted = sessionCookie + "=" + pasted + "; __Secure-" + sessionCookie + "=" + pasted
	}
	parsed, err := http.ParseCookie(pasted)
	if err != nil || parsed[0].Value == "" {
		return nil, model.Errorf(model.BadRequest, "that is not a cookie").WithFix("copy the cookie whose name ends in session_token from your browser's developer tools")
	}
	cookies := Cookies{}
	for _, cookie := range parsed {
		cookies[cookie.Name] = cookie.Value
	}
	return cookies, nil
}

// Session is a person's own access. It alone can issue and revoke.
type Session struct {
	api, origin string
	mu          sync.Mutex
	cookies     Cookies
}

// NewSession resumes a session, or with no cookies prepares a sign-in. The dashboard's origin goes with each POST.
func NewSession(api, dashboard string, cookies Cookies) *Session {
	s := &Session{api: api, origin: Origin(dashboard), cookies: Cookies{}}
	maps.Copy(s.cookies, cookies)
	return s
}

// Cookies returns the cookies as the last answer left them.
func (s *Session) Cookies() Cookies {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.cookies)
}

func (s *Session) get(ctx context.Context, path string, query url.Values) (*response, error) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return s.send(ctx, request{method: http.MethodGet, url: s.api + "/api/auth" + path})
}

func (s *Session) post(ctx context.Context, path string, body any) (*response, error) {
	return s.send(ctx, request{method: http.MethodPost, url: s.api + "/api/auth" + path, body: model.JSON(body)})
}

func (s *Session) send(ctx context.Context, req request) (*response, error) {
	req.header = http.Header{}
	var pairs []string
	for name, value := range s.Cookies() {
		pairs = append(pairs, name+"="+value)
	}
	if len(pairs) > 0 {
		req.header.Set("Cookie", strings.Join(pairs, "; "))
	}
	if req.method == http.MethodPost {
		req.header.Set("Origin", s.origin)
	}
	res, err := send(ctx, req)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cookie := range (&http.Response{Header: res.header}).Cookies() {
		s.cookies[cookie.Name] = cookie.Value
		if cookie.Value == "" || cookie.MaxAge < 0 || !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now()) {
			delete(s.cookies, cookie.Name)
		}
	}
	return res, nil
}

func (s *Session) failure(res *response, action string) *model.Error {
	if res.status == http.StatusUnauthorized {
		return sessionEnded()
	}
	err := res.failure(action)
	if strings.HasSuffix(res.code(), "_ORIGIN") {
		return err.WithFix("the server does not trust %s: sign in again with --dashboard and your dashboard's address", s.origin)
	}
	return err
}

func sessionEnded() *model.Error {
	return model.Errorf(model.NeedsLogin, "the Masheev session has ended").WithFix("sign in again: patchbay workspace login")
}

// Factor is a way to give a second factor.
type Factor string

// The second factors, by the last part of their paths.
const (
	Authenticator Factor = "totp"
	SentCode      Factor = "otp"
	BackupCode    Factor = "backup-code"
)

// SignIn sends the password. If a second factor is needed it says which, having had a code sent if that is the way.
func (s *Session) SignIn(ctx context.Context, email, password string) (Factor, error) {
	res, err := s.post(ctx, "/sign-in/email", map[string]string{"email": email, "password": password})
	if err != nil {
		return "", err
	}
	if !res.ok() {
		return "", s.signInFailure(res)
	}
	if !res.json().Get("twoFactorRedirect").Bool() {
		return "", nil
	}
	methods := texts(res.json().Get("twoFactorMethods"))
	if slices.Contains(methods, string(Authenticator)) || !slices.Contains(methods, string(SentCode)) {
		return Authenticator, nil
	}
	if res, err = s.post(ctx, "/two-factor/send-otp", struct{}{}); err == nil && !res.ok() {
		err = s.failure(res, "no code was sent")
	}
	return SentCode, err
}

func (s *Session) signInFailure(res *response) error {
	const action = "cannot sign in"
	switch code := res.code(); {
	case code == "EMAIL_PASSWORD_DISABLED", code == "MISSING_RESPONSE", code == "VERIFICATION_FAILED", res.status == http.StatusNotFound:
		return model.Errorf(model.NoPassword, "this server takes no password from a terminal: %s", res.said())
	case code == "EMAIL_NOT_VERIFIED":
		return res.failure(action).WithFix("follow the link in Masheev's verification email first")
	case res.status == http.StatusUnauthorized:
		return res.failure(action).WithFix("check the email address and the password")
	}
	return s.failure(res, action)
}

// Verify gives the second factor. After model.WrongCode it may be called again.
func (s *Session) Verify(ctx context.Context, factor Factor, code string) error {
	res, err := s.post(ctx, "/two-factor/verify-"+string(factor), map[string]string{"code": code})
	if err != nil || res.ok() {
		return err
	}
	refusal := res.failure("the second factor was refused")
	switch res.code() {
	case "INVALID_CODE", "INVALID_BACKUP_CODE":
		refusal.Code = model.WrongCode
		return refusal.WithFix("give the code that is current now, or an unused backup code")
	case "INVALID_TWO_FACTOR_COOKIE", "TOO_MANY_ATTEMPTS_REQUEST_NEW_CODE":
		return refusal.WithFix("sign in again from the start")
	case "ACCOUNT_TEMPORARILY_LOCKED":
		return refusal.WithFix("wait 15 minutes, then sign in again")
	}
	return refusal
}

// Account says whose session this is, and so confirms that it is one.
func (s *Session) Account(ctx context.Context) (model.Account, error) {
	res, err := s.get(ctx, "/get-session", nil)
	switch {
	case err != nil:
		return model.Account{}, err
	case !res.ok():
		return model.Account{}, s.failure(res, "cannot read the session")
	case !gjson.ValidBytes(res.body):
		return model.Account{}, notTheAPI("a session")
	}
	user := res.json().Get("user")
	if !user.IsObject() {
		return model.Account{}, sessionEnded()
	}
	return model.Account{
		ID:       user.Get("id").String(),
		Name:     plain.Line(user.Get("name").Str),
		Email:    plain.Line(user.Get("email").Str),
		Verified: user.Get("emailVerified").Bool(),
	}, nil
}

// SignOut ends the session on the server. Agent keys outlive it.
func (s *Session) SignOut(ctx context.Context) error {
	res, err := s.post(ctx, "/sign-out", struct{}{})
	if err == nil && !res.ok() && res.status != http.StatusUnauthorized {
		return s.failure(res, "cannot sign out")
	}
	return err
}

// Workspaces lists the person's workspaces, each with what they are in it.
func (s *Session) Workspaces(ctx context.Context, accountID string) ([]model.Workspace, error) {
	rows, err := s.list(ctx, "/organization/list", "workspaces")
	if err != nil {
		return nil, err
	}
	workspaces := make([]model.Workspace, len(rows))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, row := range rows {
		workspaces[i] = model.Workspace{
			ID:   row.Get("id").String(),
			Slug: plain.Line(row.Get("slug").Str),
			Name: plain.Line(row.Get("name").Str),
			Demo: findMember(row.Get("metadata"), "demo", "isDemo").Bool(),
		}
		group.Go(func() error {
			workspaces[i].Membership = s.membership(ctx, workspaces[i].ID, accountID)
			return ctx.Err()
		})
	}
	return workspaces, group.Wait()
}

// membership is empty when the server does not say, which leaves the decision to the server.
func (s *Session) membership(ctx context.Context, workspaceID, accountID string) []string {
	query := url.Values{"organizationId": {workspaceID}}
	var roles string
	if res, err := s.get(ctx, "/organization/get-active-member-role", query); err == nil && res.ok() {
		roles = res.field("role")
	} else if res, err := s.get(ctx, "/organization/get-full-organization", query); err == nil && res.ok() {
		for _, member := range res.json().Get("members").Array() {
			if member.Get("userId").String() == accountID {
				roles = member.Get("role").Str
			}
		}
	}
	return strings.Fields(strings.ReplaceAll(plain.Line(roles), ",", " "))
}

func (s *Session) list(ctx context.Context, path, what string) ([]gjson.Result, error) {
	res, err := s.get(ctx, path, nil)
	switch {
	case err != nil:
		return nil, err
	case !res.ok():
		return nil, s.failure(res, "cannot list the "+what)
	case !res.json().IsArray():
		return nil, notTheAPI("a list of " + what)
	}
	return res.json().Array(), nil
}

// findMember looks for one of these names at any depth, also inside text that is itself JSON.
func findMember(value gjson.Result, names ...string) gjson.Result {
	const maxDepth = 8
	level := []gjson.Result{value}
	for range maxDepth {
		var next []gjson.Result
		for _, node := range level {
			if node.Type == gjson.String && gjson.Valid(node.Str) {
				next = append(next, gjson.Parse(node.Str))
			}
			if node.Type != gjson.JSON {
				continue
			}
			for key, member := range node.ForEach {
				if slices.Contains(names, key.Str) && member.Type != gjson.Null {
					return member
				}
				next = append(next, member)
			}
		}
		level = next
	}
	return gjson.Result{}
}
