package proctable

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func statLine(name string) string {
	return "42 (" + name + ") S 7 8 9 34817 -1 4194368 0 0 0 0 150 50 0 0 20 0 3 0 1234 0 10 18446744073709551615 1 2 3\n"
}

func TestStatNamesMayHoldAnything(t *testing.T) {
	for _, name := range []string{"sh", "a) b (c", "", "x\ny", ") Z 1 1 1", "\xff"} {
		p, err := ParseStat([]byte(statLine(name)))
		got := fmt.Sprint(p.ID, p.PPID, p.PGID, p.SID, p.Threads, p.CPU, p.Started, p.Forked, p.Terminal, p.RSS/pageSize, p.Zombie())
		if want := "42@1234 7 8 9 3 2s 12.34s true true 10 false"; err != nil || p.Name != name || got != want {
			t.Errorf("%q: got %q, %s, %v", name, p.Name, got, err)
		}
	}
}

func TestAStatCutShortIsAnError(t *testing.T) {
	line := statLine("sh")
	for end := range strings.Index(line, " 18446") {
		if p, err := ParseStat([]byte(line[:end])); err == nil {
			t.Errorf("%q gave %+v", line[:end], p)
		}
	}
}

func FuzzParseStat(f *testing.F) {
	f.Add("a) b (c")
	f.Add(statLine("sh"))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := ParseStat([]byte(text)); err == nil && p.PID <= 0 {
			t.Errorf("got pid %d", p.PID)
		}
		if p, err := ParseStat([]byte(statLine(text))); err != nil || p.Name != text || p.PPID != 7 {
			t.Errorf("as a name: %+v, %v", p, err)
		}
	})
}

const procArgs = "\x03\x00\x00\x00/bin/node\x00\x00\x00node\x00\x00a=b\x00SECRET=s\x00MARK=1\x00\x00\x00ptr_munge=\x00"

func TestProcArgs(t *testing.T) {
	exe, argv, environ, err := parseProcArgs([]byte(procArgs))
	kept := environmentOf(environ, "MARK", "a").Markers
	if err != nil || exe != "/bin/node" || !slices.Equal(argv, []string{"node", "", "a=b"}) || kept != "MARK=1\x00" {
		t.Errorf("got %q %q %q %v", exe, argv, kept, err)
	}
}

func FuzzDetails(f *testing.F) {
	f.Add([]byte(procArgs))
	f.Fuzz(func(t *testing.T, raw []byte) {
		_, _, environ, _ := parseProcArgs(raw)
		for _, block := range [][]byte{raw, environ} {
			for entry := range strings.SplitSeq(string(environmentOf(block, "MARK").Markers), "\x00") {
				if entry != "" && !strings.HasPrefix(entry, "MARK=") {
					t.Errorf("%q was kept", entry)
				}
			}
		}
	})
}

const tcpTable = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:0BB8 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 111 1
   1: 0100007F:0BB8 0100007F:9C40 01 00000000:00000000 00:00000000 00000000     0        0 222 1
   0: 00000000000000000000000001000000:1F90 00000000000000000000000000000000:0000 0A 0:0 0:0 0 0 0 333 1
`

func TestATableOfSocketsIsRead(t *testing.T) {
	var listening []string
	for _, s := range parseInetTable([]byte(tcpTable)) {
		if s.state == tcpListen {
			listening = append(listening, fmt.Sprint(s.inode, " ", s.local))
		}
	}
	if got := fmt.Sprint(listening); got != "[111 127.0.0.1:3000 333 [::1]:8080]" {
		t.Error(got)
	}
}

func FuzzSockets(f *testing.F) {
	f.Add([]byte(tcpTable))
	f.Fuzz(func(t *testing.T, raw []byte) {
		sockets := parseInetTable(raw)
		if s, ok := parseTCP(raw); ok {
			sockets = append(sockets, s)
		}
		local, _ := parseUnix(raw)
		tableOfUnix([]unixSocket{local})
		for _, channels := range tableOfTCP(sockets) {
			if len(channels) > 0 && (channels[0].Port < 0 || channels[0].Port > 65535) {
				t.Errorf("got port %d", channels[0].Port)
			}
		}
	})
}

func TestClocksConvertBothWays(t *testing.T) {
	c := Clock{Now: time.Hour, Wall: time.Unix(1e9, 0)}
	if got := c.ToBoot(c.ToWall(time.Minute)); got != time.Minute || c.ToBoot(time.Time{}) > 0 {
		t.Errorf("got %v, and %v for the year 1", got, c.ToBoot(time.Time{}))
	}
}

func environmentOf(block []byte, markers ...string) *Details {
	d := new(Details)
	d.takeEnvironment(block, usesOf(markers, nil))
	return d
}
