package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Account is how a run ended, with the report of its stop. That is an empty one if nothing was left to stop.
type Account struct {
	Schema int `json:"schema"`
	// Ending is exit, deadline, limit, signal, keeper-died or no-start. Why says it in words, for those that have more to say.
	Ending string `json:"ending"`
	Why    string `json:"why,omitempty"`
	// ExitCode is that of `agtree run`, and Signal the one that the command died of.
	ExitCode int    `json:"exit_code"`
	Signal   string `json:"signal,omitempty"`
	// Peak is the most memory of the whole tree, and CPU the seconds that all which has ended has used.
	Peak int64   `json:"peak_mem_bytes"`
	CPU  float64 `json:"cpu_seconds"`
	*view.Report
}

// prepareFiles fails before the command starts, rather than after it has done its work.
func (c *Containment) prepareFiles() (err error) {
	for _, file := range []*string{&c.ReportFile, &c.PIDFile} {
		if *file == "" {
			continue
		}
		if *file, err = filepath.Abs(*file); err != nil {
			return err
		}
		if target, err := filepath.EvalSymlinks(*file); err == nil {
			*file = target
		}
		if info, err := os.Lstat(*file); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s cannot be replaced: %w", *file, files.ErrIrregular)
		}
	}
	if c.ReportFile != "" { // and no older report may pass for this run's
		if err := files.Write(c.ReportFile, nil, 0o600); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		_ = os.Remove(c.ReportFile)
	}
	if c.PIDFile != "" {
		if err := files.Write(c.PIDFile, pidLine(os.Getpid()), 0o644); err != nil {
			return fmt.Errorf("--pidfile: %w", err)
		}
	}
	return nil
}

func pidLine(pid int) []byte { return []byte(strconv.Itoa(pid) + "\n") }

// finishFiles is for whichever process sees the end. It adds any trouble to the line that is printed.
func (m *monitor) finishFiles(end *exit, ending string, report *view.Report) {
	if m.ReportFile != "" {
		if report == nil {
			report = &view.Report{
				Outcome: view.Stopped, Started: time.Now(), Proven: m.subreaper && childless(),
				FreedPorts: []int{}, Notes: []string{}, Processes: []view.Entry{},
			}
		}
		if m.trouble != nil {
			report.Outcome, report.Notes = view.Survivors, append(report.Notes, m.trouble.Error())
		}
		account := Account{
			Schema: view.Schema, Ending: ending, Why: m.cause, ExitCode: end.Code, Signal: unix.SignalName(end.Signal), Report: report,
		}
		cpu, largest := usageOfChildren()
		account.Peak, account.CPU = max(m.peak.Load(), largest), cpu.Seconds()
		encoded, _ := text.JSON(account, "", "  ")
		if err := files.Write(m.ReportFile, append(encoded, '\n'), 0o600); err != nil {
			end.Line = text.Join("; ", end.Line, text.Clean("the report was not written: "+err.Error()))
		}
	}
	if content, _, err := files.Read(m.PIDFile, 64); err == nil && bytes.Equal(content, pidLine(m.Front)) {
		_ = os.Remove(m.PIDFile)
	}
}

func (m *monitor) ending() string {
	switch {
	case m.keeperEnd != nil:
		return "keeper-died"
	case m.code == exitDeadline:
		return "deadline"
	case m.code == exitLimit:
		return "limit"
	case m.wasAsked:
		return "signal"
	}
	return "exit"
}
