package kills

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agtree/agtree/proctable"
)

const me, root = 1000, 0

// machine has the agent (10), two servers (20, 30), a browser that is connected to one (40), root's node (50) and a zombie.
func machine() Facts {
	process := func(pid, ppid, uid int, command string) *proctable.Process {
		argv := strings.Fields(command)
		return &proctable.Process{
			ID: proctable.ID{PID: pid, Start: uint64(pid)}, PPID: ppid, PGID: pid, SID: pid, Name: argv[0], State: 'S',
			Details: &proctable.Details{Known: true, UID: uid, Argv: argv, Exe: "/bin/" + argv[0]},
		}
	}
	zombie := process(60, 10, me, "node")
	zombie.State = 'Z'
	return Facts{
		Processes: []*proctable.Process{
			process(1, 0, root, "init"), process(10, 1, me, "claude"), process(20, 10, me, "node vite"), process(30, 1, me, "node api.js"),
			process(40, 1, me, "firefox"), process(50, 1, root, "node admin.js"), zombie,
		},
		Sockets: []proctable.InetSocket{
			{PID: 20, LocalPort: 3000, Listens: true},
			{PID: 30, LocalPort: 4000, Listens: true},
			{PID: 40, LocalPort: 50000, RemotePort: 3000, IsEstablished: true},
		},
		Holders: map[string][]int{"log": {30}, "/log": {30}, "/home/op/log": {30}},
		UID:     me, Home: "/home/op", Users: map[int]string{me: "op", root: "root"}, Ancestors: []int{10, 1},
	}
}

var hits = map[string][]int{
	"pkill node":                                {20, 30},
	"sudo -n pkill node":                        {20, 30, 50},
	"/usr/bin/pkill -9 -f 'node api'":           {30},
	`pkill -u "$USER" -f api\.js 2>/dev/null`:   {30},
	"pkill -u $(whoami) firefox || true":        {40},
	"cd web && pkill -f vite; npm run dev &":    {20},
	"pkill -P $(pgrep claude)":                  {20},
	"kill 30":                                   {30},
	"kill -s KILL 30 %1 $! $unset":              {30},
	"kill -- -30":                               {30},
	"kill -9 -1":                                {10, 20, 30, 40},
	"kill $PPID":                                {10},
	"kill -9 $(lsof -ti:3000)":                  {20, 40},
	"kill `lsof -t -i :3000 -sTCP:LISTEN`":      {20},
	"lsof -ti:4000 | xargs -r kill -9":          {30},
	"pgrep -f api | xargs -I{} sudo kill {}":    {30},
	"pgrep node | head -1 | xargs kill":         {20},
	"npx -y kill-port@2 3000 4000":              {20, 30},
	"pnpm dlx kill-port --port 4000":            {30},
	"timeout 5 env A=b fuser -k 4000/tcp":       {30},
	"fuser -k log":                              {30},
	"cd x; fuser -k /log":                       {30},
	`bash -lc 'kill $(pidof firefox)'`:          {40},
	`sh -c "kill $(pgrep firefox)"`:             {40},
	`eval "killall firefox"`:                    {40},
	"echo $(pkill firefox)":                     {40},
	"stop() { pkill -f $1; }; stop api":         {30},
	"PORT=4000; kill $(lsof -ti:${PORT})":       {30},
	"cd x && P=$(pgrep -f api) && kill $P":      {30},
	"for p in $(pgrep node); do kill $p; done":  {20, 30},
	"for p in 1 4000; do fuser -k $p/tcp; done": {30},

	`P=$(lsof -ti:4000 || true); if [ -n "$P" ]; then echo "ending $P"; kill -9 $P; fi`: {30},
	`P=$(pgrep firefox); [[ -z $P ]] && exit; kill -0 $P && kill $P`:                    {40},
	"pgrep node | while read -r p; do kill $p; done":                                    {20, 30},
	"ps aux | grep 'api' | grep -v grep | awk '{print $2}' | xargs kill":                {30},
	"lsof -i :3000 | grep LISTEN | awk '{print $2}' | xargs kill":                       {20},
	"kill $(lsof -i tcp:4000 | awk 'NR>1 {print $2}')":                                  {30},
	"cat >notes <<E\nnothing\nE\npkill firefox":                                         {40},

	"ps aux | awk '/[a]pi/ {print $2}' | xargs kill":                                  {30},
	"ps -eo pid,args | grep api | awk '{print $1}' | xargs kill":                      {30},
	"while read p; do kill $p; done < <(pgrep node)":                                  {20, 30},
	`xargs kill <<< "$(lsof -ti:4000)"`:                                               {30},
	`pids=($(pgrep node)); kill "${pids[@]}"`:                                         {20, 30},
	`free() { for p in "$@"; do fuser -k $p/tcp; done; }; free 3000 4000`:             {20, 30},
	"sh -c 'kill $1' _ 30":                                                            {30},
	"fuser -k ~/log":                                                                  {30},
	"P=$(lsof -ti:4000); if ps -p $P >/dev/null; then kill $P; fi":                    {30},
	`for p in $(lsof -ti:4000); do echo "ending $(ps -p $p -o comm=)"; kill $p; done`: {30},

	// An alternative counts unless what comes before it is sure to succeed.
	"kill 20 2>/dev/null || pkill node":                              {20},
	"lsof -ti:3000 -sTCP:LISTEN | xargs kill || pkill node":          {20},
	"fuser -k 5000/tcp || pkill node":                                {20, 30},
	"if pgrep -f vite >/dev/null; then kill 20; else pkill node; fi": {20},
	"if ! pgrep -f vite; then :; else pkill firefox; fi":             {40},
	"kill 20; sleep 1; pgrep -f vite || pkill firefox":               {20, 40},
}

func TestWhomACommandHits(t *testing.T) {
	for command, want := range hits {
		if got := Find(command, machine()).Victims; !slices.Equal(got, want) {
			t.Errorf("%s: it hits %v, want %v", command, got, want)
		}
		if !Find(command, Facts{}).Needs.Processes {
			t.Errorf("%s: it asks for no facts", command)
		}
	}
}

// These need no look at the process table.
var ordinary = []string{
	`git commit -m "kill the bug"`,
	`echo pkill node; grep -r "pkill node" . | wc -l`,
	"cat >stop.sh <<'E'\npkill node\nkill $(lsof -ti:3000)\nE\nchmod +x stop.sh",
	"cat >stop.sh <<E\npkill node\nE",
	"npm test & kill %1; kill $!; kill -9 $$; kill 0",
	"kill -0 30; kill -s 0 30; pkill -0 node; pkill --signal 0 node; killall -0 node; kill -l 9",
	"pgrep node | wc -l # no kill",
	"fuser 3000/tcp; lsof -ti:3000 >skill.txt",
	"stop() { pkill node; }",
	"kill() { :; }; kill 30",
	"kill $(cat server.pid)",
	"ssh box pkill node; ssh box 'kill 30'",
	"docker exec web pkill node; docker compose exec web sh -c 'kill 30'; kubectl exec pod -- kill 30",
	"unshare -pf --mount-proc pkill node; bwrap --unshare-pid kill 30",
	"pkill --cgroup x node; killall -i node; fuser -km /; sudo -u other pkill node; command -v pkill node",
	"tmux kill-session -t 30; docker kill 30",
	"pkill node 'unclosed",
	"pkill node #" + strings.Repeat("x", MostBytes),
	strings.Repeat("(", 5000) + "pkill node" + strings.Repeat(" )", 5000),
	strings.Repeat("if :; then ", 40) + "pkill node" + strings.Repeat("; fi", 40),
	"pkill node; f() { f; f; }; f",
	"pkill node; x=$(" + strings.Repeat("a|", 20000) + "a)",
	"pkill node; a=aaaaaaaa; " + strings.Repeat("a=$a$a; ", 60),
}

func TestOrdinaryCommandsNeedNoFacts(t *testing.T) {
	for _, command := range ordinary {
		if got := Find(command, machine()); got.Victims != nil || Find(command, Facts{}).Needs.Processes {
			t.Errorf("%.80s: got %+v", command, got)
		}
	}
}

func TestWhatCannotBeResolvedHasNoVictim(t *testing.T) {
	for _, command := range []string{
		`pkill -f "$PATTERN"`,
		"kill $SIGNAL 30",
		"pkill -f '(?i)NODE'; pkill -f '(n)\\1'; pkill -f '*node'",
		"pkill -P $$ node; pkill -g 0",
		"node a.js & sleep 1; pkill -n node",
		"cd web; fuser -k log",
		"kill $(lsof -t -a -c node -i:3000); kill $(lsof -t -i@localhost:3000); kill $(lsof -t +D log)",
		"pgrep node | my-filter | xargs kill",
		"pgrep node >/dev/null | xargs kill",
		"pgrep node | xargs kill <pids",
		`for p in $(pgrep node); do if [ "$(readlink /proc/$p/cwd)" = "$PWD" ]; then kill $p; fi; done`,
		`for p in $(pgrep node); do grep -q MINE /proc/$p/environ || continue; kill $p; done`,
		`for p in $(pgrep node); do [ $p != 30 ] && kill $p; done`,
		`P=$(cat pid); [ -z "$P" ] && P=$(pgrep node); kill $P`,
		`for p in $(pgrep node); do if tr "\0" " " </proc/$p/cmdline | grep -q vite; then kill $p; fi; done`,
		`for p in $(pgrep node); do c=$(tr "\0" " " </proc/$p/cmdline); case "$c" in *vite*) kill $p;; esac; done`,
		`for p in $(pgrep node); do d=/proc/$p; grep -q vite $d/cmdline && kill $p; done`,
		`pgrep node | xargs -I{} sh -c 'grep -q vite /proc/{}/cmdline && kill {}'`,
		`pgrep -a node | while read -r l; do echo "$l" | grep -q vite && kill $(echo "$l" | awk '{print $1}'); done`,
		"node a.js & kill $(pgrep node | tail -1)",
		"P=3000; (P=4000); fuser -k $P/tcp",
		"P=4000; source .env; fuser -k $P/tcp",
		"fuser -k -6 4000/tcp",
		"pids=(20 30); kill $pids ${pids[0]} ${#pids[@]}",
		"P=30; read P; kill $P",
		"P=30; kill ${P:+1}x ${#P}",
	} {
		if got := Find(command, machine()).Victims; got != nil {
			t.Errorf("%s: it hits %v", command, got)
		}
	}
}

func TestASignalThatIsNotMeantToEnd(t *testing.T) {
	for command, want := range map[string]string{
		"pkill -HUP node": "HUP", "kill -s sigusr1 20": "USR1", "pkill --signal=STOP node": "STOP",
		"pkill node": "", "kill -9 20": "", "kill -HUP 20; kill 30": "",
	} {
		if got := Find(command, machine()).GentleSignal; got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAMacsPkillLeavesItsAncestors(t *testing.T) {
	facts := machine()
	facts.IsMac = true
	if got := Find("pkill 'claude|firefox'", facts).Victims; !slices.Equal(got, []int{40}) {
		t.Errorf("it hits %v, want only 40", got)
	}
}

func FuzzFind(f *testing.F) {
	for command := range hits {
		f.Add(command)
	}
	for _, command := range ordinary {
		f.Add(fmt.Sprintf("%.300s", command))
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, pid := range Find(command, machine()).Victims {
			if !slices.Contains([]int{1, 10, 20, 30, 40, 50}, pid) {
				t.Errorf("%q hits pid %d, which does not run", command, pid)
			}
		}
		if victims := Find(command, Facts{}).Victims; victims != nil {
			t.Errorf("%q hits %v on a machine of which nothing is known", command, victims)
		}
	})
}
