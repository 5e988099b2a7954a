package proctable

import "strconv"

// ReadFootprint returns that of a process, which is zero once it has exited. It walks the process's page tables, and may block.
func ReadFootprint(pid int) (f Footprint, ok bool) {
	dir, err := openProc("/proc/" + strconv.Itoa(pid))
	if err != nil {
		return f, isGone(err)
	}
	defer dir.close()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if f, ok = dir.footprint(*buffer); ok {
		return f, true
	}
	p, err := dir.statAt("stat", *buffer)
	if err != nil || !p.isLeaderless() {
		return f, isGone(err) || err == nil && p.RSS == 0
	}
	thread, err := dir.livingThread(pid, *buffer)
	if err != nil {
		return f, isGone(err)
	}
	defer thread.close()
	return thread.footprint(*buffer)
}

func (d procDir) footprint(buffer []byte) (Footprint, bool) {
	rollup, err := d.read("smaps_rollup", buffer, len(buffer))
	if err != nil {
		return Footprint{}, false
	}
	return parseRollup(rollup)
}

func parseRollup(rollup []byte) (Footprint, bool) {
	size := func(name string) int64 {
		bytes, _ := sizeField(rollup, name)
		return bytes
	}
	resident, ok := sizeField(rollup, "Pss")
	f := unshared(resident + size("SwapPss"))
	if anonymous, isTold := sizeField(rollup, "Pss_Anon"); isTold { // since Linux 5.3
		files := resident - anonymous
		f.Whole, f.Own = files+size("Anonymous")+size("Swap"), max(files, size("Private_Clean")+size("Private_Dirty"))
	}
	return f, ok
}
