package generator

import "github.com/cachewright/cachewright/generator/internal/diag"

// Problems lists mistakes in the source, each with its position. As an error it prints one a line.
type Problems = diag.List
