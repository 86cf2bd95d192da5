package model

// Settings is what daemon.yaml says, with its defaults filled in and its paths made absolute.
type Settings struct {
	Org         string // the default org, if not the home's own
	Listen      Listen
	Projects    []string
	ProjectsDir string // a folder whose git repositories all count as projects

	HiggsfieldMode      string // auto, account or api
	HiggsfieldSignupURL string
	TelegramTokenKey    string // the name of the key that holds the bot's token
	TelegramChatID      string // empty with no channels.telegram
}

// Listen is the daemon's TCP listener.
type Listen struct {
	Enabled  bool // the file has a listen block
	Host     string
	Port     int
	TokenKey string // the name of the key that holds the daemon token
	TLSCert  string
	TLSKey   string
}
