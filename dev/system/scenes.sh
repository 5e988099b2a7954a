#!/bin/bash
# usage: scenes.sh AGTREE [SCENE]...
#
# Plays scenes against this machine's real Docker, Podman and systemd. Run it on a disposable
# machine, as an ordinary user who may use Docker and has a systemd manager. It needs
# compose 2 or later, python3, jq, tmux and curl. Each function scene_NAME in the files beside this one is a scene.
# Those named memory_… fill all of its memory. In place of a scene, peer=kernel, peer=earlyoom or peer=agtree measures a reaction to that.
set -u
here=$(cd "$(dirname "$0")" && pwd)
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

for scenes in engines clients desktops quiet limit problems memory; do . "$here/$scenes.sh"; done
agents=0 engine=docker
[ $# -gt 0 ] || set -- $(compgen -A function scene_ | sed 's/scene_//' | grep -vx "$(command -v podman >/dev/null || echo podman)")
quietly docker image inspect busybox || docker pull -q busybox
agtree doctor | grep -e containers -e ceilings
for scene; do
	if [[ $scene == peer=* ]]; then peer_memory "${scene#peer=}"; else "scene_$scene"; fi
done
for pid in "${started[@]}"; do [ "$(ps -o ppid= "$pid")" -eq $$ ] 2>/dev/null && kill "$pid"; done
echo "$failures failed"
[ "$failures" = 0 ]
