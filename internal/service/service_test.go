package service

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestAnyPathStaysOneWord(t *testing.T) {
	argv, env := []string{"/o p/100%/\"a\"\n<&/agtree", "watch", "$X"}, map[string]string{"PATH": `/a\b:%h`}
	for _, want := range []string{`ExecStart="/bin/sh" "-c" "exec \"$$0\" \"$$@\"" "/o p/100%%/\"a\"\n<&/agtree" "watch" "$$X"` + "\n", `Environment="PATH=/a\\b:%%h"` + "\n"} {
		if got := unitText(argv, env); !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
	var plist struct {
		Argv []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(plistText(argv, env, "/log")), &plist); err != nil || !slices.Equal(plist.Argv, argv) {
		t.Errorf("got %q, %v", plist.Argv, err)
	}
}
