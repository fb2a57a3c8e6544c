// Package secret declares types that the generated code cannot import.
package secret

type Level int8

type Detail struct {
	Level Level
	Notes map[Level][]*Note
}

type Note struct{ Text string }

type Aliased struct{ Next *Aliased }
