package library

// bunHooks holds the methods that bun looks for on a model, by the role of the call that runs its query.
var bunHooks = map[Role][]string{
	Finds:    bunReadHooks,
	FindsOne: bunReadHooks,
	Asks:     bunReadHooks,
	Changes:  append([]string{"BeforeInsert", "AfterInsert"}, bunReadHooks...),
}

var bunReadHooks = []string{
	"AppendQuery", "BeforeAppendModel", "BeforeSelect", "AfterSelect", "BeforeScanRow", "AfterScanRow",
}
