package nav

import tea "charm.land/bubbletea/v2"

// mostAhead bounds what a held key can queue during a long wait.
const mostAhead = 4096

// deliver gives the screen in front a message that no key took, or keeps it while the screen waits.
func (h *Host) deliver(msg tea.Msg) {
	top := h.top()
	waiting := top.page().busy
	if waiting == nil {
		top.Update(msg)
		return
	}
	switch msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		if len(waiting.ahead) < mostAhead {
			waiting.ahead = append(waiting.ahead, msg)
		}
	}
}

// replay hands on what was typed during a wait, as far as it only enters text or moves. The person
// had not seen the screen that gets it, so the first key that would act is dropped with all after it.
func (h *Host) replay(ahead []tea.Msg) {
	for _, msg := range ahead {
		press, isPress := msg.(tea.KeyPressMsg)
		set := h.keys()
		set.app = nil
		key, bound := set.find(press.String())
		_, asks := h.top().(*Dialog)
		switch {
		case asks:
			return
		case h.Waiting(), !isPress, !bound && h.top().Typing():
			h.deliver(msg)
		case bound && key.Off == "" && (key.IsMotion || key.Label() == "/"):
			key.Do()
		default:
			return
		}
	}
}
