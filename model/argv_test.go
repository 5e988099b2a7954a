package model

import (
	"testing"
)

func TestAProgramIsNamedWithoutItsArguments(t *testing.T) {
	for command, want := range map[string]string{
		"python3 -uc secret": "python3", "python3 -Bcsecret more": "python3", "python3 -uW ignore app.py secret": "python3 app.py",
		"python3 -um http.server secret": "python3 http.server", "python3 -mpytest secret": "python3 pytest", "python3 -u - secret": "python3",
		"bash -s -- secret": "bash", "bash -es secret": "bash", "bash -euo pipefail run.sh secret": "bash run.sh", "bash +x -- run.sh": "bash run.sh",
		"bash -lc secret": "bash", "sh -c -- secret": "sh", "fish --command secret": "fish",
		"perl -lane secret": "perl", "perl -E secret": "perl", "perl -pi.bak -Mfeature fix.pl": "perl fix.pl", "ruby -rjson -ne secret": "ruby",
		"node -pe secret": "node", "node --eval=x secret": "node", "node -r hook app.js secret": "node app.js", "deno run -A app.ts": "deno app.ts",
		"node --test-name-pattern secret app.js": "node app.js", "node --watch app.js secret": "node app.js",
	} {
		if got := build(given{}, proc(20, 1, command)).Node(20).Program(); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	for _, title := range []string{"/opt/server token/secret", "redis://:secret@db:6379"} {
		if got := build(given{}, proc(20, 1, "x", argv(title), exe("/opt/server"))).Node(20).Program(); got != "server" {
			t.Errorf("%s is named %q", title, got)
		}
	}
}
