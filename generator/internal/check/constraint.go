package check

import "github.com/cachewright/cachewright/generator/internal/load"

// buildConstraint returns the condition under which the output of file is built, or "".
func buildConstraint(file *load.File) string {
	if condition := file.Constraint(); condition != nil {
		return condition.String()
	}
	return ""
}
