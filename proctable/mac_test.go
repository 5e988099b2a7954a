package proctable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/agtree/agtree/proctable/internal/libproc"
)

// These are the structs of XNU's bsd/sys/proc_info.h, field by field, so that the layout comes from them and not from the decoder's offsets.
type (
	fileInfo struct {
		OpenFlags, Status uint32
		Offset            int64
		Type, GuardFlags  uint32
	}
	vinfoStat struct {
		Dev         uint32
		Mode, Links uint16
		Inode       uint64
		UID, GID    uint32
		Times       [8]int64
		Size, Block int64
		Rest        [4]uint32
		Spare       [2]int64
	}
	vnodePath struct {
		Stat      vinfoStat
		Type, Pad int32
		FS        [2]int32
		Path      [1024]byte
	}
	pipeInfo struct {
		File         fileInfo
		Stat         vinfoStat
		Handle, Peer uint64
		Status, _    int32
	}
	socketInfo[Proto any] struct {
		File                   fileInfo
		Stat                   vinfoStat
		Socket, PCB            uint64
		Type, Protocol, Family int32
		Options                int16
		Shorts                 [7]int16
		OutOfBand              uint32
		Buffers                [2][6]uint32
		Kind, _                uint32
		Proto                  Proto
	}
	tcpInfo struct {
		RemotePort, LocalPort [4]byte
		Generation            uint64
		Flags, Flow           uint32
		Version, TTL          uint8
		_                     [2]byte
		_                     uint32
		Remote, Local         [16]byte
		V4, V6                [2]uint32
		State                 int32
		_                     [444]byte
	}
	unixInfo struct {
		PeerSocket, PeerPCB uint64
		Length, Family      uint8
		Path                [253]byte
		_                   [257]byte
	}
	taskInfo struct {
		Virtual, Resident, User, System uint64
		OfThreads                       [2]uint64
		Counts                          [9]int32
		Threads, Running, Priority      int32
	}
	usageInfo struct {
		UUID                                  [16]byte
		Counts                                [5]uint64
		Wired, Resident, Footprint, From, End uint64
	}
)

func laidOut(value any) []byte {
	raw, _ := binary.Append(nil, binary.LittleEndian, value)
	return raw
}

type held struct {
	kind libproc.Kind
	raw  []byte
}

// fakeMac has each process's descriptors, and one answer for each flavor.
type fakeMac struct {
	descriptors map[int][]held
	answers     map[int][]byte
	exe         string
}

func (m fakeMac) PidInfo(pid, flavor int, into []byte) int {
	answer := m.answers[flavor]
	for fd := 0; flavor == 1 && fd < len(m.descriptors[pid]); fd++ {
		answer = append(answer, laidOut([2]uint32{uint32(fd), uint32(m.descriptors[pid][fd].kind)})...)
	}
	if into == nil {
		return len(answer)
	}
	return copy(into, answer)
}

func (m fakeMac) FdInfo(pid, fd, _ int, into []byte) int {
	if fd < 0 || fd >= len(m.descriptors[pid]) {
		return 0
	}
	return copy(into, m.descriptors[pid][fd].raw)
}
func (m fakeMac) Usage(_ int, into []byte) int { return copy(into, m.answers[0]) }
func (m fakeMac) Path(_ int, into []byte) int  { return copy(into, m.exe) }
func (fakeMac) Timebase() (_, _ uint32)        { return 125, 3 }
func (m fakeMac) mac() mac                     { return mac{libproc.Library{Calls: m}} }

func tcp(state int32, local, remote uint16) held {
	loopback := [16]byte{12: 127, 15: 1}
	proto := tcpInfo{State: state, Version: 1, Local: loopback, Remote: loopback}
	binary.BigEndian.PutUint16(proto.LocalPort[:], local)
	binary.BigEndian.PutUint16(proto.RemotePort[:], remote)
	return held{libproc.Socket, laidOut(socketInfo[tcpInfo]{Kind: 2, Proto: proto})}
}

func local(handle, peer uint64, options int16, path string) held {
	proto := unixInfo{PeerSocket: peer}
	copy(proto.Path[:], path)
	return held{libproc.Socket, laidOut(socketInfo[unixInfo]{Socket: handle, Options: options, Kind: 3, Proto: proto})}
}

func pipe(handle, peer uint64, flags uint32) held {
	return held{libproc.Pipe, laidOut(pipeInfo{File: fileInfo{OpenFlags: flags}, Handle: handle, Peer: peer})}
}

func vnode(path string) (v vnodePath) {
	copy(v.Path[:], path)
	return v
}

func sampleMac() fakeMac {
	return fakeMac{exe: "/opt/node/bin/node", descriptors: map[int][]held{
		2: {pipe(10, 11, 1), pipe(12, 0, 2), {libproc.File, append(laidOut(fileInfo{}), laidOut(vnode("/tmp/log"))...)}, tcp(1, 3000, 0), tcp(4, 3000, 5001), tcp(4, 3000, 5002), local(20, 0, 2, "/s"), local(21, 22, 0, "/s")},
		3: {pipe(11, 10, 2), tcp(4, 5001, 3000)},
		4: {local(22, 21, 0, "")},
	}, answers: map[int][]byte{
		0: laidOut(usageInfo{Resident: 1, Footprint: 9000}), 4: laidOut(taskInfo{Resident: 7, User: 20, System: 4, Threads: 3}),
		9: laidOut([2]vnodePath{vnode("/work"), vnode("/")}), 17: laidOut([14]uint32{8: 77}),
	}}
}

func TestAMacIsRead(t *testing.T) {
	m, s := sampleMac().mac(), &Snapshot{Processes: []Process{{ID: ID{PID: 2}}, {ID: ID{PID: 3}}, {ID: ID{PID: 4}}}}
	descriptors := newDescriptors(m)
	ports, err := macPorts(descriptors, s, slices.Values([]*Process{&s.Processes[0]}))
	peers := func(kind ChannelKind) (found []string) {
		q := TieQuery{Of: []*Process{&s.Processes[0]}, Kinds: []ChannelKind{kind}, Members: slices.Values([]*Process{&s.Processes[0]})}
		for _, tie := range descriptors.Ties(s, q)[s.Processes[0].ID] {
			found = append(found, fmt.Sprint(tie.Peers, tie.Address))
		}
		return found
	}
	task, _ := m.Task(2)
	footprint, _ := m.Footprint(2)
	image, _ := m.Image(2)
	details := m.details(&detailReader{}, 2, []byte("\x01\x00\x00\x00./link\x00\x00node\x00"))
	inspection, _ := m.inspect(2)
	for got, want := range map[string]string{
		fmt.Sprint("ports ", ports, err):                                                    "map[2@0:[3000]] <nil>",
		fmt.Sprint("clients ", peers(Accepted)):                                             "[[3@0]127.0.0.1 []127.0.0.1 [4@0]/s]",
		fmt.Sprint("usage ", task, footprint, image):                                        "{7 1µs 3 false} 9000 77",
		fmt.Sprint("files ", m.openFiles(2), m.surroundings(2)):                             "[/tmp/log] {/work  [pipe:[10] pipe:[12] /tmp/log] false}",
		fmt.Sprint("stdio ", m.hungUp(2, 0), m.hungUp(2, 1), m.talksTo(2, 3)):               "false true true",
		fmt.Sprint("pipes ", peers(PipeIn), peers(PipeOut)):                                 "[[3@0]] []",
		fmt.Sprint("details ", details.Exe, details.Argv, details.Stdin):                    "/opt/node/bin/node[node]pipe:[10]",
		fmt.Sprint("held ", inspection.Descriptors[3].Name, inspection.Descriptors[4].Name): ":3000127.0.0.1:5001",
	} {
		if _, value, _ := strings.Cut(got, " "); value != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestAMacsTerminalIsGoneOnceItHasHungUp(t *testing.T) {
	for fields, want := range map[[3]int32]string{
		{0x2, 16, 7}: "true true false 16", {0x2, 16, 8}: "true false false 16", {0x2, -1, 0}: "false false true 0", {0, -1, 0}: "false false false 0",
	} {
		p := Process{PGID: 7}
		p.setMacTerminal(fields[0], fields[1], fields[2])
		if got := fmt.Sprint(p.Terminal, p.Foreground, p.LostTerminal, p.TTY); got != want {
			t.Errorf("%v: got %s, want %s", fields, got, want)
		}
	}
}

func TestAnAppIsInNoGroupOfItsOwn(t *testing.T) {
	app := sampleMac()
	app.exe = "/Applications/claude.app/Contents/MacOS/claude"
	if s := app.mac().surroundings(2); s.Cgroup != "" || !s.IsSystemsOwn {
		t.Errorf("got %+v", s)
	}
}

func TestAnotherLayoutIsADoubt(t *testing.T) {
	fake := sampleMac()
	fake.descriptors = maps.Clone(fake.descriptors)
	fake.descriptors[2] = []held{{libproc.Socket, append(tcp(1, 3000, 0).raw, 0, 0, 0, 0)}}
	fake.answers[4] = fake.answers[4][:88]
	if ports, err := macPorts(newDescriptors(fake.mac()), &Snapshot{}, slices.Values([]*Process{{ID: ID{PID: 2}}})); ports != nil || !errors.Is(err, libproc.ErrLayout) {
		t.Errorf("the ports are %v, %v", ports, err)
	}
	if task, err := fake.mac().Task(2); task != (libproc.Task{}) || err == nil {
		t.Errorf("the task is %v", task)
	}
	if d := fake.mac().details(&detailReader{}, 2, nil); !d.Stuck {
		t.Errorf("the details are %+v", d)
	}
}

func TestATitleShowsNoVariable(t *testing.T) {
	for raw, want := range map[string]string{
		"\x03\x00\x00\x00/bin/node\x00\x00a very long title\x00TOKEN=secret\x00PWD=/\x00": "[a very long title]",
		"\x03\x00\x00\x00/bin/env\x00\x00env\x00A=b\x00make\x00PWD=/\x00":                 "[env A=b make]",
	} {
		if _, argv, environ, _ := parseProcArgs([]byte(raw)); fmt.Sprint(argv) != want || !environmentOf(environ).HasPWD {
			t.Errorf("the arguments are %q, and the environment %q", argv, environ)
		}
	}
}

func FuzzMac(f *testing.F) {
	for _, d := range sampleMac().descriptors[2] {
		f.Add(uint8(d.kind), d.raw)
	}
	f.Fuzz(func(t *testing.T, kind uint8, raw []byte) {
		m := fakeMac{exe: string(raw), descriptors: map[int][]held{2: {{libproc.Kind(kind), raw}}}, answers: map[int][]byte{0: raw, 4: raw, 9: raw, 17: raw}}.mac()
		s := &Snapshot{Processes: []Process{{ID: ID{PID: 2}}}}
		ports, _ := macPorts(newDescriptors(m), s, slices.Values([]*Process{&s.Processes[0]}))
		if len(ports) > 0 && len(ports[ID{PID: 2}]) > 0 && len(raw) != 792 {
			t.Fatalf("%d bytes gave a port", len(raw))
		}
		m.surroundings(2)
		m.details(&detailReader{}, 2, raw)
		_, _ = m.inspect(2)
		_, _ = m.Task(2)
		_, _ = m.Footprint(2)
		_, _ = m.Image(2)
	})
}
