package shell

import (
	"strings"
	"testing"
)

func TestLoopsThatOnlyPoll(t *testing.T) {
	for script, isFromStart := range map[string]bool{
		`while pgrep -f build >/dev/null; do sleep 2; done`:                                       true,
		`cd web && until curl -sf localhost:3000; do echo waiting; sleep 2; done; npm test`:       true,
		`while true; do if [ -e ready ]; then cat ready >log; break; fi; sleep 2; done`:           true,
		`while :; do gh pr checks | grep -q pass && break || sleep 2; done`:                       true,
		`while :; do s=$(curl -s x); echo $s; case $s in done) exit;; esac; sleep "$pause"; done`: true,
		`for i in $(seq 999); do nc -z db 5432 && { echo up; exit 0; }; sleep 2; done`:            true,
		`n=0; while [ $n -lt 999 ] && ! test -e ready; do n=$((n+1)); printf .; sleep 2; done`:    true,
		`while sleep 2; do :; done`:                                            true,
		`make; until test -e ready; do sleep 2; done`:                          false,
		`until test -e a; do sleep 2; done; until test -e b; do sleep 2; done`: false,
		`wait_for() { until test -e ready; do sleep 2; done; }; wait_for`:      false,
	} {
		poll := PollIn(script)
		if !poll.HasSleep("2") || poll.IsFromStart != isFromStart {
			t.Errorf("%s: got %+v", script, poll)
		}
	}
}

func TestLoopsThatWork(t *testing.T) {
	for _, script := range []string{
		`while true; do rsync -a . backup; sleep 2; done`,
		`while pgrep build; do date >>log; sleep 2; done`,
		`while :; do echo tick; sleep 2; done`,
		`while [ $i -lt 100 ]; do echo "ok $i"; i=$((i+1)); sleep 2; done`,
		`while ((i++ < 100)); do echo "ok $i"; sleep 2; done`,
		`for i in 1 2 3; do sleep 2; done`,
		`while read -r url; do sleep 2; done <list`,
		`while :; do if test -e job; then ./run job; fi; sleep 2; done`,
		`while :; do test -e job && ./run job; sleep 2; done`,
		`while :; do node server.js | tee log; sleep 2; done`,
		`until test -e a; do sleep 2; done; while :; do backup; sleep 2; done`,
		`while :; do until test -e job; do sleep 2; done; ./run job; done`,
		`until test -e a; do sleep 1; done; sleep 2`,
		`until test -e a; do sleep 2`,
		`until test -e a; do sleep 2; done #` + strings.Repeat(" ", MostScript),
	} {
		if poll := PollIn(script); poll.HasSleep("2") {
			t.Errorf("%.100s: got %+v", script, poll)
		}
	}
}

func FuzzPollIn(f *testing.F) {
	f.Add(`while :; do if a; then break; elif b >c; then :; else sleep 1; fi; d && { exit; }; done`)
	f.Fuzz(func(t *testing.T, script string) {
		if poll := PollIn(script); poll.IsFromStart && len(poll.Sleeps) == 0 {
			t.Errorf("got %+v", poll)
		}
	})
}
