# Scenes with systemd.

scene_limit() {
	agent "until [ -e go-\$\$ ]; do sleep 1; done; (env -i setsid /bin/sleep 901 &); until [ -e hog ]; do sleep 1; done; tail /dev/zero; touch killed"
	printf 'tag = false\n' >>config/agtree/config.toml
	sleep 2
	check "limit: it caps a running agent" says 'limited' limit "$agent" --mem 64M --cpu 150% --tasks 100
	check "limit: the kernel has all three" listed ".agents[] | select(.pid == $agent) | .limits | .mem_bytes == 67108864 and .cpu_percent == 150 and .tasks == 100"
	touch "project/go-$agent"
	soon quietly pgrep -fx '/bin/sleep 901' # before its exec, it has a shell's environment without the marker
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

scene_service() {
	DOCKER_HOST=unix:///run/docker.sock agtree watch install >/dev/null
	has_host() { tr '\0' '\n' <"/proc/$(systemctl --user show -P MainPID agtree)/environ" | grep -qx DOCKER_HOST=unix:///run/docker.sock; }
	check "service: it gets DOCKER_HOST" soon has_host
	agtree watch uninstall >/dev/null
}
