# Every module in the tree, but for test cases.
MODULES := $(patsubst ./%,%,$(patsubst %/go.mod,%,$(shell find . \( -name testdata -o -name '.?*' -o -name node_modules \) -prune -o -name go.mod -print | sort -r)))
SLOWEST := busy internal/fleettest .

# The race detector needs cgo, and Go turns cgo off where there is no C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
GOLANGCI_LINT ?= golangci-lint

# each runs a command in every module, and fails at the end if any run did.
each = status=0; for module in $(MODULES); do echo "== $$module"; (cd $$module && $(1)) || status=1; done

.PHONY: test compile-plain test/. test/busy test/internal/fleettest valkey redis8 vet lint generate check pin tidy demo bench history soak faults oracle orms mutants

# Tests with servers depend on leases and timeouts, which lapse on an overloaded machine. So all is compiled first, and
# the modules take turns. The generator's tests use the processor time that is left. "make test/example" runs one module.
JOBS ?= 2
test: $(addprefix compile/,$(MODULES)) compile-plain
	@export CACHEWRIGHT_SKIP_LOG=$$(mktemp); \
	$(MAKE) --no-print-directory --keep-going --jobs=$(JOBS) $(addprefix test/,$(SLOWEST) $(filter-out $(SLOWEST),$(MODULES))); status=$$?; \
	$(if $(RACE),,echo "skipped the race detector";) \
	sed 's|/.*||; s|used miniredis in .*|used miniredis where it could|' "$$CACHEWRIGHT_SKIP_LOG" | sort -u; rm "$$CACHEWRIGHT_SKIP_LOG"; exit $$status

# "make vet" has done what go test would vet.
TEST = test -count=1 -timeout=20m -vet=off -parallel=4
# The runtime's tests spend most of their time waiting out timeouts.
WAITING = -parallel=12
BUSY = -E '/(generator|templates|installtest)(/|$$)'

# A recipe runs nothing concurrently, and its driver would take long to compile a second time.
compile/recipes/%: RACE =
test/recipes/%: RACE =
# So it is with the ORMs' oracles, whose wrappers run in programs of their own.
ORMS := generator/internal/gorm/oracle generator/internal/ent/oracle
$(addprefix compile/,$(ORMS)) $(addprefix test/,$(ORMS)): RACE =

compile/%:
	@go -C $* list $(RACE) -e -export -test -deps ./... >/dev/null

# Many tests build programs without the race detector. They would each compile the same packages at the same time.
compile-plain:
	@for module in . example internal/fleettest; do go -C $$module list -e -export -deps ./... >/dev/null; done

test/%:
	@go -C $* $(TEST) $(RACE) ./...

test/.:
	@go $(TEST) $(WAITING) $(RACE) $$(go list ./... | grep -v $(BUSY))

test/busy:
	@nice -n 19 go $(TEST) $(RACE) $$(go list ./... | grep $(BUSY))

# Under the race detector, dozens of fleets at once would starve each other. "make valkey" runs them all under it.
test/internal/fleettest:
	@go -C internal/fleettest $(TEST) -skip=TestHistory .
	@go -C internal/fleettest $(TEST) $(RACE) -run=TestHistory .

valkey:
	CACHEWRIGHT_REDIS=valkey-server go -C internal/fleettest $(TEST) $(RACE) -parallel=1 .

# REDIS8 names the program.
REDIS8 ?= redis-server-8
redis8:
	$(REDIS8) --version | grep ' v=8\.'
	CACHEWRIGHT_REDIS=$(REDIS8) go $(TEST) $(WAITING) $(RACE) ./runtime/... ./cmd/...
	CACHEWRIGHT_REDIS=$(REDIS8) go -C internal/fleettest $(TEST) .

vet:
	@$(call each,go vet ./...); exit $$status

lint:
	@$(call each,$(GOLANGCI_LINT) run ./...); exit $$status

generate:
	@$(call each,go generate ./...); exit $$status

# Fails, with a diff, if a committed generated file is not current.
check:
	@bin=$$(mktemp -d); trap 'rm -r "$$bin"' EXIT; \
	go build -o "$$bin" ./cmd/cachewright || exit; \
	$(call each,"$$bin/cachewright" -check ./...); exit $$status

# Makes the exporters require the runtime of the last commit. Run it once that commit is on
# the main branch, whenever they have come to need something new from the runtime.
pin:
	version=$$(TZ=UTC git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=v0.0.0-%cd-%h); \
	for exporter in runtime/cacheprom runtime/cacheotel; do go -C $$exporter mod edit -require=$$(go list -m)@$$version; done

tidy:
	@$(call each,go mod tidy); exit $$status

demo:
	cd example && go generate ./catalog ./cmd/demo && go run ./cmd/demo

# make bench RUN=^service FLAGS=-rounds=3; FLAGS=-list names the rows.
bench:
	cd bench && go run . -run='$(RUN)' $(FLAGS)

# The long runs. They need their servers, and fail rather than skip without them.
OPERATIONS ?= 10000000
SEED ?= 1
DURATION ?= 10m
fleettest = cd internal/fleettest && CACHEWRIGHT_NO_SKIP=1 go test -v -count=1 -timeout=0 -seed=$(SEED)

# OPERATIONS at each of 0.25%, 10% and 50% writes; RUN=^50 picks one.
history:
	export GOGC=400; $(fleettest) -run='^TestHistory$$/$(RUN)' -operations=$(OPERATIONS)

soak:
	$(fleettest) -run='^TestSoak$$' -soak=$(DURATION)

# Prints the tables of docs/faults.md.
faults:
	$(fleettest) -run='^$$' -bench=. -benchtime=1x

# Compares what the generator derives from SQL with what PostgreSQL and MariaDB do. RUN=MySQL picks one.
WRITES ?= 100000
oracle:
	cd generator/internal/oracle && CACHEWRIGHT_NO_SKIP=1 go test -v -count=1 -timeout=0 -run='$(RUN)' -writes=$(WRITES) .

# Compares what the generator derives from gorm's and ent's calls with what they send.
orms:
	cd generator/internal/gorm/oracle && CACHEWRIGHT_NO_SKIP=1 go test -v -count=1 -timeout=0 -seed=100 -stores=3 -chains=100 -rounds=4 .
	cd generator/internal/ent/oracle && CACHEWRIGHT_NO_SKIP=1 go test -v -count=1 -timeout=0 .

# Takes out each condition of a narrow drop in turn. Run "make oracle" first: a fault of its own would catch them all.
mutants:
	cd generator/internal/oracle && CACHEWRIGHT_NO_SKIP=1 go test -v -count=1 -timeout=0 -run=TestMutants -mutants -writes=3000 .
