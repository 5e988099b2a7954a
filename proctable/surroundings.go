package proctable

// Surroundings is where a process runs, which may hint at whose it is when its environment does not.
type Surroundings struct {
	// Any part that cannot be read is empty.
	Cwd, Cgroup string
	// Streams are the links of its stdin, stdout and stderr.
	Streams [3]string
	// IsSystemsOwn means that its program is of a kind that launchd starts. With pid 1 for a parent, such a process is no orphan.
	IsSystemsOwn bool
}
