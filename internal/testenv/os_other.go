//go:build !linux

package testenv

import (
	"os"
	"os/exec"
	"time"
)

func dieWithParent(*exec.Cmd, os.Signal) {}

func dropRoot(*exec.Cmd) error { return nil }

func sleep(d time.Duration) error {
	time.Sleep(d)
	return nil
}
