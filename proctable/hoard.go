package proctable

// DeletedSuffix ends the path that Linux gives for a file or a folder that has been removed.
const DeletedSuffix = " (deleted)"

// File is a regular file that a process holds open.
type File struct {
	ID   FileID
	Path string
	// Bytes is the room that it takes on its disk, which for a sparse file is less than its length.
	Bytes int64
}

// FileID tells one file from any other on the machine.
type FileID struct{ device, inode uint64 } //nolint:unused,nolintlint // only on Linux

// Scarce counts the things of which the kernel has a fixed number to give out.
type Scarce struct {
	PTYs int
	// Inotifies are the instances of inotify, and Watches what those watch.
	Inotifies, Watches int
}

// Add counts more in.
func (s *Scarce) Add(more Scarce) {
	s.PTYs += more.PTYs
	s.Inotifies += more.Inotifies
	s.Watches += more.Watches
}

// Hoard is what a process holds that others could run short of.
type Hoard struct {
	Scarce
	// Deleted are the files that take room only because they are open.
	Deleted []File
	// Output is the larger of its stdout and its stderr, of those that are files and still have a name.
	Output File
}

// IsEmpty reports whether it holds nothing at all.
func (h Hoard) IsEmpty() bool {
	return h.Scarce == Scarce{} && len(h.Deleted) == 0 && h.Output.Bytes == 0
}

// Hoard returns what a process holds now. If it has a file open it is read
// even if it has not run, since somebody else may have deleted that.
func (d *Descriptors) Hoard(s *Snapshot, p *Process) Hoard {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if was := d.known[p.ID]; was.Holdings != nil && was.hasFile && was.began < s.Began {
		delete(d.known, p.ID)
	}
	held := d.current(s, p)
	hoard := held.hoard
	hoard.Inotifies = len(held.inotifies)
	hoard.Watches = countWatches(p.PID, held.inotifies)
	return hoard
}

// FreedOnDisk returns the room that some deleted files took, without those that a process of a snapshot still has open.
func FreedOnDisk(s *Snapshot, deleted []File) (bytes int64) {
	freed := map[FileID]int64{}
	for _, file := range deleted {
		freed[file.ID] = max(freed[file.ID], file.Bytes)
	}
	source := newDescriptorSource()
	for i := 0; i < len(s.Processes) && len(freed) > 0; i++ {
		for _, file := range source.holdings(s.Processes[i].PID).hoard.Deleted {
			delete(freed, file.ID)
		}
	}
	for _, size := range freed {
		bytes += size
	}
	return bytes
}

// DeletedFiles returns those that take room only because they are open.
func (h *Holdings) DeletedFiles() []File { return h.hoard.Deleted }
