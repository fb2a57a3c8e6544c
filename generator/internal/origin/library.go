package origin

import (
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

var (
	// purePackages compute from their arguments, apart from what [run.pure] picks out.
	purePackages = packageSet(strings.Fields(`
		bufio bytes cmp compress context crypto encoding errors fmt hash html index iter maps math mime net/mail net/netip
		net/url path regexp slices sort strconv strings text time unicode unique
		golang.org/x/crypto golang.org/x/exp golang.org/x/sync golang.org/x/text
		google.golang.org/protobuf google.golang.org/grpc/codes google.golang.org/grpc/status google.golang.org/grpc/metadata
		github.com/google/uuid github.com/gofrs/uuid github.com/satori/go.uuid github.com/oklog/ulid github.com/rs/xid
		github.com/segmentio/ksuid github.com/shopspring/decimal github.com/samber/lo github.com/guregu/null
		github.com/pkg/errors github.com/cockroachdb/errors github.com/go-faster/errors go.uber.org/multierr
		github.com/jackc/pgerrcode github.com/jackc/pgtype github.com/jackc/pgx/v5/pgtype database/sql/driver
		github.com/go-playground/validator github.com/goccy/go-json github.com/json-iterator/go
		github.com/cenkalti/backoff github.com/avast/retry-go github.com/sethvargo/go-retry
		gorm.io/gorm/clause gorm.io/datatypes gorm.io/plugin/dbresolver gorm.io/hints`))
	// observerPackages log, trace or count.
	observerPackages = packageSet(strings.Fields(`
		expvar log runtime go.opencensus.io go.opentelemetry.io go.uber.org/zap k8s.io/klog golang.org/x/exp/slog
		github.com/rs/zerolog github.com/sirupsen/logrus github.com/go-logr github.com/golang/glog github.com/hashicorp/go-hclog
		github.com/prometheus/client_golang/prometheus github.com/opentracing github.com/getsentry github.com/newrelic
		github.com/DataDog/dd-trace-go github.com/DataDog/datadog-go gopkg.in/DataDog/dd-trace-go.v1`))
	observerPackageName = regexp.MustCompile(`/(log[cx]?|logger|logging|tracing|metrics)$`)

	readsClock  = regexp.MustCompile(`^time\.(Now|Since|Until)$|^timestamppb\.Now$`)
	readsChance = regexp.MustCompile(`^(rand\.|Rand\.|os\.(Getenv|LookupEnv|Hostname|Getpid)$|uuid\.New(V[1467]|Random|String|UUID)?$|` +
		`(ulid|xid|ksuid)\.(New|MustNew|Make)|(bson|primitive)\.NewObjectID$|lo\.(Sample|Shuffle|Random)|sql\.OrderByRand$)`)
	// fillsArgument and fillsReceiver match the functions that write into what they are given.
	fillsArgument = regexp.MustCompile(`^(Unmarshal|Decode|Sscan|Fscan|Read|Put|Merge|AssignTo|As$)`)
	fillsReceiver = regexp.MustCompile(`^(Unmarshal|Decode$|Scan|Set|Write|Reset|Grow|Add$|Del$)`)
	editsInPlace  = regexp.MustCompile(`^(slices\.(Compact|Delete|Insert|Replace)|maps\.(Copy|Delete|Insert)|fmt\.Fprint|(hex|Encoding)\.Encode$)`)

	loggerMethod = regexp.MustCompile(`^(Debug|Info|Warn|Error|Trace|Print|With|Named$)`)
	errorMethods = []string{"Error", "Unwrap", "SQLState", "Code", "Timeout", "Temporary", "String"}
)

// knownCall stands in for a function of a driver, an ORM or another library that is understood.
func (r *run) knownCall(c call) ([]value, bool) {
	results, known := r.libraryCall(c)
	if known && c.site != nil && r.state != nil {
		// None of them keeps the slice of variadic arguments that the call itself made.
		delete(r.state.cells, r.frame.cells[c.site.Rparen])
	}
	return results, known
}

func (r *run) libraryCall(c call) ([]value, bool) {
	pkg := packageOf(c.fn)
	switch {
	case r.isEnt(c.fn):
		return r.entCall(c), true
	case r.program.ModuleFiles(pkg) != nil:
		return nil, false
	case readsClock.MatchString(c.name()):
		return r.outside(c, fromClock, "uses the time"), true
	case readsChance.MatchString(c.name()):
		return r.outside(c, fromChance, "uses "+c.name()), true
	case isObserver(pkg), pkg == "fmt" && r.printsToTerminal(c):
		return r.observe(c), true
	case pkg == "sync" || pkg == "sync/atomic" || pkg == "golang.org/x/sync/errgroup":
		return r.synchronize(c), true
	case purePackages.has(pkg), isDataMethod(c.fn), pkg == "net/http" && slices.Contains([]string{"Request", "Header"}, receiverName(c.fn)):
		return r.pure(c), true
	case drivers.has(pkg):
		return r.driverCall(c), true
	}
	return r.ormCall(c)
}

func isObserver(pkg string) bool {
	return observerPackages.has(pkg) && !strings.HasSuffix(pkg, "/baggage") || observerPackageName.MatchString(pkg)
}

// lookalike stands in for a method of one of the user's interfaces that has a library's name and shape.
func (r *run) lookalike(c call) ([]value, bool) {
	name, owner, results := c.fn.Name(), receiverName(c.fn), c.signature.Results()
	fails := results.Len() > 0 && isError(results.At(results.Len()-1).Type())
	switch {
	case isDriverShaped(c.fn), has[cursor](c.recv), has[transaction](c.recv):
		return r.driverCall(c), true
	case len(c.args) == 0 && results.Len() == 1 && slices.Contains(errorMethods, name):
		return r.pure(c), true
	case name == "Now" && results.Len() == 1 && typePackage(results.At(0).Type()) == "time":
		return r.outside(c, fromClock, "uses the time"), true
	case !fails && strings.HasSuffix(strings.ToLower(owner), "logger") && loggerMethod.MatchString(name),
		!fails && observerInterface.MatchString(owner):
		return r.observe(c), true
	}
	return nil, false
}

var observerInterface = regexp.MustCompile(`(?i)(metrics|tracer|span)$`)

func (r *run) printsToTerminal(c call) bool {
	if strings.HasPrefix(c.fn.Name(), "Fprint") {
		to, ok := only[held](c.args[0])
		return ok && strings.HasPrefix(to.name, "os.Std")
	}
	return strings.HasPrefix(c.fn.Name(), "Print")
}

// returning makes the results of a library call from v. A context goes through it, and an error holds no data.
func (r *run) returning(c call, v value) []value {
	results := c.results(v)
	for i := range results {
		switch t := c.signature.Results().At(i).Type(); {
		case isFunc(t):
			results[i] = is(harmless{}).with(v.from)
		case isError(t):
			results[i] = r.anyError()
		case IsContext(t):
			if results[i] = anything; c.find(IsContext) >= 0 {
				results[i] = c.args[c.find(IsContext)]
			}
		}
	}
	return results
}

func (r *run) observe(c call) []value {
	r.callBack(c, anything)
	return r.returning(c, anything)
}

func (r *run) outside(c call, kind sourceKind, what string) []value {
	from := r.source(source{kind: kind, Finding: Finding{c.pos, what}})
	if c.fn.Name() == "Read" {
		r.fill(c.pos, c.args[0], from)
	}
	v := r.derive(c.data()...).with(from)
	return r.returning(c, v.with(r.callBack(c, v).from))
}

func (r *run) pure(c call) []value {
	if v, ok := r.modelled(c); ok {
		return []value{v}
	}
	v := r.derive(c.data()...)
	v = v.with(r.callBack(c, v).from)
	recv := c.fn.Signature().Recv()
	if recv != nil && isPointer(recv.Type()) && fillsReceiver.MatchString(c.fn.Name()) {
		r.fill(c.pos, c.recv, v.from)
	} else if p, ok := only[pointer](c.recv); ok && recv != nil && p.cell.given == nil && r.state != nil {
		r.forget(p, v.from)
	}
	if editsInPlace.MatchString(c.name()) {
		if p, ok := only[input](c.args[0]); ok && isSlice(c.param(0)) {
			// Callers do not look for an answer in a slice that has been tidied.
			r.spoilt[input{p.param, p.path.with(deref)}] = true
		} else {
			r.fill(c.pos, c.args[0], v.from)
		}
	} else if fillsArgument.MatchString(c.fn.Name()) {
		r.fillArguments(c, v.from)
	}
	return r.returning(c, v)
}

// fillArguments fills the last parameter that can take a result, as in Unmarshal(data, &v).
func (r *run) fillArguments(c call, from sources) {
	for i, arg := range slices.Backward(c.args) {
		switch t := c.param(i); {
		case c.signature.Variadic() && i == len(c.args)-1 && isAny(elementType(t)):
			r.fill(c.pos, r.project(r.load(arg), someIndex), from)
		case c.fn.Name() == "Merge":
			r.fill(c.pos, c.args[0], from)
		case isAny(t), typeName(t) == "ProtoMessage", isSlice(t) && (strings.HasPrefix(c.fn.Name(), "Read") || strings.HasPrefix(c.fn.Name(), "Put")):
			r.fill(c.pos, arg, from)
		default:
			continue
		}
		return
	}
}

// modelled returns the result of a pure function whose meaning is needed.
func (r *run) modelled(c call) (value, bool) {
	switch name := c.name(); {
	case name == "fmt.Sprintf":
		return r.format(c.args[0], c.args[1])
	case name == "strings.Join":
		items, known := r.items(c.args[0])
		sum := nothing.with(c.args[0].from)
		for i, item := range items {
			if i > 0 {
				sum = r.add(c.param(1), sum, c.args[1])
			}
			sum = r.add(c.param(1), sum, item)
		}
		return sum, known
	case name == "strings.TrimSpace" && len(c.args[0].texts()) == 1:
		return text(strings.TrimSpace(c.args[0].texts()[0])).with(c.args[0].from), true
	case name == "pq.Array":
		return c.args[0], true
	case name == "context.WithValue":
		return r.withValue(c.pos, c.args[0], c.args[1], c.args[2]), true
	case name == "fmt.Errorf" || strings.HasPrefix(name, "errors.") || name == "status.Error" || name == "status.Errorf":
		return r.errorCall(c)
	}
	return value{}, false
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

// format does the work of Sprintf for constant strings and integers, as in a query with a constant table.
func (r *run) format(layout, args value) (value, bool) {
	items, known := r.items(args)
	if len(layout.texts()) != 1 {
		return value{}, false
	}
	from := layout.from | args.from
	formatted := formatVerb.ReplaceAllStringFunc(layout.texts()[0], func(verb string) string {
		if verb == "%%" {
			return "%"
		} else if len(items) == 0 {
			known = false
			return ""
		}
		item := items[0]
		items, from = items[1:], from|item.from
		l, ok := only[literal](item)
		known = known && ok && item.typ != nil && types.NewMethodSet(item.typ).Len() == 0 &&
			(verb == "%s" && l.kind == constant.String || verb == "%d" && l.kind == constant.Int || verb == "%v" && l.kind != constant.Float)
		return l.text
	})
	return text(formatted).with(from), known && len(items) == 0
}

// synchronize stands in for locks, groups of goroutines, and the containers that goroutines share.
func (r *run) synchronize(c call) []value {
	name, owner := c.fn.Name(), receiverName(c.fn)
	v := r.derive(c.data()...)
	switch shared := owner == "Map" || packageOf(c.fn) == "sync/atomic"; {
	case name == "Go" || name == "TryGo":
		before := r.executions
		if r.callBack(c, anything); r.executions > before {
			r.unfinished = c.pos
		}
		return r.returning(c, anything)
	case name == "Wait":
		r.unfinished = 0
	case !shared || name == "Range" || strings.HasPrefix(name, "Load") && !strings.Contains(name, "Or") && !strings.Contains(name, "And"):
	case v.from&r.sourcesOf(fromState) == 0:
		r.clobber()
	case strings.HasPrefix(name, "Add"):
		note(&r.MayWrite, c.pos, "changes a counter")
	default:
		r.changesState(c.pos, c.args...)
	}
	return r.returning(c, v.with(r.callBack(c, v).from))
}
