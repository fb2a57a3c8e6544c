package origin

import (
	"bytes"
	"go/constant"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	gormPackages  = packageSet{"gorm.io/gorm", "github.com/jinzhu/gorm"}
	mongoPackages = packageSet{"go.mongodb.org/mongo-driver"}

	gormBuilders = regexp.MustCompile(`^(G|Expr|Model|Table|Select|Omit|Where|Or|Not|Joins|InnerJoins|Preload|Group|Having|Order|Limit|Offset|` +
		`Distinct|Unscoped|Scopes|Session|WithContext|Debug|Association|Clauses|Raw|Attrs|Assign|AddError|Name|RecordNotFound|IsRecordNotFoundError)$`)
	gormReads  = regexp.MustCompile(`^(First|Take|Last|Find|FindInBatches|FirstOrInit|Count|Pluck|Scan|ScanRows|Row|Rows)$`)
	gormWrites = regexp.MustCompile(`^(Create|CreateInBatches|Save|Update|Updates|UpdateColumns?|Delete|Exec|FirstOrCreate|Append|Replace|Clear|AutoMigrate)$`)

	mongoReads  = regexp.MustCompile(`^(Client\.Database|Database\.(Collection|Client|Name)|Collection\.(Database|Name|Find|FindOne|CountDocuments|EstimatedDocumentCount|Distinct|Aggregate)|(Cursor|SingleResult|DistinctResult)\.\w+|mongo\.Is\w+|Session\.EndSession|Client\.StartSession)$`)
	mongoWrites = regexp.MustCompile(`^Collection\.(Insert|Update|Replace|Delete|BulkWrite|FindOneAnd|Drop)`)

	entWrites   = regexp.MustCompile(`(Create|Update|UpdateOne|Delete|DeleteOne|Upsert|UpsertOne|Bulk|Mutation)$`)
	entBuilders = regexp.MustCompile(`^(Query|Create|MapCreate|Update|Delete)`)
	entReads    = regexp.MustCompile(`(Query|Select|GroupBy|^selector)$`)
)

// usesORM notes a call of a library whose statements cannot be read. Its own chain shows whether it writes.
func (r *run) usesORM(c call, library string, writes bool) {
	note(&r.Opaque, c.pos, "uses "+library)
	note(&r.Impure, c.pos, "uses "+library)
	if writes {
		r.mayWrite(c.pos, "calls "+c.name())
		note(&r.Writes, c.pos, "calls "+c.name())
	}
	r.noteConnection(c.recv)
	for i, arg := range c.args {
		if t := c.param(i); IsConnection(t) || arg.typ != nil && IsConnection(arg.typ) {
			r.noteConnection(arg)
		} else if !IsContext(t) {
			r.use(arg)
		}
	}
}

func (r *run) ormCall(c call) ([]value, bool) {
	switch pkg := packageOf(c.fn); {
	case gormPackages.has(pkg) && !gormData.MatchString(receiverName(c.fn)):
		return r.gormCall(c), true
	case mongoPackages.has(pkg) && strings.HasSuffix(pkg, "/mongo") && !strings.HasSuffix(receiverName(c.fn), "Error"):
		return r.mongoCall(c), true
	case gormPackages.has(pkg), mongoPackages.has(pkg):
		return r.pure(c), true
	case strings.HasPrefix(pkg, "entgo.io/ent/dialect/sql") && !slices.Contains(append(connectionTypes, "Driver"), receiverName(c.fn)):
		r.Fragments = append(r.Fragments, r.stringsIn(c.args...)...)
		if strings.HasPrefix(c.fn.Name(), "For") {
			r.mayWrite(c.pos, "locks rows")
		}
		return r.pure(c), true
	}
	return nil, false
}

var gormData = regexp.MustCompile(`^(DeletedAt|Model)$`)

func (r *run) gormCall(c call) []value {
	name := c.fn.Name()
	reads, writes := gormReads.MatchString(name), gormWrites.MatchString(name)
	r.usesORM(c, "gorm", writes)
	switch {
	case name == "Transaction" || name == "Begin":
		return r.begin(c)
	case name == "Commit" && r.Begins:
		r.commits(c.pos)
	case name == "Rollback" && r.Begins:
	case reads || writes:
		r.reachesStore(c.pos, writes, isOwnTransaction(c.recv))
	case name == "Raw" && c.args[c.find(isString)].texts() == nil:
		r.mayWrite(c.pos, "builds its SQL")
	case name == "Clauses" && r.locks(c.args[0]):
		r.mayWrite(c.pos, "may lock rows")
	case !gormBuilders.MatchString(name):
		return r.unfollowed(c, "calls "+c.name()+", which is not understood")
	}
	if !reads && !writes && len(c.args) > 0 {
		r.Fragments = append(r.Fragments, c.args[0].texts()...)
	}
	r.callBack(c, anything)

	err := r.anyError()
	if name == "First" || name == "Take" || name == "Last" {
		err = r.noRow(packageOf(c.fn), "ErrRecordNotFound")
	} else if reads && r.absent != nil {
		r.findsNothing()
	}
	if dest := c.find(func(t types.Type) bool { return isAny(t) || isPointer(t) && isBasic(pointee(t), types.IsInteger) }); dest >= 0 && reads && r.absent == nil {
		r.fill(c.pos, c.args[dest], 0)
		r.afterFind(c, c.args[dest])
	} else if writes {
		r.derive(c.args...)
		r.clobber()
	}
	switch results := r.returning(c, anything); {
	case !reads && !writes && name != "Commit" && name != "Rollback":
		return r.returning(c, sameConnection(connectionOf(c)))
	case len(results) == 2:
		return []value{results[0], err}
	case name == "Row":
		return []value{is(cursor{&statement{Statement: Statement{FirstRow: true}, driver: "database/sql"}})}
	case r.absent != nil && reads && len(results) == 1 && isPointer(c.signature.Results().At(0).Type()):
		return []value{r.allocate(c.pos, is(&record{anything, map[string]value{"Error": err, "RowsAffected": nothing}}))}
	default:
		return results
	}
}

// locks reports whether a list of gorm's clauses may hold a lock.
func (r *run) locks(clauses value) bool {
	items, known := r.items(clauses)
	return !known || slices.ContainsFunc(items, func(v value) bool { return v.typ == nil || typeName(v.typ) == "Locking" || typeName(v.typ) == "Expr" })
}

// afterFind follows the hook that gorm calls on each row that it reads into dest.
func (r *run) afterFind(c call, dest value) {
	if dest.typ == nil {
		return
	}
	row := pointee(dest.typ)
	if isSlice(row) {
		row = elementType(row)
	}
	if hook := methodOf(row, "AfterFind"); hook != nil {
		r.apply(call{pos: c.pos, signature: hook.Signature(), args: slices.Repeat([]value{anything}, hook.Signature().Params().Len())}, is(&function{hook, anything}))
	}
}

func (r *run) mongoCall(c call) []value {
	name := c.fn.Name()
	writes := mongoWrites.MatchString(c.name())
	if r.usesORM(c, "MongoDB", writes); writes {
		r.reachesStore(c.pos, true, false)
	}
	switch {
	case name == "WithTransaction" || name == "WithSession" || name == "UseSession":
		return r.begin(c)
	case name == "Aggregate" && !r.onlyReads(c.args[1]):
		r.mayWrite(c.pos, "runs a pipeline that may have $out or $merge")
	case !writes && !mongoReads.MatchString(c.name()):
		return r.unfollowed(c, "calls "+c.name()+", which is not understood")
	}
	r.Fragments = append(r.Fragments, slices.DeleteFunc(r.stringsIn(c.args...), func(s string) bool { return !strings.HasPrefix(s, "$") })...)
	if r.absent != nil && (name == "Next" || name == "All") {
		r.findsNothing()
		return []value{nothing}
	}
	if name == "Decode" || name == "All" {
		r.fill(c.pos, c.args[len(c.args)-1], 0)
	}
	if receiverName(c.fn) == "SingleResult" && c.signature.Results().Len() == 1 {
		return []value{r.noRow(packageOf(c.fn), "ErrNoDocuments")}
	}
	return r.returning(c, anything)
}

// onlyReads reports whether every stage of a pipeline has a constant name, and none writes.
func (r *run) onlyReads(pipeline value) bool {
	stages := r.project(r.load(pipeline), someIndex).withoutZero()
	for _, stage := range stages.atoms {
		content, ok := only[*collection](r.load(is(stage)))
		if !ok || !content.exact {
			return false
		}
		for key, entry := range content.entries {
			// A bson.M has the name as its key, and a bson.D in its element.
			names := []string{strings.TrimPrefix(key, keyStep(""))}
			if !strings.HasPrefix(names[0], "$") {
				names = r.project(entry, "Key").texts()
			}
			if names == nil || slices.Contains(names, "$out") || slices.Contains(names, "$merge") {
				return false
			}
		}
	}
	return true
}

// stringsIn returns the constant strings that can be reached from values, the keys of maps included.
func (r *run) stringsIn(values ...value) (found []string) {
	for _, v := range values {
		r.reach(v, func(a atom) {
			if l, ok := a.(literal); ok && l.kind == constant.String {
				found = append(found, l.text)
			} else if c, ok := a.(*collection); ok {
				for key := range c.entries {
					found = append(found, strings.TrimPrefix(key, keyStep("")))
				}
			}
		})
	}
	slices.Sort(found)
	return found
}

// isEnt reports whether ent generated fn. Such code is known by its names, and is too large to follow.
func (r *Reader) isEnt(fn *types.Func) bool {
	files := r.program.ModuleFiles(packageOf(fn))
	if files == nil {
		return false
	}
	path := filepath.Join(filepath.Dir(files[0]), filepath.Base(r.program.Fset.Position(fn.Pos()).Filename))
	generated, known := r.byEnt[path]
	if !known {
		content, _ := os.ReadFile(path)
		head, _, _ := bytes.Cut(content, []byte("\npackage "))
		generated = bytes.Contains(head, []byte("// Code generated by ent,")) || bytes.Contains(head, []byte("// Code generated by entc,"))
		r.byEnt[path] = generated
	}
	return generated
}

func (r *run) entCall(c call) []value {
	name, owner := c.fn.Name(), receiverName(c.fn)
	client := strings.HasSuffix(owner, "Client")
	switch {
	case name == "IsNotFound" && r.absent != nil:
		err, _ := only[failure](c.args[0])
		return []value{boolean(err.sentinel != nil && err.sentinel.Name() == "NotFoundError")}
	case owner == "Client" && (name == "Tx" || name == "BeginTx"):
		r.usesORM(c, "ent", false)
		return r.begin(c)
	case entWrites.MatchString(owner):
		if r.usesORM(c, "ent", true); c.find(IsContext) < 0 {
			r.callBack(c, anything)
			return r.returning(c, sameConnection(c.recv))
		}
		r.reachesStore(c.pos, true, isOwnTransaction(c.recv))
		return r.returning(c, anything)
	case owner == "Tx" && name == "Commit" && r.Begins:
		r.commits(c.pos)
	case name == "ForUpdate" || name == "ForShare":
		r.mayWrite(c.pos, "locks rows")
	case owner == "Tx" && r.Begins, entReads.MatchString(owner):
	case client && (strings.HasPrefix(name, "Get") || name == "Debug"):
	case owner != "" && c.find(IsContext) < 0 && entBuilders.MatchString(name):
	case owner == "Tx" && name == "Client":
	case client || owner == "Tx" || name == "Open" || c.find(IsContext) >= 0:
		return r.unfollowed(c, "calls "+c.name()+", which is not understood")
	default:
		return r.pure(c)
	}
	r.usesORM(c, "ent", false)
	r.callBack(c, anything)
	if dest := c.find(isAny); dest >= 0 && strings.HasPrefix(name, "Scan") {
		r.fill(c.pos, c.args[dest], 0)
	}
	if c.find(IsContext) < 0 {
		return r.returning(c, sameConnection(c.recv))
	}
	r.reachesStore(c.pos, false, false)
	results := r.returning(c, anything)
	if one := strings.TrimSuffix(name, "ID"); len(results) == 2 && (one == "Get" || one == "Only" || one == "First") {
		results[1] = r.noRow(packageOf(c.fn), "NotFoundError")
	} else if r.absent != nil && len(results) == 2 {
		r.findsNothing()
		results[0] = nothing
	}
	return results
}
