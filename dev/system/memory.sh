# Scenes in which memory runs out. Sizes are hundredths of what is available when the scenes begin.
# Only half of the swap counts, since a page that has been written there can stay in memory too.

available() { awk '/^MemAvailable:/ { sum += $2 } /^SwapFree:/ { sum += $2 / 2 } END { print int(sum / 1024) }' /proc/meminfo; }
all_memory=$(available)
share() { echo $((all_memory * $1 / 100)); }
grow() { echo "python3 $here/grow.py $work/project/$1 $(share "$2") $3 $(share "$4") ${5:-}"; } # name, hold, megabytes a second, most
pid_of() { cat "project/$1.pid"; }
runs() { for name; do [[ $(ps -o stat= -p "$(pid_of "$name")") == [RSD]* ]] || return; done; }
ended() { [ -s "project/$1.pid" ] && [[ $(ps -o stat= -p "$(pid_of "$1")") != [RSDT]* ]]; }
kernel_kills() { awk '$1 == "oom_kill" { print $2 }' /proc/vmstat; }
workers() { echo "setsid bash -c 'for i in 1 2 3 4 5 6 7 8; do $(grow worker 0 $(($(share 3) / 8)) 100) & done; wait; :' &"; }

# A day has an editor, and an agent with a dev server. The agent runs a script once the file go exists.
begin_day() { # script
	rm -f project/*.pid project/*.full project/go
	kills_before=$(kernel_kills)
	start $(grow editor 33 0 0)
	agent "echo \$\$ >agent.pid; setsid $(grow server 8 0 0) & until [ -e go ]; do sleep 0.2; done; $1 :"
	soon test -e project/editor.full -a -e project/server.full
}
watch_memory() {
	cp config/agtree/config.toml config.before
	quietly agtree config add out-of-memory
	"${own[@]}" ./agtree watch </dev/null >watch.log 2>&1 &
	watcher=$!
	soon holds agent-started watch.log
}
end_day() { # scene
	check "$1: the editor, the agent and its server run" runs editor agent server
	check "$1: the kernel killed nothing" test "$(kernel_kills)" = "$kills_before"
	clear_day
}
clear_day() {
	[ ! -e config.before ] || { kill "$watcher"; wait "$watcher"; grep -v agent-started watch.log; mv config.before config/agtree/config.toml; }
	for name in editor agent; do ended $name || quietly agtree stop --yes --force "$(pid_of $name)"; done
	quietly agtree stop --yes --force --leftovers
}

scene_memory_workers() {
	begin_day "$(workers)"
	watch_memory
	check "workers: a job has a higher score than the editor" soon holds 801 "/proc/$(pid_of server)/oom_score_adj"
	touch project/go
	check "workers: they are stopped" soon holds 'rule out-of-memory: 9 processes ended' watch.log
	check "workers: the log has the figures" says 'grew by .* a second, with .* left' log
	end_day workers
}

scene_memory_fast() {
	begin_day "for i in 1 2; do setsid $(grow hog\$i 0 0 200 stubborn); done;"
	watch_memory
	touch project/go
	check "fast: a job that ignores its signals is stopped" soon ended hog1
	check "fast: so is the next that its agent starts" soon ended hog2
	end_day fast
}

scene_memory_cgroup() {
	begin_day "setsid $(grow hog 0 0 200);"
	quietly agtree limit "$agent" --mem "$(share 20)M"
	watch_memory
	touch project/go
	check "cgroup: a job is stopped before its agent's limit" soon holds "cgroup's limit" watch.log
	check "cgroup: it has ended" soon ended hog
	end_day cgroup
}

scene_memory_two_agents() {
	begin_day "setsid $(grow build 0 1 100) &"
	agent "echo \$\$ >other.pid; until [ -e go ]; do sleep 0.2; done; $(workers) :"
	watch_memory
	touch project/go
	check "two agents: the runaway of one is stopped" soon holds 'rule out-of-memory: 9 processes ended' watch.log
	check "two agents: that agent runs, and so does the build of the other" runs other build
	kill "$agent"
	end_day "two agents"
}

scene_memory_own_program() {
	begin_day "setsid $(grow build 0 1 100) &"
	watch_memory
	touch project/go
	start $(grow mine 0 "$(share 3)" 50)
	check "own program: agtree names it" soon holds "pid ${started[-1]}.*belongs to no agent" watch.log
	soon test -e project/mine.full
	check "own program: nothing is stopped" runs mine build
	kill "$(pid_of mine)"
	end_day "own program"
}

scene_memory_fits() {
	begin_day "setsid $(grow build 38 0 0) & until [ -e build.full ]; do sleep 1; done; head -c $(share 60)M /dev/zero >cache; cat cache >/dev/null; touch cache.full;"
	watch_memory
	touch project/go
	check "fits: a large build fits, and a larger file is cached" soon test -e project/cache.full
	check "fits: nothing is stopped" runs build
	rm project/cache
	end_day fits
}

scene_memory_no_rule() {
	begin_day "setsid $(grow hog 44 "$(($(share 1) / 3))" 56) &"
	tmux -S "$work/tmux" new -d -x 110 -y 24 "${own[*]} $work/agtree"
	screen() { tmux -S "$work/tmux" capture-pane -p | tee screen | grep -q "$1"; }
	touch project/go
	check "no rule: ls has the runaway first" soon listed '.problems[0].kind == "runaway"'
	check "no rule: the console shows it" soon screen 'Press ! to stop'
	check "no rule: it still runs" runs hog
	cat screen
	tmux -S "$work/tmux" send-keys '!'
	check "no rule: one key stops it" soon ended hog
	tmux -S "$work/tmux" kill-server
	end_day "no rule"
}

scene_memory_history() {
	agent "until [ -e fill ]; do sleep 0.2; done; x=x; while :; do x=\$x\$x; done"
	quietly agtree limit "$agent" --mem 100M
	watcher
	soon says "claude $agent" history >/dev/null 2>&1
	touch project/fill
	check "history: an agent that the kernel kills has ended for memory" soon says 'ended.*memory' history
	agtree history --where "$agent"
	kill "$watcher"
}

# This is no check, and runs only when it is named. It lets each guard meet the same runaway, and says what became of the day.
peer_memory() { # kernel, earlyoom or agtree
	begin_day "$(workers)"
	case $1 in
	agtree) watch_memory ;;
	earlyoom) start earlyoom -r 0 ;;
	esac
	guard=${started[-1]}
	touch project/go
	echo "$1: $(python3 "$here/reaction.py")"
	for name in editor agent server worker; do runs $name || echo "$1: the $name is gone"; done
	[ "$1" != earlyoom ] || kill "$guard"
	clear_day
}
