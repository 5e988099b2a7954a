package dockercli

import (
	"strings"

	"github.com/agtree/agtree/model/getopt"
)

var programs = []string{"docker", "podman", "podman-remote", "docker-compose", "podman-compose"}

// globalGrammar is of the flags before the verb, for all the programs.
var globalGrammar = getopt.Syntax{Short: "cfHlp", Long: strings.Fields(`
	--config --context --host --log-level --tlscacert --tlscert --tlskey
	--cgroup-manager --connection --events-backend --identity --module --root --runroot
	--runtime --storage-driver --storage-opt --tmpdir --url
	--ansi --env-file --file --in-pod --parallel --podman-path --profile --progress --project-directory --project-name`)}

var (
	// Most of the long flags of a run take a value, so these are the rest.
	runGrammar = getopt.Syntax{Short: "acehlmpuvw", Switches: strings.Fields(`
		--detach --disable-content-trust --init --interactive --no-healthcheck --oom-kill-disable --privileged --publish-all
		--quiet --read-only --rm --sig-proxy --tty --use-api-socket
		--env-host --http-proxy --no-hostname --no-hosts --passwd --read-only-tmpfs --replace --rmi --rootfs --tls-verify --unsetenv-all`)}
	execGrammar = getopt.Syntax{Short: "euw", Long: strings.Fields("--detach-keys --env --env-file --index --user --workdir")}
	// namingGrammar is of the verbs that only name their targets.
	namingGrammar = getopt.Syntax{Short: "fst", Long: strings.Fields(`
		--detach-keys --filter --index --signal --time --timeout --wait-timeout`)}
)

var engineVerbs = map[Verb]getopt.Syntax{
	Run: runGrammar, Exec: execGrammar, Start: namingGrammar, Restart: namingGrammar, Attach: namingGrammar,
}

var composeVerbs = map[Verb]getopt.Syntax{
	Up: {Short: "t", Long: strings.Fields("--attach --exit-code-from --no-attach --pull --scale --timeout --wait-timeout")},
	Run: {Short: "elpuvw", Long: strings.Fields(`
		--cap-add --cap-drop --entrypoint --env --env-from-file --label --name --publish --pull --user --volume --workdir`)},
	Exec: execGrammar, Start: namingGrammar, Restart: namingGrammar, Attach: namingGrammar, Scale: namingGrammar,
}
