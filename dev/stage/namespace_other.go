//go:build !linux

package stage

import "syscall"

func isolation() (*syscall.SysProcAttr, error) { return nil, errNoNamespace }

func beInit() int { return exitNoNamespace }
