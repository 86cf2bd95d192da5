package model

// Version is the release of this binary. The release build sets it.
var Version = "0.1.0-dev"
