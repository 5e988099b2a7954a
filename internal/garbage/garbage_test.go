package garbage

import "testing"

var table []byte

func TestSteadyRoundsAreCollectedBetweenThem(t *testing.T) {
	play := func(rounds int) (between, within uint64) {
		forced, automatic := read("/gc/cycles/forced:gc-cycles"), read("/gc/cycles/automatic:gc-cycles")
		for range rounds {
			BetweenRounds()
			table = make([]byte, leastAllowed/5+1)
		}
		return read("/gc/cycles/forced:gc-cycles") - forced, read("/gc/cycles/automatic:gc-cycles") - automatic
	}
	for range 2 {
		Expect()
		if between, _ := play(firstRounds - 1); between != 0 || read("/gc/gogc:percent") != tight {
			t.Errorf("%d collections were forced in the first rounds, under a goal of %d", between, read("/gc/gogc:percent"))
		}
		play(1)
		if between, within := play(40); between != 10 || within != 0 {
			t.Errorf("%d collections between rounds, and %d within them", between, within)
		}
	}
}
