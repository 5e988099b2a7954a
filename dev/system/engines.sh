# Scenes with the plain commands of Docker and Podman.

stubborn='trap : TERM; httpd -f & while :; do wait; done'

play_engine() { # the scene that Docker and Podman share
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
	began=$(date +%s)
	play_engine docker stop
	check "docker: the user's containers were sent no signal but their removal's" \
		test "$(docker events --since "$began" --until "$(date +%s)" -f event=kill --format '{{.Actor.Attributes.name}}' | grep -c -e -before -e -beside -e -after)" = 3
	play_engine docker crash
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
	quietly podman image exists busybox || docker save busybox | podman load -q
	printf '[engine]\nstop_timeout = 0\n' >containers.conf
	export CONTAINERS_CONF=$work/containers.conf
	play_engine "podman, no socket" stop
	start podman system service -t 0
	service=${started[-1]}
	soon test -S "$XDG_RUNTIME_DIR/podman/podman.sock"
	play_engine "podman, socket" crash
	kill "$service"
	engine=docker
}
