package check

import (
	"go/types"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/sizing"
)

// options are a read's options, with what was said rather than defaulted.
type options struct {
	model.Policy
	fold                 *model.Expr
	foldGiven, nullGiven bool
}

var defaults = options{Policy: model.Policy{TTL: 10 * time.Minute, Null: 30 * time.Second, Jitter: 0.1, Tier: "both"}}

// A setting is one checked option.
type setting func(*options)

var (
	readOptions = []string{"ttl", "jitter", "null", "stale", "lag", "tier", "shared", "optional", "fold"}
	validName   = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,100}$`)
)

// maxLife keeps sums of durations far from overflow.
const maxLife = 10 * 365 * 24 * time.Hour

// settings checks the options of a repository or get directive.
func (r *repository) settings(scope *expr.Scope, d *directive.Directive) (settings []setting) {
	list, err := d.Args.Options()
	r.OK(err)
	var alone options
	for _, option := range list {
		if option.Name.Source == "name" && d.Name == "repository" {
			if !validName.MatchString(option.Value.Source) {
				r.Errorf(option.Name.Pos, "name=%s cannot go in a key: use up to 100 letters, digits, _ . and -",
					option.Value)
			}
			continue
		}
		set, err := parseSetting(scope, option)
		if r.OK(err) {
			settings = append(settings, set)
			set(&alone)
		}
	}
	if alone.Lag > 0 && alone.Stale > 0 {
		r.Errorf(d.Pos, "lag bounds how old an entry may be, and stale would serve it for longer: remove one")
	}
	return settings
}

func parseSetting(scope *expr.Scope, option directive.Option) (setting, error) {
	name, value := option.Name.Source, option.Value
	switch {
	case !slices.Contains(readOptions, name):
		return nil, directive.Errorf(option.Name.Pos, "unknown option %q: use %s, separated by spaces",
			name, diag.Choices(readOptions))
	case name == "shared" || name == "optional":
		on := option.Bare || value.Source == "true" || value.Source == "on"
		if !on && value.Source != "false" && value.Source != "off" {
			return nil, directive.Errorf(value.Pos, "%s takes no value: write %[1]s, or %[1]s=off", name)
		}
		if name == "shared" {
			return func(o *options) { o.Shared = on }, nil
		}
		return func(o *options) { o.Optional = on }, nil
	case option.Bare:
		return nil, directive.Errorf(option.Name.Pos, "%s needs a value: write %[1]s=...", name)
	case name == "tier":
		if tiers := []string{"both", "redis", "local"}; !slices.Contains(tiers, value.Source) {
			return nil, directive.Errorf(value.Pos, "unknown tier %q: use %s", value.Source, diag.Choices(tiers))
		}
		return func(o *options) { o.Tier = value.Source }, nil
	case name == "jitter":
		return parseJitter(value)
	case name == "fold":
		fold, err := parseFold(scope, value)
		return func(o *options) { o.fold, o.foldGiven = fold, true }, err
	}

	life, err := parseLife(name, value)
	return func(o *options) {
		switch name {
		case "ttl":
			o.TTL = life
		case "null":
			o.Null, o.nullGiven = life, true
		case "stale":
			o.Stale = life
		case "lag":
			o.Lag = life
		}
	}, err
}

func parseJitter(value directive.Text) (setting, error) {
	number, isPercent := strings.CutSuffix(value.Source, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil || !isPercent && percent != 0 || math.IsNaN(percent) || percent < 0 || percent >= 100 {
		return nil, directive.Errorf(value.Pos, "jitter=%s is not a share of the ttl: "+
			"use a percentage below 100, such as 10%%", value)
	}
	return func(o *options) { o.Jitter = percent / 100 }, nil
}

func parseLife(name string, value directive.Text) (time.Duration, error) {
	life, err := time.ParseDuration(value.Source)
	if name != "ttl" && (value.Source == "off" || err == nil && life == 0) {
		return 0, nil
	}
	if err != nil || life < time.Millisecond || life > maxLife {
		return 0, directive.Errorf(value.Pos, "%s=%s is not a duration from 1ms to ten years: "+
			"write it like 500ms, 30s, 10m or 24h", name, value)
	}
	return life, nil
}

func parseFold(scope *expr.Scope, value directive.Text) (*model.Expr, error) {
	if value.Source == "exact" {
		return nil, nil
	}
	fold, err := scope.Value(value)
	if err != nil {
		return nil, err
	}
	if text := types.Typ[types.String]; !isFunc(fold.Type, text, text) {
		return nil, directive.Errorf(value.Pos, "fold=%s is not a func(string) string: "+
			"use exact, or one such as strings.ToLower", value)
	}
	return fold, nil
}

// inheritedOptions applies the interfaces' options from the outside in.
func (m *method) inheritedOptions() options {
	o := defaults
	for _, l := range slices.Backward(m.Levels) {
		for _, set := range m.repo.said[l].options {
			set(&o)
		}
	}
	return o
}

// readOptions applies the method's options to those that it inherits.
func (m *method) readOptions(d *directive.Directive) options {
	o := m.inheritedOptions()
	var own options
	for _, set := range m.repo.settings(&m.Levels[0].Scope, d) {
		set(&o)
		set(&own)
	}
	if !o.nullGiven {
		o.Null = min(o.Null, o.TTL)
	}
	if o.Lag > 0 {
		if own.Stale > 0 && own.Lag == 0 {
			m.errorf(d.Pos, "has stale, which would outlast the interface's lag: add lag=off, or remove stale")
		}
		o.TTL, o.Null, o.Stale = min(o.TTL, o.Lag), min(o.Null, o.Lag), 0
	}
	return o
}

func (r *repository) filter(d *directive.Directive) *model.Filter {
	filter := &model.Filter{}
	list, err := d.Args.Options()
	r.OK(err)
	n, p := uint64(1), sizing.DefaultP
	for _, option := range list {
		switch value := option.Value; option.Name.Source {
		case "n":
			count, err := strconv.ParseFloat(value.Source, 64)
			if err != nil || count < 1 || count > 1<<53 || count != math.Trunc(count) {
				r.Errorf(option.Name.Pos, "n=%s is not a number of keys: use a whole number of at least 1, "+
					"such as 10_000_000", value)
				continue
			}
			n = uint64(count)
			filter.N = n
		case "p":
			rate, err := strconv.ParseFloat(value.Source, 64)
			if err != nil {
				r.Errorf(option.Name.Pos, "p=%s is not a false-positive rate: use a fraction, such as 0.001", value)
				continue
			}
			p, filter.P = rate, rate
		default:
			r.Errorf(option.Name.Pos, "unknown option %q: cache:bloom takes n and p", option.Name.Source)
		}
	}
	_, _, err = sizing.Of(n, p)
	r.carried(d.Pos, "cache:bloom", err)
	return filter
}
