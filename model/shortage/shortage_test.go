package shortage

import (
	"slices"
	"testing"
	"time"

	"github.com/agtree/agtree/proctable"
)

const megabyte = 1 << 20

// curve gives megabytes at a time, in seconds from the first sample.
type curve func(at float64) float64

// grows is nothing until a time, and then rises at a rate until another.
func grows(from, until, rate float64) curve {
	return func(at float64) float64 { return rate * (min(max(at, from), until) - from) }
}

func holds(megabytes float64) curve { return func(float64) float64 { return megabytes } }

const forever = 1e6

// actor is a command, with a curve for each of its processes. One that starts at 0 is old.
type actor struct {
	name      string
	starts    float64
	processes []curve
}

func one(name string, starts float64, size curve) actor { return actor{name, starts, []curve{size}} }

// day is a machine of 2,000 MB, on which some actors and something unseen use memory.
type day struct {
	actors []actor
	unseen curve
	// from is when the sampling starts, and until when it ends.
	from, until float64
	// passesOver is a cause that cannot be stopped, so that the day goes on.
	passesOver string
}

type verdict struct {
	Cause
	name string
	left int64
}

// play samples ten times a second, and returns the first cause that is found, and whether memory was ever short.
func (d day) play() (first verdict, wasShort bool) {
	const boot = time.Hour
	clock := func(at float64) time.Duration { return boot + time.Duration(at*float64(time.Second)) }
	pool, commands := Pool{Total: 2000 * megabyte}, make([]Command, len(d.actors))
	for i, a := range d.actors {
		for pid := range a.processes {
			commands[i].Processes = append(commands[i].Processes, Process{ID: proctable.ID{PID: pid}})
		}
		if a.starts > 0 {
			commands[i].Started = clock(a.starts)
		}
	}
	var readings []time.Duration
	for at := d.from; at <= d.until; at += 0.1 {
		left := 2000.0
		if d.unseen != nil {
			left -= d.unseen(at)
		}
		for i, a := range d.actors {
			for pid, size := range a.processes {
				left -= size(at)
				p := &commands[i].Processes[pid]
				p.Size = p.Size.With(Sample{clock(at), int64(size(at) * megabyte)})
			}
		}
		pool.Available, readings = pool.Available.With(Sample{clock(at), int64(left * megabyte)}), append(readings, clock(at))
		wasShort = wasShort || pool.IsShort()
		if cause, found := FindCause(pool, commands, readings); found && d.actors[cause.Command].name != d.passesOver {
			return verdict{cause, d.actors[cause.Command].name, int64(left)}, true
		}
	}
	return verdict{}, wasShort
}

func TestWhatIsTheCause(t *testing.T) {
	editor := one("editor", 0, holds(900))
	workers := actor{"tests", 5, slices.Repeat([]curve{grows(5, forever, 5)}, 8)}
	for name, c := range map[string]struct {
		day
		cause string
		// left is about what is available when the cause is found.
		left int64
	}{
		"many workers, each smaller than the editor": {day{actors: []actor{editor, workers}, until: 60}, "tests", 200},
		"one process that grows very fast": {
			day{actors: []actor{editor, one("search", 5, grows(5, forever, 500))}, until: 7}, "search", 480,
		},
		"a slow leak, once it has a minute left": {
			day{actors: []actor{one("editor", 0, holds(1700)), one("server", 0, grows(0, forever, 2))}, until: 140}, "server", 120,
		},
		"the one that grows most, of two": {
			day{actors: []actor{editor, one("build", 5, grows(5, forever, 30)), workers}, until: 60}, "tests", 200,
		},
		"a job that grows after an editor has opened": {
			day{actors: []actor{one("editor", 1, grows(1, 6, 300)), one("job", 8, grows(8, forever, 40))}, until: 20}, "job", 200,
		},
		"the user's program, after a build that has stopped growing": {
			day{actors: []actor{one("build", 1, grows(1, 5, 300)), one("mine", 6, grows(6, forever, 100))}, until: 14}, "mine", 200,
		},
		"the user's program, beside a small build": {
			day{actors: []actor{editor, one("build", 1, grows(1, forever, 5)), one("mine", 1, grows(1, forever, 40))}, until: 25}, "mine", 200,
		},
		"a fast job, beside an editor that has opened and leaks a little": {
			day{actors: []actor{{"editor", 1, []curve{grows(1, 6, 280), grows(6, forever, 4)}}, one("job", 9, grows(9, forever, 100))}, until: 20}, "job", 200,
		},
		"a short first sight of a runaway": {day{actors: []actor{editor, workers}, from: 28, until: 29}, "tests", 175},
	} {
		got, _ := c.play()
		if got.name != c.cause || got.left > c.left+25 || got.left < c.left-35 {
			t.Errorf("%s: the cause is %q with %d MB left, want %q with about %d", name, got.name, got.left, c.cause, c.left)
		}
	}
}

func TestWhatHasNoCause(t *testing.T) {
	full := one("editor", 0, holds(1850))
	quarters := slices.Repeat([]actor{one("quarter", 1, grows(1, forever, 10))}, 4)
	for name, c := range map[string]struct {
		day
		isShort bool
	}{
		"a large build that fits":           {day{actors: []actor{one("build", 1, grows(1, 18, 100))}, until: 40}, false},
		"a fast build that fits":            {day{actors: []actor{one("build", 1, grows(1, 4, 450))}, until: 10}, false},
		"a machine that is full and steady": {day{actors: []actor{full}, until: 60}, false},
		"a new command on a full machine":   {day{actors: []actor{full, one("git", 40, grows(40, 41, 40))}, until: 60}, false},
		"a leak that has hours left":        {day{actors: []actor{full, one("server", 0, grows(0, forever, 0.02))}, until: 60}, false},
		"something that is no process":      {day{actors: []actor{one("server", 0, grows(0, forever, 5))}, unseen: grows(0, forever, 50), until: 35}, true},
		"four commands with a quarter each": {day{actors: quarters, until: 49}, true},
		"a slow build, once the user's program has taken the rest": {
			day{actors: []actor{one("build", 0, grows(0, forever, 1))}, unseen: grows(1, 21, 98), until: 36}, true,
		},
		"a small command after a large fall": {
			day{actors: []actor{one("git", 17, grows(17, 17.5, 60))}, unseen: grows(1, 11, 179), until: 30}, true,
		},
	} {
		if got, wasShort := c.play(); got.name != "" || wasShort != c.isShort {
			t.Errorf("%s: the cause is %q with %d MB left, and short is %t; want none, and %t", name, got.name, got.left, wasShort, c.isShort)
		}
	}
}

func TestABurstBesideALeakIsNeverTheCause(t *testing.T) {
	leak, burst := one("mine", 1, grows(1, forever, 20)), one("test", 42, grows(42, 44.5, 100))
	for from := 0.0; from < 30; from += 10 {
		d := day{actors: []actor{one("editor", 0, holds(800)), leak, burst}, from: from, until: 47, passesOver: "mine"}
		if got, wasShort := d.play(); got.name != "" || !wasShort {
			t.Errorf("from %v s on, the cause is %q with %d MB left", from, got.name, got.left)
		}
	}
}

func TestFiguresAreOnlyThoseOfWhatGrows(t *testing.T) {
	script := actor{"script", 1, []curve{grows(1, 4, 300), grows(8, forever, 60)}}
	if got, _ := (day{actors: []actor{script}, until: 30}).play(); got.Grown/megabyte/10 != 90 || len(got.Growing) != 1 {
		t.Errorf("%v grew by %d MB, want one process and 900", got.Growing, got.Grown/megabyte)
	}
}

func TestACauseHasItsFigures(t *testing.T) {
	tests := actor{"tests", 5, []curve{holds(3), grows(5, forever, 20), grows(5, forever, 20)}}
	got, _ := day{actors: []actor{one("editor", 0, holds(997)), tests}, until: 60}.play()
	if got.Grown/megabyte/10 != 80 || (got.PerSecond+megabyte/2)/megabyte != 40 || got.Over.Round(time.Second) != 20*time.Second {
		t.Errorf("it grew by %d MB in %s, at %d MB a second; want 800, 20s and 40", got.Grown/megabyte, got.Over, got.PerSecond/megabyte)
	}
	if want := []proctable.ID{{PID: 1}, {PID: 2}}; !slices.Equal(got.Growing, want) {
		t.Errorf("the growing processes are %v, want %v", got.Growing, want)
	}
}

func TestChecksComeSoonerAsMemoryGetsScarce(t *testing.T) {
	for name, c := range map[string]struct {
		before, now int64
		want        time.Duration
	}{
		"plenty":              {24 << 30, 24 << 30, 4 * time.Second},
		"some":                {3 << 30, 3 << 30, time.Second / 2},
		"little":              {200 << 20, 200 << 20, time.Second / 10},
		"plenty, but falling": {20 << 30, 16 << 30, time.Second / 10},
	} {
		pool := Pool{Total: 32 << 30, Available: Series{{0, c.before}, {time.Second, c.now}}}
		if got := pool.CheckAgainIn(); got != c.want {
			t.Errorf("%s: the next check is in %s, want %s", name, got, c.want)
		}
	}
}

func TestASeriesKeepsHalfAMinute(t *testing.T) {
	var s Series
	for second := range 100 {
		s = s.With(Sample{At: time.Duration(second) * time.Second})
	}
	if len(s) != 31 || s[0].At != 69*time.Second {
		t.Errorf("it has %d samples from %s on, want 31 from 69s", len(s), s[0].At)
	}
}
