// Package wire is imported only by the output of the first release, which names no version
// of the runtime. Failing here gives such a program one error that says what to do, in place
// of one for each name that has moved. go.mod keeps this folder out of "./...".
package wire

var _ int = "this cachewright wrapper is out of date: regenerate it with go generate"
