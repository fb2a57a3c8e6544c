package migrations

// A File is a dump, or the part of a migration that goes up.
type File struct {
	Path, Text string
	Certainty  Certainty
	// Ledger names the table that the file's tool makes for itself, which no file need define.
	Ledger string
}

// Certainty is how much is known of when a file runs.
type Certainty uint8

// The certainties.
const (
	InOrder     Certainty = iota
	Conditional           // any of its statements may not run
	Unordered             // its place among the unordered files beside it is not known
)
