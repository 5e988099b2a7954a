package tag

import (
	"errors"
	"testing"

	"github.com/agtree/agtree/proctable"
)

var (
	agent    = proctable.ID{PID: 10, Start: 100}
	stranger = proctable.ID{PID: 10, Start: 200}
)

// onePID is a kernel whose one pid passes to a stranger just before some call.
func onePID(limits map[proctable.ID]limit, changesAt int) kernel {
	calls := 0
	holder := func(int) proctable.ID {
		if calls++; calls > changesAt {
			return stranger
		}
		return agent
	}
	return kernel{holder: holder, swap: func(pid int, with *limit) (limit, error) {
		id := holder(pid)
		was := limits[id]
		if with != nil {
			limits[id] = *with
		}
		return was, nil
	}}
}

func TestATagNeverStaysOnAStranger(t *testing.T) {
	const calls = 5
	for changesAt := range calls + 1 {
		theirs := limit{7, unlimited}
		if changesAt < 2 {
			theirs.soft = unlimited
		}
		limits := map[proctable.ID]limit{agent: {unlimited, unlimited}, stranger: theirs}
		err := onePID(limits, changesAt).write(agent, agent)
		if limits[stranger] != theirs || (err == nil) != (changesAt == calls) {
			t.Errorf("with a change before call %d, the stranger has %v, and the error is %v", changesAt, limits[stranger], err)
		}
	}
}

func TestOnlyAnUnsetLimitOrATagIsReplaced(t *testing.T) {
	older, _ := proctable.EncodeTag(proctable.ID{PID: 5, Start: 50})
	for was, want := range map[limit]error{
		{unlimited, unlimited}: nil, {older, unlimited}: nil, {100, unlimited}: ErrLimited, {100, 100}: ErrLimited, {older, older}: ErrLimited,
	} {
		limits := map[proctable.ID]limit{agent: was}
		err := onePID(limits, 99).write(agent, agent)
		if !errors.Is(err, want) || (proctable.DecodeTag(limits[agent].soft) == agent) != (want == nil) {
			t.Errorf("%v became %v, with %v", was, limits[agent], err)
		}
	}
}
