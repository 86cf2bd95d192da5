package model

// ErrorAnswer is the body of a failure in the daemon's APIs.
type ErrorAnswer struct {
	Error struct {
		Code    Code   `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	Fix   string   `json:"fix,omitempty"`
	Roles []string `json:"roles,omitempty"`
}

// Health is the answer of GET /health. A caller with no token gets only the version.
type Health struct {
	Version string `json:"version"`
	Org     string `json:"org,omitempty"` // the folder of the daemon's own org
	PID     int    `json:"pid,omitempty"`
}
