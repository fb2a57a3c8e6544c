package library

import "slices"

// A Role is what a library's function does, or what its type is. Each is spelt as in table.txt.
type Role string

// The roles of functions that reach no database.
const (
	Unknown Role = "unknown" // is not understood

	Reads    Role = "reads"    // computes its results from its arguments, and changes none
	Computes Role = "computes" // the same, but may change what they point to
	Fills    Role = "fills"    // answers by changing what they point to
	Counts   Role = "counts"   // adds to a counter
	Prints   Role = "prints"   // writes to its first argument
	Same     Role = "same"     // returns its argument, as far as a driver can tell
	Sprintf  Role = "sprintf"  // fmt.Sprintf
	Join     Role = "join"     // strings.Join
	Trim     Role = "trim"     // strings.TrimSpace

	Clock    Role = "clock"    // reads the time
	Chance   Role = "chance"   // gives another result each time, or on each machine
	Secret   Role = "secret"   // hashes a password
	Observes Role = "observes" // logs, traces, counts, locks or sets a deadline
	Stops    Role = "stops"    // may not return

	Value     Role = "value"     // looks a key up in a context
	WithValue Role = "withValue" // context.WithValue
	Takes     Role = "takes"     // takes a value of its own from a context

	Runs   Role = "runs"   // calls a function once, and returns its error
	Starts Role = "starts" // starts a goroutine in a group
	Waits  Role = "waits"  // waits for a group
	Later  Role = "later"  // calls a function after it has returned

	Fails     Role = "fails"     // makes an error
	Wraps     Role = "wraps"     // wraps an error, and gives nil for nil
	Is        Role = "is"        // errors.Is
	As        Role = "as"        // errors.As
	IsMissing Role = "isMissing" // reports whether an error means "no such row"
)

// The roles of a driver's functions.
const (
	Exec     Role = "exec"     // runs a statement
	Query    Role = "query"    // and returns its rows
	QueryRow Role = "queryRow" // and returns its first row
	Get      Role = "get"      // and puts its first row in a destination
	Select   Role = "select"   // and puts every row there
	ByName   Role = "byName"   // runs a statement whose placeholders have names
	Queue    Role = "queue"    // adds a statement to a batch
	Send     Role = "send"     // runs a batch
	Results  Role = "results"  // reads a batch's next result
	Copy     Role = "copy"     // pgx's CopyFrom
	Source   Role = "source"   // makes the rows for that

	Prepare      Role = "prepare"      // returns a statement that stands for its text
	PrepareNamed Role = "prepareNamed" // the same, for placeholders that have names
	Statement    Role = "statement"    // binds a prepared statement to a transaction
	Named        Role = "named"        // sqlx.Named
	In           Role = "in"           // sqlx.In
	Rebind       Role = "rebind"       // sqlx.Rebind

	Begin    Role = "begin"    // returns a transaction, or runs a function in one
	Rollback Role = "rollback" // rolls one back
	Commit   Role = "commit"   // commits one
	Handle   Role = "handle"   // gets or releases a connection
	Server   Role = "server"   // asks about the connection itself

	Next    Role = "next"    // moves to the next row
	Err     Role = "err"     // returns the error that ended the rows
	Scan    Role = "scan"    // puts a row's columns in destinations, in order
	Into    Role = "into"    // puts a row in one destination
	All     Role = "all"     // puts every row in one destination
	Values  Role = "values"  // returns a row's columns
	Collect Role = "collect" // returns what a function makes of each row
	One     Role = "one"     // returns what it makes of the only row
	ForEach Role = "forEach" // scans each row, and calls a function
	RowTo   Role = "rowTo"   // pgx's functions for Collect and One
)

// The roles of an ORM's functions.
const (
	Builds   Role = "builds"   // adds to a query
	Shares   Role = "shares"   // returns a query that later calls copy, and do not change
	Notes    Role = "notes"    // keeps a value beside a query, or sets a column from a hook
	Raw      Role = "raw"      // makes a query of any SQL
	Locks    Role = "locks"    // has a query lock its rows
	Asks     Role = "asks"     // reads rows, and returns them
	Finds    Role = "finds"    // reads rows, perhaps into a destination
	FindsOne Role = "findsOne" // reads a row, and fails if there is none
	Pipeline Role = "pipeline" // runs stages, some of which write
	Changes  Role = "changes"  // writes
	Session  Role = "session"  // starts or ends a session, which travels in a context

	Hook    Role = "hook"    // registers code that runs with each query
	Plugin  Role = "plugin"  // lets its argument register such code
	OnRead  Role = "onRead"  // chooses the hooks of reads
	OnWrite Role = "onWrite" // chooses those of writes
)

// The roles of types and variables. One that [Observes] holds nothing that a result can depend on.
const (
	Connection Role = "connection" // statements run, or rows are read, through it
	Plain      Role = "plain"      // a driver sends and scans just the value that it holds
	Names      Role = "names"      // holds a statement's arguments by name
	Option     Role = "option"     // comes before a statement's arguments
	Missing    Role = "missing"    // the error for "no such row"
	Mock       Role = "mock"       // stands in for an implementation in tests
)

// PassesOn reports whether a function does nothing with its arguments but make its results of them.
func (r Role) PassesOn() bool {
	return slices.Contains([]Role{Reads, Counts, Same, Sprintf, Join, Trim, Wraps, Is, IsMissing}, r)
}

// UsesDatabase reports whether the role is that of a driver's or an ORM's function.
func (r Role) UsesDatabase() bool {
	return r.IsStatement() || r.IsORM() || r.ReadsRows() || slices.Contains([]Role{
		Send, Results, Source, Prepare, PrepareNamed, Statement, Named, In, Rebind, Begin, Commit, Rollback,
		Handle, Server, Session,
	}, r)
}

// ReadsRows reports whether a function goes through the rows of a statement.
func (r Role) ReadsRows() bool {
	return slices.Contains([]Role{Next, Err, Scan, Into, All, Values, Collect, One, ForEach, RowTo}, r)
}

// IsStatement reports whether a function gives a driver a statement to run.
func (r Role) IsStatement() bool {
	return slices.Contains([]Role{Exec, Query, QueryRow, Get, Select, ByName, Queue, Copy}, r)
}

// IsORM reports whether a function builds or runs an ORM's query.
func (r Role) IsORM() bool {
	return r.Sends() || slices.Contains([]Role{Builds, Shares, Notes, Raw, Locks}, r)
}

// Sends reports whether a function runs an ORM's query.
func (r Role) Sends() bool {
	return slices.Contains([]Role{Asks, Finds, FindsOne, Pipeline, Changes}, r)
}

// Converters lists the methods that libraries look for on the values that they are given.
var Converters = []string{
	"Value", "Scan", "String", "GoString", "Format", "Error", "Is", "As", "Unwrap",
	"TextValue", "Int64Value", "UUIDValue", "BoolValue", "BytesValue", "Float64Value", "NumericValue",
	"DateValue", "TimeValue", "TimestampValue", "TimestamptzValue", "IntervalValue", "RewriteQuery",
	"ScanText", "ScanInt64", "ScanUUID", "ScanBool", "ScanBytes", "ScanFloat64", "ScanNumeric", "ScanRow",
	"ScanDate", "ScanTime", "ScanTimestamp", "ScanTimestamptz", "ScanInterval", "EncodeText", "EncodeBinary",
	"DecodeText", "DecodeBinary", "MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText", "MarshalBinary",
	"UnmarshalBinary", "GobEncode", "GobDecode", "MarshalBSON", "UnmarshalBSON", "MarshalBSONValue",
	"UnmarshalBSONValue", "MarshalXML", "UnmarshalXML", "IsZero",
}

// HooksOf returns the further methods that a function of an ORM looks for on the values that it is given.
func HooksOf(role Role, function string) []string {
	names := []string{"TableName", "GormValue", "Build", "ModifyStatement", "QueryClauses", "AfterFind"}
	names = append(names, bunHooks[role]...)
	saves := []string{"BeforeSave", "BeforeCreate", "BeforeUpdate", "AfterSave", "AfterCreate", "AfterUpdate"}
	deletes := []string{"BeforeDelete", "AfterDelete"}
	switch {
	case role != Changes:
		return names
	case function == "Delete":
		return slices.Concat(names, deletes)
	case function == "Replace" || function == "Clear" || function == "Exec" || function == "Scan":
		return slices.Concat(names, saves, deletes)
	}
	return slices.Concat(names, saves)
}

// A Registration is a way in which a module has a library run its code with each query.
type Registration struct {
	// Library starts the import paths of the calls that the code runs with.
	Library string
	// Marks are texts of which a file that registers code has one. They spare the loading of other packages.
	Marks []string
	// Imported is a text that such a file has too, or "".
	Imported string
	// Methods are those whose results the library takes for hooks.
	Methods []string
	// Pool says that the code runs with any statement, since database/sql may have that pool behind it.
	Pool bool
}

// Registrations lists the ways that are known.
var Registrations = []Registration{
	{Library: "gorm.io/gorm", Marks: []string{".Callback()"}},
	{Library: "gorm.io/gorm", Marks: []string{".Use("}, Imported: `"gorm.io/gorm"`},
	{Library: "github.com/jackc/pgx", Marks: []string{"BeforeAcquire", "PrepareConn"}, Pool: true},
	{Library: "by:ent", Marks: []string{".Intercept("}},
	{
		Library: "by:ent", Marks: []string{"Policy()", "Interceptors()"}, Imported: `"entgo.io/ent"`,
		Methods: []string{"Policy", "Interceptors"},
	},
}
