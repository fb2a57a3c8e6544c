package load

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestStandardKnowsEveryPublicPackage(t *testing.T) {
	out, err := exec.Command("go", "list", "-find", "-f", "{{.Name}} {{.ImportPath}}", "std").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		name, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.Contains(path, "internal") && !strings.HasPrefix(path, "vendor/") &&
			!slices.Contains(Standard(name), path) {
			t.Errorf("add %s to standardPaths", path)
		}
	}
}
