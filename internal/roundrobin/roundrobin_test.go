package roundrobin

import "testing"

// rounds asks about so many things in each of some rounds, and returns the most reads in one, and the longest that a thing went without.
func rounds(things, count int, afresh bool) (mostReads, longestWait int) {
	var answers Answers[int, int, int]
	for round := range count {
		answers.Begin(afresh)
		reads := 0
		for thing := range things {
			read := func() int { reads++; return round }
			answers.Get(thing, 0, read)
			longestWait = max(longestWait, round-answers.Get(thing, 0, read))
		}
		if round > 0 {
			mostReads = max(mostReads, reads)
		}
	}
	return mostReads, longestWait
}

func TestEverythingHasItsTurn(t *testing.T) {
	for _, c := range []struct {
		things             int
		afresh             bool
		mostReads, longest int
	}{
		{5, false, 5, 1},
		{2 * PerRound, false, 2 * PerRound, 1},
		{20 * PerRound, false, PerRound, 19},
		{20 * PerRound, true, 20 * PerRound, 0},
	} {
		if reads, wait := rounds(c.things, 100, c.afresh); reads != c.mostReads || wait != c.longest {
			t.Errorf("%+v: %d reads in a round, and a wait of %d", c, reads, wait)
		}
	}
}

func TestANewStampIsReadAtOnceAndWhatIsNotAskedAboutIsForgotten(t *testing.T) {
	var answers Answers[int, int, int]
	for round := range 10 {
		answers.Begin(false)
		for thing := range 100 - round {
			if got := answers.Get(thing, round, func() int { return round }); got != round {
				t.Fatalf("round %d has the answer of %d", round, got)
			}
		}
	}
	if answers.Begin(false); len(answers.known) != 91 {
		t.Errorf("%d are remembered", len(answers.known))
	}
}
