package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"patchbay/base/model"
	"patchbay/base/redact"
	"patchbay/base/web"
)

// Token is what a token endpoint gave.
type Token struct {
	Access  string    `json:"access,omitempty"`
	Refresh string    `json:"refresh,omitempty"`
	Issued  time.Time `json:"issued,omitzero"`
	Expiry  time.Time `json:"expiry,omitzero"`
	Scopes  []string  `json:"scopes,omitempty"`
}

// Refusal is a token endpoint's considered no, as against a passing failure.
type Refusal struct {
	Code string // such as invalid_grant
	text string
}

func (r *Refusal) Error() string { return r.text }

// Refresh spends old's refresh token. What the answer leaves out stays as it was.
func (e Endpoints) Refresh(ctx context.Context, client Client, old Token) (Token, error) {
	return e.grant(ctx, client, old, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {old.Refresh}})
}

// ClientToken gets a token for the client itself, with no person involved.
func (e Endpoints) ClientToken(ctx context.Context, client Client, scopes []string) (Token, error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	return e.grant(ctx, client, Token{Scopes: scopes}, form)
}

// grant uses the library's client-credentials call for every grant,
// since only that one takes extra parameters, and each needs resource.
func (e Endpoints) grant(ctx context.Context, client Client, old Token, form url.Values) (Token, error) {
	form.Set("resource", e.Resource)
	config := clientcredentials.Config{ClientID: client.ID, TokenURL: e.Token, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if err := e.prove(client, form); err != nil {
		return Token{}, err
	}
	if client.Method == secretBasic {
		config.ClientSecret, config.AuthStyle = client.Secret, oauth2.AuthStyleInHeader
	}
	answer, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, httpClient()))
	if err != nil {
		return Token{}, e.explain(err, client.Secret, old.Refresh, form.Get("code"))
	}
	if strings.EqualFold(answer.TokenType, "dpop") {
		return Token{}, &Refusal{text: Host(e.Token) + " gave a DPoP token, and patchbay can use only bearer tokens"}
	}
	token := Token{Access: answer.AccessToken, Refresh: cmp.Or(answer.RefreshToken, old.Refresh), Issued: time.Now(), Expiry: answer.Expiry, Scopes: old.Scopes}
	if granted, _ := answer.Extra("scope").(string); granted != "" {
		token.Scopes = strings.Fields(granted)
	}
	return token, nil
}

// prove adds the proof of a client that gives it in the form.
func (e Endpoints) prove(client Client, form url.Values) error {
	switch client.Method {
	case secretPost:
		form.Set("client_secret", client.Secret)
	case SignedJWT:
		assertion, err := e.assertion(client)
		if err != nil {
			return err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	return nil
}

func (e Endpoints) assertion(client Client) (string, error) {
	now := time.Now()
	claims := jwt.RegisteredClaims{
		Issuer: client.ID, Subject: client.ID, Audience: jwt.ClaimStrings{e.Issuer}, ID: rand.Text(),
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(2 * time.Minute)),
	}
	pem := []byte(client.Secret)
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		if method := jwt.GetSigningMethod(fmt.Sprint("ES", min(key.Params().BitSize, 512))); method != nil {
			return jwt.NewWithClaims(method, claims).SignedString(key)
		}
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(key)
	}
	return "", model.Errorf(model.BadRequest, "the signing key is not an EC, RSA or Ed25519 private key in PEM form").
		WithFix("save it with `patchbay keys set NAME < key.pem`")
}

// explain never quotes a body whole, and masks what was sent, which some providers echo.
func (e Endpoints) explain(err error, secrets ...string) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		if _, network := errors.AsType[*url.Error](err); network {
			return unreachable(Host(e.Token), err)
		}
		return model.Errorf(model.Unreachable, "%s answered with no usable token", Host(e.Token)).WithFix("try again later")
	}
	status := answer.Response.StatusCode
	passing := status >= 500 || status == http.StatusTooManyRequests || answer.ErrorCode == "temporarily_unavailable" || answer.ErrorCode == "server_error"
	if passing || answer.ErrorCode == "" {
		return model.Errorf(model.Unreachable, "the token endpoint of %s answered %d %s", Host(e.Token), status, http.StatusText(status)).WithFix("try again later")
	}
	var masker redact.Masker
	for _, secret := range secrets {
		masker.Add("TOKEN", secret)
	}
	return &Refusal{Code: answer.ErrorCode, text: Host(e.Token) + " says " + describe(answer.ErrorCode, masker.String(answer.ErrorDescription))}
}

func describe(code, description string) string {
	if description != "" {
		code += " (" + description + ")"
	}
	return quoted(code)
}

// RevokeToken ends a token at the provider, and reports whether the provider confirmed it.
func (e Endpoints) RevokeToken(ctx context.Context, client Client, token Token) (revoked bool, err error) {
	if e.Revoke == "" {
		return false, nil
	}
	if token.Refresh == "" {
		return e.revoke(ctx, client, token.Access, "access_token")
	}
	if revoked, err = e.revoke(ctx, client, token.Refresh, "refresh_token"); err == nil {
		// Not every provider ends the access token with it, and not every one can.
		_, _ = e.revoke(ctx, client, token.Access, "access_token")
	}
	return revoked, err
}

func (e Endpoints) revoke(ctx context.Context, client Client, token, kind string) (bool, error) {
	form := url.Values{"token": {token}, "token_type_hint": {kind}}
	if err := e.prove(client, form); err != nil {
		return false, err
	}
	if client.Method != secretBasic {
		form.Set("client_id", client.ID)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.Revoke, strings.NewReader(form.Encode()))
	if err != nil {
		return false, web.Cause(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if client.Method == secretBasic {
		request.SetBasicAuth(url.QueryEscape(client.ID), url.QueryEscape(client.Secret))
	}
	response, err := httpClient().Do(request)
	if err != nil {
		return false, unreachable(request.URL.Host, err)
	}
	_ = response.Body.Close()
	// 400 is how some providers say that a token is unknown, or of a kind that cannot be revoked.
	if response.StatusCode >= 300 && response.StatusCode != http.StatusBadRequest {
		return false, model.Errorf(model.Unreachable, "%s answered %s", request.URL.Host, quoted(response.Status))
	}
	return response.StatusCode < 300, nil
}
