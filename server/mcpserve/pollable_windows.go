package mcpserve

// pollable changes nothing on Windows, whose anonymous pipes cannot be polled.
func pollable[S any](stream S) (polled S, restore func()) { return stream, func() {} }
