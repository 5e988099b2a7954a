# Scenes of `agtree clean`, and of agtree inside a container.

scene_inside() {
	local box=$prefix-inside
	quietly docker run -d --name "$box" -m 256m -v "$work/agtree:/agtree:ro" busybox sleep 600
	docker exec "$box" sh -c 'for _ in 1 2 3; do (sleep 1 &); done; sleep 3'
	docker exec "$box" /agtree ls --json >inside.json 2>/dev/null
	check "inside: memory goes by the limit" jq -e '.machine | .mem_limited and .mem_total_bytes == 268435456 and .mem_used_bytes < 1e8' inside.json
	check "inside: the zombies of pid 1 are counted" jq -e '.totals.zombies == 3 and (.unreaped.reason | test("pid 1 is sleep"))' inside.json
	check "inside: the host has no limit" listed '.machine.mem_limited == null and .unreaped == null'
	quietly docker rm -f "$box"
}

scene_clean() {
	watcher
	sleep 10
	agent "docker run -d --name $prefix-unused -p 127.0.0.1:8471:80 busybox httpd -f; docker run -d --name $prefix-job busybox sleep 600"
	check "clean: both are the agent's" soon listed "$(containers) | length == 2"
	kill -9 "$agent"
	check "clean: the unused server is stopped" soon says "Stopped 1 container" clean --yes
	check "clean: it is the right one" state unused exited
	check "clean: the other goes on" state job running
	kill "$watcher"
	quietly docker rm -f "$prefix-unused" "$prefix-job"
}
