package dockercli

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"docker run -dp 8081:80 --name web nginx -g x":                   "run [nginx] [-g x] [8081]",
		"docker run -itp80:80 --publish 81:81 -e -d --rm img":            "run [img] [] [80 81] relays",
		"docker -H unix:///s container run --detach=false -vdata:/d img": "run [img] [] [] relays",
		"podman --root /r run --replace --network host img":              "run [img] [] [] relays",
		"docker start a b":                                                "start [a b] [] []",
		"docker start -ai a":                                              "start [a] [] [] relays",
		"docker restart -t 3 a":                                           "restart [a] [] []",
		"docker attach --detach-keys x a":                                 "attach [a] [] [] relays",
		"docker exec -itu root a sleep -d 7":                              "exec [a] [sleep -d 7] []",
		"docker compose -f up/run.yml up -t 3 web --build":                "compose up [web] [] [] relays",
		"/lib/docker-compose --context c compose up --wait":               "compose up [] [] []",
		"python3 /usr/bin/podman-compose -p start run --rm -T web npm -d": "compose run [web] [npm -d] [] relays",
		"docker create img":                                               "",
		"docker logs -f run":                                              "",
		"docker build -t up .":                                            "",
		"docker compose logs up":                                          "",
		"docker run --rm":                                                 "",
		"npm run start":                                                   "",
	} {
		if got := describe(Parse(strings.Fields(line))); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func describe(c *Command) string {
	if c == nil {
		return ""
	}
	ports, _ := c.Ports()
	words := fmt.Sprintf("%s %v %v %v", c.Verb, c.Targets, c.Argv, ports)
	if c.IsCompose {
		words = "compose " + words
	}
	if c.Relays() {
		words += " relays"
	}
	return words
}
