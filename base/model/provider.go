package model

// Provider is a host of models that speaks the OpenAI chat API.
type Provider struct {
	ID      string
	Name    string
	BaseURL string
	Key     string // the name of its key; empty for a local server
}

// Providers lists the hosts that need no entry in models.yaml.
func Providers() []Provider {
	return []Provider{
		{"anthropic", "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"},
		{"openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"},
		{"google", "Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"},
		{"openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
		{"groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"},
		{"mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"},
		{"deepseek", "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"},
		{"xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY"},
		{"ollama", "Ollama", "http://127.0.0.1:11434/v1", ""},
		{"lmstudio", "LM Studio", "http://127.0.0.1:1234/v1", ""},
	}
}
