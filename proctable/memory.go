package proctable

// Memory is that of the machine, or what a cgroup's limit allows. Available includes the cache that the kernel can drop.
type Memory struct{ Total, Available, SwapTotal, SwapFree int64 }

// MemoryCgroup is a cgroup that may have a limit on memory.
type MemoryCgroup struct {
	Folder     string
	IsVersion1 bool
}
