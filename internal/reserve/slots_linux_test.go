package reserve

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestTheTightestCgroupCounts(t *testing.T) {
	mount := t.TempDir()
	for dir, numbers := range map[string][2]string{"a": {"100", "93"}, "a/b": {"max", "50"}, "a/b/c": {"60", "40"}, "pids/old": {"30", "10"}} {
		for i, file := range []string{"pids.max", "pids.current"} {
			if err := errors.Join(os.MkdirAll(filepath.Join(mount, dir), 0o700), os.WriteFile(filepath.Join(mount, dir, file), []byte(numbers[i]+"\n"), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for membership, want := range map[string]int{"0::/a/b/c\n": 7, "3:cpu:/a\n2:pids:/old\n": 20, "0::/\n": math.MaxInt32, "": math.MaxInt32} {
		if got := cgroupSlots(mount, membership); got != want {
			t.Errorf("%q: got %d, want %d", membership, got, want)
		}
	}
}
