package turns

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// mostSessions bounds the earlier sessions whose logs are read for one agent.
const mostSessions = 16

// markedTools has the processes that carry markers, by the value of each marker that could be a pid.
type markedTools map[string][]*proctable.Process

func indexTools(s *proctable.Snapshot) markedTools {
	tools := markedTools{}
	for i := range s.Processes {
		p := &s.Processes[i]
		for marker := range strings.SplitSeq(string(p.Markers), "\x00") {
			if name, value, _ := strings.Cut(marker, "="); strings.HasSuffix(name, "PID") {
				tools[value] = append(tools[value], p)
			}
		}
	}
	return tools
}

// sessionsOf returns the sessions that an agent gave to its own tools, the latest first.
func (m markedTools) sessionsOf(kind *catalog.Kind, core *proctable.Process) (sessions []string) {
	if len(kind.PIDMarkers) == 0 || len(kind.SessionMarkers) == 0 {
		return nil
	}
	pid := strconv.Itoa(core.PID)
	for _, tool := range slices.Backward(m[pid]) {
		// The servers of an agent inside this one have this one's pid, beside that one's session.
		if tool.Markers.Get(kind.PIDMarkers[0]) != pid || tool.Start < core.Start || tool.OnPipe() {
			continue
		}
		session := tool.Markers.Get(kind.SessionMarkers[0])
		if len(sessions) < mostSessions && !slices.Contains(sessions, session) {
			sessions = append(sessions, session)
		}
	}
	return sessions
}
