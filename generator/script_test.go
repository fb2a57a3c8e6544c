package generator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
)

// TestScripts runs the command as a user would. The top of each case is its script, with one step a line:
//
//	cachewright ARGS, go ARGS   run, and succeed
//	! STEP                      the step must fail
//	prints TEXT                 the last run printed TEXT
//	holds FILE TEXT             FILE exists and contains TEXT
//	same A B, cp A B, rm FILE, cd DIR
//	windows FILE                give FILE a byte order mark and CRLF line ends
//
// The module is in a directory with spaces in its name.
func TestScripts(t *testing.T) {
	t.Parallel()
	tool := filepath.Join(testenv.BuildDir(t), "cachewright.exe")
	run(t, checkout(t), nil, "go", "build", "-o", tool, "./cmd/cachewright")
	// Otherwise each script would build the runtime at the same time as the others.
	run(t, newModule(t, testenv.BuildDir(t)), nil, "go", "vet", modulePath+"/runtime")
	for _, c := range archives(t, "scripts") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := &script{t: t, tool: tool, dir: newModule(t, filepath.Join(testenv.BuildDir(t), "my work space"))}
			c.extract(t, s.dir)
			for line := range strings.Lines(string(c.Comment)) {
				step, negated := strings.CutPrefix(strings.TrimSpace(line), "! ")
				if step != "" && step[0] != '#' && s.step(strings.Fields(step)) == negated {
					t.Fatalf("this step went wrong: %sthe last output was:\n%s", line, s.printed)
				}
			}
		})
	}
}

type script struct {
	t                  *testing.T
	tool, dir, printed string
}

func (s *script) step(words []string) (ok bool) {
	path := func(i int) string { return filepath.Join(s.dir, words[i]) }
	switch words[0] {
	case "cachewright":
		words[0] = s.tool
		fallthrough
	case "go":
		var err error
		s.printed, err = command(s.dir, nil, words...)
		return err == nil
	case "prints":
		return strings.Contains(filepath.ToSlash(s.printed), strings.Join(words[1:], " "))
	case "holds":
		content, err := os.ReadFile(path(1))
		return err == nil && strings.Contains(string(content), strings.Join(words[2:], " "))
	case "same":
		return read(s.t, path(1)) == read(s.t, path(2))
	case "cp":
		write(s.t, path(2), read(s.t, path(1)))
	case "rm":
		must(s.t, os.Remove(path(1)))
	case "cd":
		s.dir = path(1)
	case "windows":
		write(s.t, path(1), "\ufeff"+strings.ReplaceAll(read(s.t, path(1)), "\n", "\r\n"))
	default:
		s.t.Fatalf("unknown step %q", words[0])
	}
	return true
}
