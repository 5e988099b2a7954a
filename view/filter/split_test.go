package filter

import (
	"fmt"
	"os"
	"testing"

	"github.com/agtree/agtree/view"
)

func TestQuotes(t *testing.T) {
	for written, want := range map[string]string{
		`dir:"~/Bob’s app"`: "[{dir:~/Bob’s app false false}]", `!‘Bob’s app’ x`: "[{Bob’s app true true} {x false false}]",
		`“a b” it's`: "[{a b false true} {it's false false}]", `'say “hi”'`: "[{say “hi” false true}]", `dir:'a b'/c`: "[{dir:a b/c false false}]",
	} {
		if got, err := split(written); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v; want %s", written, got, err, want)
		}
	}
}

// takes reports whether a filter takes the one leftover of a listing.
func takes(t *testing.T, written string, l *view.Listing, p view.Process, cwd string) string {
	t.Helper()
	f, err := Parse(written)
	if err == nil {
		err = f.Check(l)
	}
	if err != nil {
		return "refused"
	}
	l.Leftovers = []*view.Group{{Owner: view.Owner{Cwd: cwd}, Processes: view.Trees{&p}}}
	return fmt.Sprint(len(f.Select(l, Limits{}).Take) == 1)
}

func TestANumberIsAPidOrAWholeWord(t *testing.T) {
	server := view.Process{ID: view.ID{PID: 77}, PID: 77, Command: "serve 8080 --port=3000 v1.25"}
	for written, want := range map[string]string{
		"77": "true", "8080": "true", "80": "false", "3000": "false", "25": "false", "!3000": "false", "!300": "true",
		"port=300": "false", "port=3000": "true", `"serve 80"`: "false",
	} {
		if got := takes(t, written, &view.Listing{}, server, ""); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestAFolderIsMatchedAsTyped(t *testing.T) {
	home := RealPath(t.TempDir())
	t.Setenv("HOME", home)
	if err := os.Symlink(home, home+"/link"); err != nil {
		t.Fatal(err)
	}
	hosts := func(farHome string) *view.Listing {
		return &view.Listing{Hosts: []view.Host{{Name: view.Local, Answers: true}, {Name: "far", Answers: true, Home: farHome}}}
	}
	for _, c := range []struct {
		written, host, cwd string
		listing            *view.Listing
		want               string
	}{
		{"dir:~/link/prod*", "", home + "/prod-api/src", &view.Listing{}, "true"},
		{"dir:~/link/gone", "", home + "/gone (deleted)", &view.Listing{}, "true"},
		{"dir:~/[a]*", "", home + "/[a]pp", &view.Listing{}, "true"},
		{"dir:~/prod*/src", "", home + "/prod/lib", &view.Listing{}, "false"},
		{"!dir:$HOME/x", "", home + "/x", &view.Listing{}, "refused"},
		{"!dir:~/{x,y}", "", home + "/x", &view.Listing{}, "refused"},
		{"!prod", "", home + "/prod", &view.Listing{}, "false"},
		{`!"dir:~/my app"`, "", home + "/my app", &view.Listing{}, "refused"},
		{"!dir:~bob/x", "", "/home/bob/x", &view.Listing{}, "refused"},
		{"dir:~/x", "far", "/home/there/x", hosts("/home/there"), "true"},
		{"dir:~/x", "far", home + "/x", hosts("/home/there"), "false"},
		{"dir:~/x", view.Local, home + "/x", hosts("/home/there"), "true"},
		{"!dir:~/x", "far", "/home/there/x", hosts(""), "refused"},
		{"dir:.", "far", "/", &view.Listing{Host: "far"}, "refused"},
	} {
		if got := takes(t, c.written, c.listing, view.Process{Host: c.host}, c.cwd); got != c.want {
			t.Errorf("%s on %s:%s: got %s, want %s", c.written, c.host, c.cwd, got, c.want)
		}
	}
}
