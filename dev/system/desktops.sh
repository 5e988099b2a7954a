# Scenes in which the real Docker is behind a proxy, which gives it the ways of an engine in a virtual machine.

proxy() { # socket, options of proxy.py...
	mkdir -p "$(dirname "$1")"
	start python3 "$here/proxy.py" "$@"
	proxy=${started[-1]}
	soon test -S "$1"
}
attached="docker run --rm --init --name $prefix-job busybox sleep 900"

scene_broken() {
	sleeper broken
	proxy "$work/broken.sock" --break "$(docker inspect -f '{{.Id}}' "$prefix-broken")"
	local -x DOCKER_HOST=unix://$work/broken.sock
	agent "$attached"
	check "broken: a container that cannot be described hides no other" soon has '["job client"]'
	check "broken: it is a doubt" listed 'any(.doubts[]; .kind == "engine")'
	check "broken: the stop takes the agent's" says '1 container ended' stop --yes "$agent"
	unset DOCKER_HOST
	kill "$proxy"
	tidy_up
}

owns_only_web() { has '["web client"]' || has '["db suspect", "web client"]'; }

scene_clock() {
	for ahead in -300 300; do
		proxy "$work/clock$ahead.sock" --ahead "$ahead"
		local -x DOCKER_HOST=unix://$work/clock$ahead.sock
		project
		compose up -d db
		agent "docker compose up"
		# The user's is a suspect if the engine was too slow to tell its time at the first look.
		check "clock: $ahead s ahead, the agent has its container and not the user's" soon owns_only_web
		quietly agtree stop --yes "$agent"
		unset DOCKER_HOST
		kill "$proxy"
		tidy_up
	done
}

scene_host_mnt() {
	agent :
	sleep 2
	proxy "$work/mnt.sock" --mount-prefix /host_mnt
	sleeper mounted -v "$work/project:/src"
	DOCKER_HOST=unix://$work/mnt.sock check "host_mnt: a mount of the agent's folder makes a suspect" has '["mounted suspect"]'
	kill "$proxy" "$agent"
	tidy_up
}

scene_desktops() {
	local -x HOME=$work/home COLIMA_HOME=$work/colima
	for each in limactl:config/colima/default limactl:colima/work 'OrbStack Helper:home/.orbstack/run'; do
		program=$work/${each%:*} socket=$work/${each#*:}/docker.sock
		cp /bin/sleep "$program"
		start "$program" 900
		desktop=${started[-1]}
		proxy "$socket"
		check "desktops: ${each#*:} is found" says "the engine at $socket" doctor
		kill "$proxy" "$desktop"
		rm "$socket"
	done
}

scene_context() {
	local -x DOCKER_CONFIG=$work/docker
	proxy "$work/context.sock"
	quietly docker context create near --docker "host=unix://$work/context.sock"
	check "context: its engine is asked" says "the engine at $work/context.sock" doctor
	agent "DOCKER_CONTEXT=near $attached"
	check "context: a container that was started through it is the agent's" soon has '["job client"]'
	check "context: the stop takes it" says '1 container ended' stop --yes "$agent"
	kill "$proxy"
	tidy_up
}
