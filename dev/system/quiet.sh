# Scenes with a rule on quiet containers.

scene_quiet() {
	printf '[[rule]]\nwhen = "leftover quiet:20s"\ndo = "stop"\n' >>config/agtree/config.toml
	serve="busybox nc -ll -p 80 -e cat"
	watched_agent "sleep 900 | docker run -i --rm --init --name $prefix-mcp busybox tail -f /dev/null &
		docker run -d --init --name $prefix-idle -p 127.0.0.1:8082:80 $serve
		docker run -d --init --name $prefix-held -p 127.0.0.1:8083:80 $serve
		docker run -d --init --name $prefix-asked -p 127.0.0.1:8084:80 busybox httpd -f
		docker run -d --init --name $prefix-entered busybox tail -f /dev/null
		docker run -d --init --name $prefix-later busybox sh -c 'sleep 3600; echo backup'
		docker run -d --init --name $prefix-busy busybox sh -c 'while :; do seq 99999 | md5sum; sleep 1; done'"
	soon listed "$(containers) | length == 7"
	start docker exec "$prefix-entered" sleep 900
	start bash -c 'exec sleep 900 <>/dev/tcp/127.0.0.1/8083'
	holder=${started[-1]}
	start sh -c 'while sleep 5; do curl -s http://127.0.0.1:8084; done >/dev/null'
	asker=${started[-1]}
	soon quietly curl -s http://127.0.0.1:8084
	kill -KILL "$agent"
	check "quiet: the rule clears a leaked MCP container" soon removed mcp
	check "quiet: and one whose port nobody uses" soon state idle exited
	check "quiet: it says why it leaves one with a client" soon holds "$prefix-held is in use" output
	for name in held asked entered later busy; do check "quiet: it leaves the one that is $name" state $name running; done
	kill "$holder" "$asker"
	check "quiet: it takes one once its client has gone" soon state held exited
	check "quiet: and one once its traffic has ended" soon state asked exited
	kill "$watcher"
	sed -i '/^\[\[rule/,$d' config/agtree/config.toml
	tidy_up
}
