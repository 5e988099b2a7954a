// Package stage runs tests and benchmarks on real processes: a private PID
// namespace for each, scenes of actors, and the real binary on a real pty.
//
// Its one rule: nothing is listed or signalled until the namespace is in place.
package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const (
	// levelVar is "init" for a namespace's pid 1, and "inside" for its child.
	levelVar = "AGTREE_STAGE"
	// knobPrefix starts the only other variables that are let in.
	knobPrefix = "STAGE_"
	// exitNoNamespace is how init says that it could not set up.
	exitNoNamespace = 77
)

var (
	errNoNamespace = errors.New("no private PID namespace can be made here")
	scratch        = sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp("", "agtree-stage-")
		return dir, errors.Join(err, os.Chmod(dir, 0o755))
	})
	binaries = sync.OnceValues(build)
)

// Main is the TestMain of a package that uses the stage.
func Main(m *testing.M) { os.Exit(around(m.Run)) }

// MainInside is Main for a package with examples, which cannot enter a namespace
// one by one. All of its tests run in the same one, in turn.
func MainInside(m *testing.M) {
	os.Exit(around(func() int {
		if Inside() {
			return m.Run()
		}
		var output bytes.Buffer
		err := enter(&output, slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })...)
		fmt.Print(&output)
		if maySkip(err) {
			fmt.Println("skipped:", err)
		} else if err != nil {
			fmt.Println(err)
			return 1
		}
		return 0
	}))
}

func maySkip(err error) bool {
	return errors.Is(err, errNoNamespace) && (runtime.GOOS != "linux" || os.Getenv("CI") != "true")
}

// Bin returns the folder that is first on every scene's PATH.
func Bin(t *testing.T) string {
	t.Helper()
	bin, err := binaries()
	if err != nil {
		t.Fatal(err)
	}
	return bin
}

func around(run func() int) int {
	syscall.Umask(0o022) // some scenes run as another user
	switch os.Getenv(levelVar) {
	case "init":
		return beInit()
	case "":
		defer func() {
			if dir, err := scratch(); err == nil {
				_ = os.RemoveAll(dir)
			}
		}()
	}
	return run()
}

// Inside reports whether this process is in a namespace of the stage.
func Inside() bool { return os.Getenv(levelVar) == "inside" && os.Getppid() == 1 }

// Run plays one test in a namespace of its own, by running the test binary again there.
func Run(t *testing.T, play func(*Stage)) {
	t.Helper()
	if Inside() {
		play(newStage(t))
		return
	}
	t.Parallel()
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	var output bytes.Buffer
	err := enter(&output, "-test.v", "-test.timeout=30m", "-test.run="+strings.Join(levels, "/"))
	switch {
	case maySkip(err):
		t.Skipf("%v %s", err, &output)
	case err != nil:
		t.Fatalf("%v\n%s", err, &output)
	case strings.Contains(output.String(), "--- SKIP: "+t.Name()+" "):
		t.Skipf("\n%s", &output)
	case !strings.Contains(output.String(), "--- PASS: "+t.Name()+" "):
		t.Fatalf("the test did not run inside:\n%s", &output)
	}
	for line := range strings.Lines(output.String()) {
		if strings.Contains(line, ".go:") {
			t.Log(strings.TrimSpace(line))
		}
	}
}

// Tool is the main function of a program that needs the stage.
func Tool(play func(*Stage)) {
	os.Exit(around(func() int {
		if Inside() {
			play(newStage(fatal{}))
		} else if err := enter(os.Stdout, os.Args[1:]...); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return 0
	}))
}

type fatal struct{}

func (fatal) Helper() {}

func (fatal) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(1)
}

func (f fatal) Skipf(format string, args ...any) { f.Fatalf(format, args...) }

// enter runs this program again as pid 1 of a new namespace, with a scratch home and a bare environment.
func enter(output io.Writer, args ...string) error {
	attributes, err := isolation()
	if err != nil {
		return err
	}
	bin, err := binaries()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp(filepath.Dir(bin), "home-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	self, err := os.Executable()
	if err != nil {
		return err
	}

	cmd := exec.Command(self, args...)
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.SysProcAttr = attributes
	cmd.Env = []string{
		levelVar + "=init", "HOME=" + home, "PWD=" + home, "PATH=" + bin + ":/usr/local/bin:/usr/bin:/bin",
		"TERM=xterm-256color", "LANG=C.UTF-8", "TZ=UTC", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"DOCKER_HOST=unix://" + home + "/docker.sock", // so that a stand-in for dockerd leads to no real one
	}
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, knobPrefix) {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	runtime.LockOSThread() // the namespace dies with the thread that made it
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w: %w", errNoNamespace, err)
	}
	if err = cmd.Wait(); cmd.ProcessState.ExitCode() == exitNoNamespace {
		return errNoNamespace
	}
	return err
}

// build compiles agtree and the actor. With STAGE_RACE set, agtree has the race detector.
func build() (string, error) {
	if built := os.Getenv("STAGE_BIN"); built != "" { // for a machine that has no Go
		return built, nil
	}
	dir, err := scratch()
	if err != nil {
		return "", err
	}
	const module = "github.com/agtree/agtree"
	bin := filepath.Join(dir, "bin")
	for _, pkg := range []string{module, module + "/dev/stage/actor"} {
		cmd := exec.Command("go", "build", "-buildvcs=false", "-tags="+os.Getenv("STAGE_TAGS"), "-o", bin+"/", pkg)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if os.Getenv("STAGE_RACE") != "" && pkg == module {
			cmd = exec.Command("go", "build", "-buildvcs=false", "-race", "-o", bin+"/", pkg)
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
		}
	}
	return bin, nil
}
