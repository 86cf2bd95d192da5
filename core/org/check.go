package org

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/protocol"
	"patchbay/base/redact"
	"patchbay/base/web"
	files "patchbay/store/org"
)

const longestDescription = 200

// normalized fills in a connector's defaults, as loading its file would, and adds its headers' keys to env_keys.
func normalized(c model.Connector) model.Connector {
	s := &c.Server
	c.Description = cmp.Or(strings.TrimSpace(c.Description), plain.Cut(c.ID, longestDescription/2)+" (MCP server)")
	s.Command, s.URL = strings.TrimSpace(s.Command), strings.TrimSpace(s.URL)
	s.Args = append([]string{}, s.Args...)
	s.Env, s.Headers = maps.Collect(maps.All(s.Env)), maps.Collect(maps.All(s.Headers))
	s.EnvKeys = distinct(model.Server{EnvKeys: s.EnvKeys, Headers: s.Headers}.Keys())
	s.TimeoutMS = cmp.Or(s.TimeoutMS, model.DefaultTimeoutMS)
	s.Tools = normalizedTools(s.Tools)
	return c
}

func normalizedTools(tools model.Allowlist) model.Allowlist {
	if tools.All() {
		return nil
	}
	return model.Only(lacking(distinct(tools), []string{model.NoTools}))
}

// Check says why a connector cannot be written to a catalog. Its error never repeats a value.
func Check(c model.Connector) error {
	c = normalized(c)
	if err := cmp.Or(model.CheckConnectorID(c.ID), checkText(c), checkServer(c.Server)); err != nil {
		return err
	}
	// Shibaox counts in UTF-16.
	if length := len(utf16.Encode([]rune(c.Description))); length > longestDescription {
		return invalid("the description has %d characters, and %d is the most", length, longestDescription)
	}
	if secrets := FindSecrets(c); len(secrets) > 0 {
		return secrets[0].Refusal()
	}
	return nil
}

// CheckSecure says why a server will not be reached: its credentials would travel unencrypted.
func CheckSecure(s model.Server) error {
	if s.Transport != model.HTTP || len(model.Server{URL: s.URL, Headers: s.Headers}.Keys())+len(s.BearerCommand) == 0 {
		return nil
	}
	return web.RequireSecure(s.URL)
}

func invalid(format string, args ...any) *model.Error {
	return model.Errorf(model.BadRequest, format, args...)
}

func checkText(c model.Connector) error {
	s := c.Server
	for _, text := range slices.Concat([]string{c.Description, c.Source, s.Command, s.URL}, c.Tags, s.Args, s.BearerCommand, s.Tools,
		slices.Collect(maps.Keys(s.Env)), slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers))) {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return invalid("the entry holds bytes that are not text")
		}
		if mask := redact.FindMask([]byte(text)); mask != "" {
			return invalid("the entry holds the mask %s, not a real value", mask).WithFix("write ${NAME} to use a key")
		}
	}
	return nil
}

func checkServer(s model.Server) error {
	if err := checkTransport(s); err != nil {
		return err
	}
	for name, value := range s.Headers {
		if !protocol.IsHeaderName(name) {
			return invalid("a header's name is not valid").WithFix("write NAME=VALUE, with letters, digits and - in the name")
		}
		if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			return invalid("the header %s holds a line break or control character", name)
		}
		if redact.IsCredentialName(name) && lacksToken(value) {
			return invalid("the header %s names no key", name).WithFix("write ${NAME} with its braces, and in a shell inside single quotes")
		}
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "= \t\r\n") {
			return invalid("a variable's name in env is empty, or holds = or a space")
		}
	}
	for _, name := range s.EnvKeys {
		if !slices.Equal(model.Placeholders("${"+name+"}"), []string{name}) || tokenShape().MatchString(name) {
			return invalid("a key's name must be letters, digits and _, such as GH_TOKEN").
				WithFix("give the name only, and store the value with `patchbay keys set NAME`")
		}
	}
	if s.TimeoutMS < 1 || s.TimeoutMS > files.MaxTimeoutMS {
		return invalid("the timeout must be from 1 to %d milliseconds", files.MaxTimeoutMS)
	}
	return checkTools(s.Tools)
}

func checkTransport(s model.Server) error {
	switch s.Transport {
	case model.Stdio:
		switch {
		case s.Command == "":
			return invalid("a stdio server needs a command")
		case len(s.BearerCommand) > 0:
			return invalid("bearer_command is for http servers only")
		}
	case model.HTTP:
		_, err := web.Parse(s.URL)
		switch {
		case err != nil:
			return invalid("an http server needs a url that starts with http:// or https://")
		case slices.Contains(s.BearerCommand, ""):
			return invalid("bearer_command has an empty argument")
		}
	default:
		return invalid("the transport must be stdio or http")
	}
	return nil
}

func checkTools(tools model.Allowlist) error {
	if slices.Contains(tools, "") {
		return invalid("a tool's name is empty")
	}
	return nil
}
