package present

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const outputLines, mostListed = 24, 200

// Insides puts an inspection of a process into words.
func Insides(f *model.Forest, n *model.Node, in *proctable.Inspection) view.Insides {
	v := view.Insides{Waits: waitOf(f, n, in), Output: lastLines(in.Output), OutputFile: in.OutputPath, Variables: in.Variables}
	isNew := func(list []string, words string) bool { return len(list) < mostListed && !slices.Contains(list, words) }
	largestFirst := func(a, b *proctable.Descriptor) int { return cmp.Compare(b.Size, a.Size) }
	for _, d := range slices.SortedStableFunc(slices.Values(in.Descriptors), largestFirst) {
		switch words := describe(f, d); {
		case d.Kind == proctable.IsFile && isNew(v.Files, words):
			v.Files, v.FileSizes = append(v.Files, words), append(v.FileSizes, d.Size)
		case d.Kind == proctable.IsConnection && d.Peer != n.PID && isNew(v.Connections, words):
			v.Connections = append(v.Connections, words)
		}
	}
	return v
}

// lastLines shows output as a terminal would have: without colours, and a progress line in its last state.
func lastLines(output []byte) (lines []string) {
	for line := range strings.Lines(ansi.Strip(strings.ToValidUTF8(string(output), "?"))) {
		line = strings.TrimRight(line, "\r\n \x00")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines[max(0, len(lines)-outputLines):]
}

func describe(f *model.Forest, d *proctable.Descriptor) string {
	peer := ""
	if n := f.Node(d.Peer); n != nil {
		peer = n.Label()
	}
	switch d.Kind {
	case proctable.IsPipe:
		if peer != "" {
			peer = map[bool]string{true: "to ", false: "from "}[d.Writes] + peer
		}
		return text.Join(" ", "a pipe", d.Name, peer)
	case proctable.IsTerminal:
		return "its terminal, " + d.Name
	case proctable.IsConnection:
		return text.Join(" to ", "a socket", text.Join(" at ", peer, d.Name))
	case proctable.IsListener:
		return "a connection on " + d.Name
	}
	return cmp.Or(d.Name, "descriptor "+strconv.Itoa(d.FD))
}

var waitKinds = map[proctable.DescriptorKind]string{
	proctable.IsPipe: "pipe", proctable.IsTerminal: "terminal", proctable.IsConnection: "socket",
	proctable.IsListener: "socket", proctable.IsFile: "disk",
}

func waitOf(f *model.Forest, n *model.Node, in *proctable.Inspection) *view.Wait {
	child := waitForChild(n)
	wakesItsOwnLoop := func(d *proctable.Descriptor) bool { return d.Peer == n.PID && in.Call == proctable.OnEvents }
	in.Awaited = slices.DeleteFunc(in.Awaited, wakesItsOwnLoop)
	switch {
	case n.State == 'D':
		return &view.Wait{Kind: "disk", For: "a disk or a mount, where no signal reaches it"}
	case n.State == 'T':
		return &view.Wait{Kind: "signal", For: "a signal to go on, such as `agtree resume` sends"}
	case n.State == 't':
		return &view.Wait{Kind: "signal", For: "the debugger or tracer that has halted it"}
	case in.Call == proctable.OnLock:
		return waitForLock(f, in)
	case len(in.Awaited) > 0:
		return waitForDescriptors(f, in)
	case child != nil && (in.Call == proctable.OnChild || in.Call == proctable.OnSignal || in.Call == proctable.OnEvents):
		return child
	}
	return map[proctable.Call]*view.Wait{
		proctable.OnChild:  {Kind: "child", For: "a child"},
		proctable.OnSignal: {Kind: "signal", For: "a signal"},
		proctable.OnTimer:  {Kind: "timer", For: "a timer"},
		proctable.OnEvents: {Kind: "events", For: "a timer or an event, on no socket, pipe or terminal"},
		proctable.OnThread: {Kind: "thread", For: "a lock or a condition in its memory"},
		proctable.OnInput:  {Kind: "events", For: "input, as from a named pipe that has no other end yet"},
	}[in.Call]
}

func waitForChild(n *model.Node) *view.Wait {
	children := slices.DeleteFunc(slices.Clone(n.Children), func(c *model.Node) bool { return c.Zombie() })
	switch len(children) {
	case 0:
		return nil
	case 1:
		return &view.Wait{Kind: "child", For: "its child " + children[0].Label(), Peer: children[0].ID}
	}
	var labels []string
	for _, c := range children {
		labels = append(labels, c.Label())
	}
	return &view.Wait{Kind: "child", For: "a child, of " + text.Some(labels)}
}

func waitForLock(f *model.Forest, in *proctable.Inspection) *view.Wait {
	w := &view.Wait{Kind: "lock", For: "a lock"}
	if len(in.Awaited) > 0 {
		w.For += " on " + in.Awaited[0].Name
	}
	if holder := f.Node(in.LockHolder); holder != nil {
		w.For, w.Peer = w.For+", which "+holder.Label()+" holds", holder.ID
	}
	return w
}

func waitForDescriptors(f *model.Forest, in *proctable.Inspection) *view.Wait {
	// A connection says more than a listener, or than the stdin that every process has.
	awaited := slices.SortedStableFunc(slices.Values(in.Awaited), func(a, b *proctable.Descriptor) int {
		rank := func(d *proctable.Descriptor) int {
			return slices.Index([]proctable.DescriptorKind{proctable.IsPipe, proctable.IsListener, proctable.IsConnection}, d.Kind)
		}
		return rank(b) - rank(a)
	})
	var names []string
	for _, d := range awaited {
		switch {
		case d.Kind == proctable.IsListener:
			names = append(names, describe(f, d))
		case in.Call == proctable.OnOutput:
			names = append(names, "room to write to "+describe(f, d))
		default:
			names = append(names, "input on "+describe(f, d))
		}
	}
	names = slices.Compact(names)
	w := &view.Wait{Kind: cmp.Or(waitKinds[awaited[0].Kind], "events"), For: strings.Join(names[:min(len(names), 3)], ", or ")}
	if len(names) > 3 {
		w.For += fmt.Sprintf(", or %d more", len(names)-3)
	}
	if in.Perhaps {
		w.For = "an event, perhaps " + w.For
	}
	if peer := f.Node(awaited[0].Peer); peer != nil {
		w.Peer = peer.ID
	}
	if awaited[0].Kind == proctable.IsConnection {
		w.Address = awaited[0].Name
	}
	return w
}
