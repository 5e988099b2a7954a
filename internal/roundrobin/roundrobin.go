// Package roundrobin shares out the reads that are too dear to make for everything at each refresh of a display.
//
// Its one rule: in a round that is afresh it is everybody's turn, and while there are few things it is within two rounds.
package roundrobin

// PerRound is how many things have their turn in one round.
const PerRound = 16

// Turns gives each of many things a turn now and then. The zero value is ready.
type Turns struct {
	round, period, asked int
	isHastened           bool
}

// Begin starts a round, in which things are asked about in much the same order as in the last.
func (r *Turns) Begin(afresh bool) {
	r.period = max((r.asked+PerRound-1)/PerRound, 2)
	if afresh || (r.isHastened && r.period == 2) {
		r.period = 1
	}
	r.isHastened = false
	r.round, r.asked = r.round+1, 0
}

// Next reports whether it is the turn of the next thing.
func (r *Turns) Next() bool {
	r.asked++
	if r.period == 2 { // all in one round, which leaves the other with nothing to wait for
		return r.round%2 == 0
	}
	return r.period <= 1 || (r.asked+r.round)%r.period == 0
}

// Answers keeps what was last read about each of many things. The zero value is ready.
type Answers[Key, Stamp comparable, Value any] struct {
	turns Turns
	known map[Key]*answer[Stamp, Value]
}

type answer[Stamp, Value any] struct {
	stamp Stamp
	value Value
	round int
}

// Begin starts a round, and forgets what the last one did not ask about.
func (a *Answers[Key, Stamp, Value]) Begin(afresh bool) {
	if a.known == nil {
		a.known = map[Key]*answer[Stamp, Value]{}
	} else if len(a.known) > a.turns.asked {
		for key, known := range a.known {
			if known.round != a.turns.round {
				delete(a.known, key)
			}
		}
	}
	a.turns.Begin(afresh)
}

// Hasten makes it everybody's turn in the next round, if there are few things. It is for a round that was left out.
func (a *Answers[Key, Stamp, Value]) Hasten() { a.turns.isHastened = true }

// Get reads a thing that is new, has another stamp than before, or whose turn it is; but only once in a round.
func (a *Answers[Key, Stamp, Value]) Get(key Key, stamp Stamp, read func() Value) Value {
	known := a.known[key]
	if known != nil && known.round == a.turns.round {
		return known.value
	}
	if isTurn := a.turns.Next(); known == nil {
		known = &answer[Stamp, Value]{stamp: stamp, value: read()}
		a.known[key] = known
	} else if isTurn || known.stamp != stamp {
		known.stamp, known.value = stamp, read()
	}
	known.round = a.turns.round
	return known.value
}
