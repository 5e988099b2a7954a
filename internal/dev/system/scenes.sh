#!/bin/bash
# usage: scenes.sh AGTREE [docker|podman|limit]...
#
# Plays scenes against this machine's real Docker, Podman and systemd. Run it on a disposable
# machine, as an ordinary user who may use Docker and has a systemd manager. It needs jq, tmux and curl.
set -u
work=$(mktemp -d) && cp "$1" "$work/agtree" && shift && cd "$work" || exit 2
mkdir -p config/agtree project
printf 'grace = "2s"\nkill_grace = "2s"\nbudget = "90s"\n' >config/agtree/config.toml
cp /bin/bash claude
failures=0 prefix=agtree-$$ started=()
own=(env "XDG_CONFIG_HOME=$work/config" "XDG_STATE_HOME=$work/state")

agtree() { "${own[@]}" "$work/agtree" "$@"; }
quietly() { "$@" >/dev/null 2>&1; }
check() { # what, command...
	if "${@:2}" >said 2>&1; then echo "ok    $1"; else echo "FAIL  $1"; tail -n 30 said; agtree ls; failures=$((failures + 1)); fi
}
soon() { for _ in $(seq 90); do "$@" && return; sleep 1; done; false; }
listed() { agtree ls --json | jq -e "$1" >/dev/null; }
says() { agtree "${@:2}" 2>&1 | tee /dev/stderr | grep -q -- "$1"; }
state() { [ "$($engine inspect -f '{{.State.Status}}' "$prefix-$1")" = "$2" ]; }
removed() { ! quietly "$engine" inspect "$prefix-$1"; }
holds() { grep -q -- "$1" "$2"; }
start() { "$@" </dev/null >>output 2>&1 & started+=($!); disown; }
agent() { # script
	echo "cd project; export CLAUDE_PID=\$\$; $1; while :; do read -t 1 <> <(:); done" >"agent-$((++agents)).sh"
	start setsid ./claude "agent-$agents.sh"
	agent=${started[-1]}
}
containers() { echo "[.agents[] | select(.pid == $agent) | .containers[]]"; }
watcher() { start "${own[@]}" ./agtree watch --interval 1s; watcher=${started[-1]}; }
stubborn='trap : TERM; httpd -f & while :; do wait; done'

scene_engine() { # the scene that Docker and Podman share
	$engine run -d --name "$prefix-before" busybox sleep 900 >/dev/null
	agent "until [ -e go-\$\$ ]; do sleep 1; done; sleep 900 | $engine run -i --rm --name $prefix-mcp busybox cat &
		$engine run -d --name $prefix-web -p 127.0.0.1:8080:80 busybox sh -c '$stubborn'"
	watcher
	soon holds "agent-started.* $agent" output && sleep 3
	touch "project/go-$agent"
	$engine run -d --name "$prefix-beside" busybox sh -c "$stubborn" >/dev/null
	check "$1: both containers are in the tree, with port and memory" \
		soon listed "$(containers) | length == 2 and all(.evidence != \"suspect\" and .mem_bytes > 0) and any(.ports == [8080])"
	$engine run -d --name "$prefix-after" busybox sleep 900 >/dev/null
	check "$1: why :8080 names the agent" says "claude $agent" why :8080
	if [ "$2" = crash ]; then
		kill "$watcher"
		kill -KILL "$agent"
		check "$1: they are leftovers after a crash" soon listed "[.leftovers[] | select(.pid == $agent) | .containers[]] | length == 2"
		check "$1: a stop of the leftovers reports both" says '2 containers ended' stop --yes "leftovers:$agent"
	else
		check "$1: a stop reports both" says '2 containers ended' stop --yes "$agent"
		kill "$watcher"
	fi
	check "$1: the one that ignores SIGTERM has ended, and is not removed" state web exited
	check "$1: the attached one has ended" soon removed mcp
	for name in before beside after; do check "$1: the user's container, started $name, runs" state $name running; done
	quietly "$engine" rm -f "$prefix"-{before,beside,after,web}
}

scene_docker() {
	engine=docker
	quietly docker image inspect busybox || docker pull -q busybox
	began=$(date +%s)
	scene_engine docker stop
	check "docker: the user's containers were sent no signal but their removal's" \
		test "$(docker events --since "$began" --until "$(date +%s)" -f event=kill --format '{{.Actor.Attributes.name}}' | grep -c -e -before -e -beside -e -after)" = 3
	scene_engine docker crash
	agent :
	sleep 2
	docker run -d --name "$prefix-stack" -l com.docker.compose.project=app -l "com.docker.compose.project.working_dir=$work/project" busybox sleep 900 >/dev/null
	check "docker: a compose project that was not seen starting is a suspect" listed "$(containers) | map(.evidence) == [\"suspect\"]"
	check "docker: a stop says so" says '1 suspect left' stop --yes "$agent"
	check "docker: and leaves it" state stack running
	quietly docker rm -f "$prefix-stack"
}

scene_podman() {
	engine=podman
	quietly podman image exists busybox || podman pull -q docker.io/library/busybox
	printf '[engine]\nstop_timeout = 0\n' >containers.conf
	export CONTAINERS_CONF=$work/containers.conf
	scene_engine "podman, no socket" stop
	start podman system service -t 0
	soon test -S "$XDG_RUNTIME_DIR/podman/podman.sock"
	scene_engine "podman, socket" crash
}

scene_limit() {
	agent "until [ -e go-\$\$ ]; do sleep 1; done; (env -i setsid /bin/sleep 901 &); until [ -e hog ]; do sleep 1; done; tail /dev/zero; touch killed"
	printf 'tag = false\n' >>config/agtree/config.toml
	sleep 2
	check "limit: it caps a running agent" says 'limited' limit "$agent" --mem 64M --cpu 150% --tasks 100
	check "limit: the kernel has all three" listed ".agents[] | select(.pid == $agent) | .limits | .mem_bytes == 67108864 and .cpu_percent == 150 and .tasks == 100"
	touch "project/go-$agent"
	check "limit: an env -i escapee is a member by cgroup" soon listed "any(.agents[].processes[]; .evidence == \"cgroup\" and (.command | contains(\"901\")))"
	tmux -S "$work/tmux" new -d -x 110 -y 20 "${own[*]} $work/agtree"
	screen() { tmux -S "$work/tmux" capture-pane -p | tee screen | grep -q "$1"; }
	check "limit: the console shows it" soon screen limited
	touch project/hog
	check "limit: a hog is killed, and its agent goes on" soon test -e project/killed
	check "limit: the console says what happened" soon screen 'killed 1 process'
	cat screen
	tmux -S "$work/tmux" kill-server
	check "limit: --off lifts them" says lifted limit "$agent" --off
	check "limit: the kernel has none" listed ".agents[] | select(.pid == $agent) | .limits | .mem_bytes == null and .cpu_percent == null and .tasks == null"
	agtree limit "$agent" --tasks 50 >/dev/null
	kill -KILL "$agent"
	sleep 2
	check "limit: --off works once the agent has gone" says lifted limit "$agent" --off
	check "limit: that is logged" says "what pid $agent left" log
	check "limit: a stop takes the escapee" says 'sleep 901' stop --yes "leftovers:$agent"
	printf '[[rule]]\nwhen = "agent dir:%s"\ndo = "limit"\ntasks = 77\n' "$work" >>config/agtree/config.toml
	agent :
	watcher
	check "limit: a rule does it" soon listed ".agents[] | select(.pid == $agent) | .limits.tasks == 77"
	kill "$watcher" "$agent"
	sed -i '/^tag/,$d' config/agtree/config.toml
}

agents=0
[ $# -gt 0 ] || set -- docker $(command -v podman >/dev/null && echo podman) limit
agtree doctor | grep -e containers -e ceilings
for scene; do "scene_$scene"; done
for pid in "${started[@]}"; do [ "$(ps -o ppid= "$pid")" -eq $$ ] 2>/dev/null && kill "$pid"; done
echo "$failures failed"
[ "$failures" = 0 ]
