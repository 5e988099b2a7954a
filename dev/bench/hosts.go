package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

// hosts has one console on fifty real `agtree serve`s, which all see the same thousand processes.
func hosts(s *stage.Stage) {
	const count = 50
	populate(s, mixed(1000))
	config, names := "", []string{}
	for i := range count {
		command := "exec agtree serve"
		if i < 2 {
			command = fmt.Sprintf("agtree serve | tee $HOME/sent%d", i)
		}
		config, names = config+fmt.Sprintf("[[host]]\nname = 'h%d'\ncommand = ['sh', '-c', '%s']\n", i, command), append(names, fmt.Sprint("h", i))
	}
	s.Write(".config/agtree/config.toml", config)
	defer s.Write(".config/agtree/config.toml", "")
	t := s.Terminal(columns, rows, "agtree", "--host", strings.Join(names, ","))
	defer end(s, t)
	t.See(fmt.Sprint("Agents ", 5*count))
	time.Sleep(warmUp)
	sent := func(host int) float64 {
		file, err := os.Stat(fmt.Sprintf("%s/sent%d", s.Home, host))
		s.Must(err)
		return float64(file.Size())
	}
	selected := sent(0)
	other := sent(1)
	began := time.Now()
	cpu := cpuPerSecond(t.Process.Pid)
	seconds := time.Since(began).Seconds()
	fmt.Printf("a host sends %.0f bytes a second, and the selected one %.0f\n", (sent(1)-other)/seconds, (sent(0)-selected)/seconds)
	fmt.Printf("the console uses %.1f ms of CPU a second, and %.1f MB\n", ms(cpu), peakMB(t.Process.Pid))
	median, worst := repeat(25, func() time.Duration {
		t.Type("/")
		took := t.Time("no match", func() { t.Type("~") })
		time.Sleep(37 * time.Millisecond)
		took = max(took, t.Time("claude", func() { t.Type("\x7f") }))
		t.Type("\r")
		return took
	})
	fmt.Printf("a key that makes every row again reaches its frame in %.1f ms, at worst %.1f\n", ms(median), ms(worst))
}
