// Command bench measures agtree beside htop, btop, top and ps on populations of
// real processes, and then its stops, `agtree run` and its hook.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

// pathKnob takes the caller's PATH into the stage, which finds the peers on it.
const pathKnob = "STAGE_PATH"

var (
	window = flag.Duration("window", 8*time.Second, "how long each monitor's CPU is measured")
	rounds = flag.Int("rounds", 3, "how often it is")
	only   = flag.String("only", "", "run just the parts whose name matches this regular expression")
	peers  = flag.Bool("peers", true, "measure htop, btop, top and ps too")
	builds = flag.String("builds", "", "measure these other builds of agtree as peers, by their full paths, with commas between")
	perf   = flag.String("perf", "", "have perf record the console on each population, into perf.data in this folder; give perf report the same as its --buildid-dir")
)

type part struct {
	name string
	run  func(*stage.Stage)
}

func main() {
	flag.Parse()
	if os.Getenv(pathKnob) == "" {
		_ = os.Setenv(pathKnob, os.Getenv("PATH"))
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	chosen := slices.DeleteFunc(parts(), func(p part) bool { return !wanted.MatchString(p.name) })
	switch len(chosen) {
	case 0:
		log.Fatalf("no part matches %q", *only)
	case 1:
		stage.Tool(func(s *stage.Stage) {
			fmt.Printf("\n## %s\n", chosen[0].name)
			chosen[0].run(s)
		})
	}
	for _, p := range chosen { // each in a process of its own, whose size would count in the next one's figures
		cmd := exec.Command(os.Args[0], append(os.Args[1:], "-only", "^"+regexp.QuoteMeta(p.name)+"$")...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			log.Fatalf("%s: %v", p.name, err)
		}
	}
}

func parts() (all []part) {
	for _, p := range populations {
		all = append(all, part{p.name, p.compare})
	}
	return append(all, []part{
		{"growth", growth},
		{"watch and status", unattended},
		{"the rule on runaways", runawayRule},
		{"endurance", endurance},
		{"hosts", hosts},
		{"painter", painters},
		{"stops", stops},
		{"run", overheads},
		{"hook", hooks},
	}...)
}

func repeat(times int, measure func() time.Duration) (_, worst time.Duration) {
	samples := make([]time.Duration, times)
	for i := range samples {
		samples[i] = measure()
	}
	return median(samples), slices.Max(samples)
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func timeCommand(s *stage.Stage, times int, argv ...string) time.Duration {
	median, _ := repeat(times, func() time.Duration {
		began := time.Now()
		s.Must(s.Command(argv...).Run())
		return time.Since(began)
	})
	return median
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
