package kills

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/getopt"
	"github.com/agtree/agtree/proctable"
)

// These are the programs that go by who holds a port or a file.

// socketTest picks sockets.
type socketTest func(proctable.InetSocket) bool

// sockets returns those that pass any of some tests, if they have been read.
func (w *world) sockets(tests ...socketTest) (found []proctable.InetSocket, isKnown bool) {
	if len(tests) == 0 {
		return nil, true
	}
	w.needs.Processes, w.needs.Sockets = true, true
	const workPerTest = 20
	if w.Sockets == nil || !w.spend(len(w.Sockets)*len(tests)*workPerTest) {
		return nil, false
	}
	for _, socket := range w.Sockets {
		if w.process(socket.PID) != nil && slices.ContainsFunc(tests, func(picks socketTest) bool { return picks(socket) }) {
			found = append(found, socket)
		}
	}
	return found, true
}

// holders returns the processes that have any of some sockets or files, if those have been read.
func (w *world) holders(tests []socketTest, files []string) (_ []*proctable.Process, isKnown bool) {
	sockets, isKnown := w.sockets(tests...)
	holds := map[int]bool{}
	for _, socket := range sockets {
		holds[socket.PID] = true
	}
	for _, file := range files {
		if w.hasMoved && !path.IsAbs(file) {
			return nil, false
		}
		w.needs.Files = append(w.needs.Files, file)
		for _, pid := range w.Holders[file] {
			holds[pid] = true
		}
	}
	return w.matching(func(p *proctable.Process) bool { return holds[p.PID] }), isKnown
}

func parsePort(written string) (port int, isPort bool) {
	number, err := strconv.ParseUint(written, 10, 16)
	return int(number), err == nil && number > 0
}

var fuserOptions = options{
	getopt.Syntax{Short: "n", Long: []string{"--namespace"}}, "-k --kill -n --namespace -s --silent -v --verbose -u --user",
}

// fuser goes by a socket's own port, so it takes a server but no client.
func (w *world) fuser(c call) output {
	flags, names := fuserOptions.Mixed(withoutSignal(c.args))
	picksFamily := slices.Contains(c.args, "-4") || slices.Contains(c.args, "-6") // which are no signals to fuser
	if !fuserOptions.knows(flags) || picksFamily {
		return unknownOutput
	}
	var tests []socketTest
	var files []string
	for _, name := range names {
		written, space := name, flags.Value("-n", "--namespace")
		if before, after, _ := strings.Cut(name, "/"); after == "tcp" || after == "udp" {
			written, space = before, after
		}
		port, isPort := parsePort(written)
		switch {
		case space == "" || space == "file":
			files = append(files, name)
		case isPort && (space == "tcp" || space == "udp"):
			tests = append(tests, func(s proctable.InetSocket) bool { return s.LocalPort == port && s.IsUDP == (space == "udp") })
		default:
			return unknownOutput
		}
	}
	holders, isKnown := w.holders(tests, files)
	if flags.Has("-k", "--kill") {
		w.reachesKill = true
		w.signal(c, holders...)
	}
	if !isKnown || flags.Has("-s", "--silent") {
		return unknownOutput
	}
	return onOneLine(w.printed(holders, pidOf))
}

// killPort is the npm package, which takes the listeners.
func (w *world) killPort(c call) output {
	o := options{getopt.Syntax{Long: []string{"--port", "--method"}}, "--port --method --verbose"}
	flags, ports := o.Mixed(c.args)
	if !o.knows(flags) {
		return unknownOutput
	}
	if flags.Has("--port") {
		ports = strings.Split(flags.Value("--port"), ",")
	}
	var tests []socketTest
	for _, written := range ports {
		port, _ := parsePort(written)
		tests = append(tests, func(s proctable.InetSocket) bool {
			if flags.Value("--method") == "udp" {
				return s.IsUDP && s.LocalPort == port
			}
			return s.Listens && s.LocalPort == port
		})
	}
	w.reachesKill = true
	holders, _ := w.holders(tests, nil)
	w.signal(c, holders...)
	return unknownOutput
}

// lsofQuery is what a command line of lsof asks for.
type lsofQuery struct {
	addresses []socketTest
	files     []string
	// state, if set, is the one that a TCP socket must be in.
	state   string
	isTerse bool
}

// lsof goes by the port at either end, so it finds a server's clients too.
func (w *world) lsof(c call) output {
	q, isResolved := parseLsof(c.args)
	if !isResolved || len(q.addresses)+len(q.files) == 0 {
		return unknownOutput
	}
	var tests []socketTest
	for _, hasAddress := range q.addresses {
		tests = append(tests, func(s proctable.InetSocket) bool { return hasAddress(s) && (q.state == "" || stateOf(s) == q.state) })
	}
	if !q.isTerse {
		return w.lsofTable(tests, q.files)
	}
	holders, isKnown := w.holders(tests, q.files)
	if !isKnown {
		return unknownOutput
	}
	return w.printed(holders, pidOf)
}

// lsofTable has question marks for the columns that it does not know.
func (w *world) lsofTable(tests []socketTest, files []string) output {
	sockets, isKnown := w.sockets(tests...)
	if !isKnown || len(files) > 0 {
		return unknownOutput
	}
	var table strings.Builder
	for _, s := range sockets {
		if table.Len() == 0 {
			table.WriteString("COMMAND PID USER\n")
		}
		p := w.process(s.PID)
		name := strings.ReplaceAll(p.Name, " ", "?")
		fmt.Fprintf(&table, "%.9s %d %s ? ? ? ? ? ?:%d (%s)\n", name, p.PID, w.Users[p.UID], s.LocalPort, stateOf(s))
	}
	return known(table.String())
}

func stateOf(s proctable.InetSocket) string {
	switch {
	case s.Listens:
		return "LISTEN"
	case s.IsEstablished:
		return "ESTABLISHED"
	}
	return "?"
}

// parseLsof is no getopt: -i takes the next word only if that is an address.
func parseLsof(args []string) (q lsofQuery, isResolved bool) {
	for i := 0; i < len(args); i++ {
		letters, isFlag := strings.CutPrefix(args[i], "-")
		if !isFlag {
			q.files = append(q.files, args[i])
			continue
		}
		rest := strings.TrimLeft(letters, "tnPw")
		q.isTerse = q.isTerse || strings.Contains(strings.TrimSuffix(letters, rest), "t")
		if rest == "" {
			continue
		}
		value := rest[1:]
		if value == "" && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			i++
			value = args[i]
		}
		if !q.add(rest[0], strings.ToUpper(value)) {
			return q, false
		}
	}
	return q, !slices.ContainsFunc(q.files, func(file string) bool { return strings.HasPrefix(file, "+") })
}

var lsofAddress = text.Pattern(`^([46]?)(TCP|UDP)?(?::([\d,-]+))?$`)

// add reports whether it knows an option.
func (q *lsofQuery) add(letter byte, value string) bool {
	if letter == 's' {
		q.state = strings.TrimPrefix(value, "TCP:")
		return value == "TCP:LISTEN" || value == "TCP:ESTABLISHED"
	}
	address := lsofAddress().FindStringSubmatch(value)
	if letter != 'i' || address == nil {
		return false
	}
	family, protocol, ports := address[1], address[2], address[3]
	q.addresses = append(q.addresses, func(s proctable.InetSocket) bool {
		if (family != "" && s.IsV6 != (family == "6")) || (protocol != "" && s.IsUDP != (protocol == "UDP")) {
			return false
		}
		return ports == "" || isAmong(s.LocalPort, ports) || isAmong(s.RemotePort, ports)
	})
	return true
}

// isAmong reads a list such as 80,3000-3010.
func isAmong(port int, list string) bool {
	for span := range strings.SplitSeq(list, ",") {
		first, last, _ := strings.Cut(span, "-")
		low, isPort := parsePort(first)
		high, _ := parsePort(cmp.Or(last, first))
		if isPort && low <= port && port <= high {
			return true
		}
	}
	return false
}
