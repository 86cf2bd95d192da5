package agentapi

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"patchbay/base/model"
)

const (
	// smallBody is what any request may send without drawing on the budget.
	smallBody = 1 << 20
	// budgetBytes bounds the large bodies of all requests under way.
	budgetBytes = 4 * model.MaxMessageBytes
	// A large body has sendPatience to begin with, and more time for each byte that has come.
	sendPatience = 10 * time.Second
	timePerByte  = time.Second / (256 << 10)
)

// budget counts the bytes that large bodies hold.
type budget struct{ held atomic.Int64 }

// meteredBody draws on the budget as it is read, and gives a steady sender the time it needs.
type meteredBody struct {
	io.ReadCloser
	budget  *budget
	control *http.ResponseController
	began   time.Time
	read    int64
}

func (b *budget) meter(w http.ResponseWriter, body io.ReadCloser) *meteredBody {
	return &meteredBody{ReadCloser: body, budget: b, control: http.NewResponseController(w), began: time.Now()}
}

func (m *meteredBody) Read(into []byte) (int, error) {
	n, err := m.ReadCloser.Read(into)
	m.read += int64(n)
	if held := m.budget.held.Add(int64(n)); held > budgetBytes && m.read > smallBody {
		return 0, model.Errorf(model.TooLarge, "too many large requests are under way: send this one again in a moment")
	}
	// Past the body's end a deadline would cancel the call.
	if err == nil {
		_ = m.control.SetReadDeadline(m.began.Add(sendPatience + time.Duration(m.read)*timePerByte))
	}
	return n, err
}

func (m *meteredBody) release() { m.budget.held.Add(-m.read) }
