package proctable

import (
	"path/filepath"
	"slices"
)

// InetSocket is one process's hold on a TCP or UDP socket, in any state.
type InetSocket struct {
	PID                    int
	LocalPort, RemotePort  int
	IsUDP, IsV6            bool
	Listens, IsEstablished bool
}

// FileHolders returns, for each of some paths, the pids that have it open, run it, or work in it. A relative path is taken from a folder.
func FileHolders(s *Snapshot, paths []string, folder string) map[string][]int {
	written := map[string][]string{}
	for _, path := range paths {
		whole := path
		if !filepath.IsAbs(path) {
			whole = filepath.Join(folder, path)
		}
		if resolved, err := filepath.EvalSymlinks(whole); err == nil {
			written[resolved] = append(written[resolved], path)
		}
	}
	holders := map[string][]int{}
	for i := 0; i < len(s.Processes) && len(written) > 0; i++ {
		p := &s.Processes[i]
		for _, held := range slices.Concat(OpenFiles(p.PID), []string{Cwd(p.PID), p.Exe}) {
			for _, path := range written[held] {
				holders[path] = append(holders[path], p.PID)
			}
		}
	}
	return holders
}
