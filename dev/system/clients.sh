# Scenes with compose, and with Docker's other verbs.

# project writes a compose file whose web needs a db with the image of a database.
project() {
	docker tag busybox "$prefix/postgres"
	cat >project/compose.yaml <<-END
		name: $prefix
		services:
		  db: {image: $prefix/postgres, container_name: $prefix-db, command: sleep 900, init: true}
		  web: {image: busybox, container_name: $prefix-web, command: sleep 900, init: true, depends_on: [db]}
	END
}
compose() { (cd project && quietly docker compose "$@"); }
has() { listed "$(containers) | map(\"\(.name) \(.evidence)\" | ltrimstr(\"$prefix-\")) | sort == ($1)"; }
sleeper() { docker run -d --init --name "$prefix-$1" "${@:2}" busybox sleep 900 >/dev/null; }
never_signalled() { [ -z "$(docker events --since "$began" --until "$(date +%s)" -f event=kill -f "container=$prefix-$1")" ] && state "$1" running; }
watched_agent() { # script, which runs once a watcher hears the engine
	agent "until [ -e go-\$\$ ]; do sleep 1; done; $1"
	watcher
	soon holds "agent-started.* $agent" output && sleep 3
	touch "project/go-$agent"
}
tidy_up() { docker ps -aq -f "name=$prefix" | quietly xargs docker rm -f; }

scene_attach() {
	began=$(date +%s)
	sleeper mine
	agent "trap 'kill 0' TERM; docker attach --no-stdin $prefix-mine & docker start -a $prefix-mine & sleep 5; touch attached"
	soon test -e project/attached
	check "attach: the report says what the client is kept from" says "does not stop container $prefix-mine" stop --yes "$agent"
	sleep 3
	check "attach: the user's container got no signal" never_signalled mine
	tidy_up
}

scene_compose_up() {
	project
	began=$(date +%s)
	compose up -d db
	agent "trap 'kill 0' TERM; docker compose up --abort-on-container-exit"
	check "compose up: only what it started is the agent's" soon has '["web client"]'
	check "compose up: the stop takes that" says '1 container ended' stop --yes "$agent"
	sleep 3
	check "compose up: the user's database got no signal" never_signalled db
	tidy_up
}

scene_compose_abort() {
	project
	began=$(date +%s)
	compose up -d db
	agent "docker compose up --abort-on-container-exit"
	soon has '["web client"]'
	check "compose abort: a stop of one container takes the client" says "does not stop container $prefix-db" stop --yes "container:$prefix-web"
	sleep 3
	check "compose abort: the user's database got no signal" never_signalled db
	kill "$agent"
	tidy_up
}

scene_compose_run() {
	project
	agent "docker compose run --rm -T --name $prefix-job web"
	check "compose run: the job and its database are the agent's" soon has '["db client", "job client"]'
	check "compose run: the stop spares the database" says 'a detached database' stop --yes "$agent"
	check "compose run: the job has gone" soon removed job
	check "compose run: the database runs" state db running
	tidy_up
}

scene_again() {
	project
	compose up -d && compose stop
	sleeper old && quietly docker stop "$prefix-old"
	watched_agent "docker compose up -d; docker start $prefix-old; docker run -dp 127.0.0.1:8081:80 --init --name $prefix-port busybox sleep 900"
	check "again: a second up, a start and a run -dp are the agent's" soon has '["db client", "old client", "port client", "web client"]'
	quietly docker restart "$prefix-port"
	check "again: what the user restarts is theirs" soon has '["db client", "old client", "web client"]'
	kill "$watcher"
	check "again: the stop takes what is the agent's" says '2 containers ended' stop --yes "$agent"
	check "again: the user's runs" state port running
	tidy_up
}

scene_links() {
	project
	ln -s project link
	ln -s /run/docker.sock link.sock
	agent "cd ../link; DOCKER_HOST=unix://$work/link.sock docker compose up"
	check "links: a folder and a socket behind links are followed" soon has '["db client", "web client"]'
	check "links: the stop takes both" says '2 containers ended' stop --yes "$agent"
	tidy_up
}

scene_exec() {
	sleeper mine
	docker exec -d "$prefix-mine" sleep 555
	agent "docker exec -d $prefix-mine sleep 666; docker exec $prefix-mine sleep 777"
	runs_inside() { docker top "$prefix-mine" | grep -q 'sleep 777'; }
	soon runs_inside
	agtree stop --yes "$agent" >report
	check "exec: the report names an attached command" holds "^left.* sleep 777 .*$prefix-mine" report
	check "exec: and a detached one" holds "^left.* sleep 666 " report
	check "exec: but not the user's earlier one" holds '2 commands left' report
	tidy_up
}

scene_lost_client() {
	agent "sleep 900 | docker run -i --rm --init --name $prefix-mcp busybox sleep 900 & echo \$! >client"
	soon quietly state mcp running
	kill -KILL "$agent" "$(cat project/client)"
	check "lost client: its container is a suspect" listed "any(.leftovers[].containers[]; .name == \"$prefix-mcp\" and .evidence == \"suspect\")"
	check "lost client: --suspects stops it" says '1 container ended' stop --yes --leftovers --suspects
	tidy_up
}
