package proctable

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestMemoryGoesByAContainersLimit(t *testing.T) {
	host := Host{MemUsed: 500, MemTotal: 1000}
	limited := Host{MemUsed: 70, MemTotal: 256, MemLimited: true}
	for name, c := range map[string]struct {
		listing string
		files   map[string]string
		want    Host
	}{
		"a whole machine":                    {"0::/init.scope\n", map[string]string{"init.scope/memory.max": "max\n"}, host},
		"a limit above the machine's memory": {"0::/\n", map[string]string{"memory.max": "2000\n"}, host},
		"its own namespace": {
			"0::/\n", map[string]string{"memory.max": "256\n", "memory.current": "100\n", "memory.stat": "active_file 9\ninactive_file 30\n"}, limited,
		},
		"a limit on the pod above it": {
			"0::/pod/box\n", map[string]string{"pod/box/memory.max": "max\n", "pod/memory.max": "256\n", "pod/memory.current": "70\n"}, limited,
		},
		"version 1, with only its own mounted": {
			"5:cpu:/docker/a\n4:memory:/docker/a\n",
			map[string]string{"memory/memory.limit_in_bytes": "256\n", "memory/memory.usage_in_bytes": "70\n"},
			limited,
		},
	} {
		root := t.TempDir()
		for file, content := range c.files {
			path := filepath.Join(root, file)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		got := host
		for _, cgroup := range memoryCgroups(root, c.listing) {
			cgroup.narrow(&got)
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestWhatACgroupAllows(t *testing.T) {
	machine := Memory{Total: 1000, Available: 800, SwapTotal: 500, SwapFree: 400}
	const stat = "anon 40\nfile 55\nshmem 10\nactive_file 15\ninactive_file 30\nslab_reclaimable 5\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  Memory
	}{
		"no limit":               {map[string]string{"max": "max\n"}, Memory{}},
		"cache counts, and swap": {map[string]string{"max": "100\n", "current": "100\n", "stat": stat, "swap.max": "max\n"}, Memory{100, 50, 500, 400}},
		"no swap":                {map[string]string{"max": "100\n", "current": "90\n", "swap.max": "0\n"}, Memory{100, 10, 0, 0}},
		"some swap":              {map[string]string{"max": "100\n", "current": "90\n", "swap.max": "50\n", "swap.current": "20\n"}, Memory{100, 10, 50, 30}},
	} {
		cgroup := MemoryCgroup{Folder: t.TempDir()}
		for file, content := range c.files {
			if err := os.WriteFile(cgroup.file(file), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := cgroup.Read(machine); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
