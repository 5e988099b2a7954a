package service

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/files"
)

// maxFile is the most that is read of a service's file.
const maxFile = 1 << 20

// Find returns this system's manager, and whether the service is installed. A file that agtree did not write is an error.
func Find() (_ *Manager, installed bool, _ error) {
	m, err := managerOf(runtime.GOOS)
	if err != nil {
		return nil, false, err
	}
	content, err := m.read()
	switch {
	case files.Absent(err):
		return m, false, nil
	case err == nil && !bytes.Contains(content, []byte(signature)):
		return m, true, fmt.Errorf("%s was not written by agtree, and is left as it is", m.Path)
	}
	return m, true, err
}

func (m *Manager) read() ([]byte, error) {
	content, _, err := files.Read(m.Path, maxFile)
	return files.UTF8(content), err
}

// installedCommand returns the program of the installed service, and what follows its "watch".
func (m *Manager) installedCommand() (program string, flags []string) {
	content, _ := m.read() // a file that cannot be read has no command
	argv := m.parse(content)
	at := slices.Index(argv, "watch")
	if at < 1 {
		return "", nil
	}
	return argv[at-1], argv[at+1:]
}

// Flags returns those that the installed service gives to `agtree watch`.
func (m *Manager) Flags() []string {
	_, flags := m.installedCommand()
	return flags
}

// IsUpToDate reports whether the service runs this program, and was installed since the program was last replaced.
func (m *Manager) IsUpToDate(program string) bool {
	if installed, _ := m.installedCommand(); installed != program {
		return false
	}
	file, err := os.Stat(m.Path)
	if err != nil {
		return false
	}
	var binary unix.Stat_t
	if unix.Stat(program, &binary) != nil {
		return false
	}
	replaced := time.Unix(binary.Ctim.Unix()) // a package manager sets the other times to those of the build
	return !replaced.After(file.ModTime())
}
