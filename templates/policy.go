package templates

import (
	"fmt"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

func (b *builder) policy(read *model.Read) jen.Code {
	var fields literal
	fields.add(true, "Name", jen.Lit(read.Name))
	fields.add(read.Tag != read, "Tag", jen.Lit(read.Tag.Name))
	fields.add(true, "Code", b.code(read))
	fields.add(true, "TTL", b.duration(read.TTL))
	fields.add(read.Null > 0, "Null", b.duration(read.Null))
	fields.add(read.Stale > 0, "Stale", b.duration(read.Stale))
	fields.add(read.Lag > 0, "Lag", b.duration(read.Lag))
	fields.add(read.Jitter > 0, "Jitter", jen.Lit(read.Jitter))
	fields.add(read.Tier == "redis", "Tier", b.wrap("TierRedis"))
	fields.add(read.Tier == "local", "Tier", b.wrap("TierLocal"))
	fields.addFlag("Shared", read.Shared)
	fields.addFlag("Optional", read.Optional)
	fields.addFlag("Text", read.HasText())
	fields.addFlag("Loose", read.Loose)
	fields.add(read.Tenant != nil, "Tenant", b.tenants[read.Tenant])
	if len(read.Slots) > 0 {
		fields.addNumber("KeyParts", len(read.Key))
	}
	fields.addFlag("Claimed", read.ByHand)
	listed := b.listed(read)
	fields.add(len(listed) > 0, "Listed", jen.Index().Add(b.boxed()).Values(listed...))
	if filter := read.Filter; filter != nil {
		var size literal
		size.add(filter.N > 0, "N", number(filter.N))
		size.add(filter.P > 0, "P", jen.Lit(filter.P))
		size.addFlag("AnyUpdate", filter.AnyUpdate)
		fields.add(true, "Filter", jen.Op("&").Add(b.wrap("Filter")).Values(size...))
	}
	depends := b.dependencies(read.Depends)
	fields.add(depends != nil, "Depends", depends)
	return b.wrap("Policy").Values(fields...)
}

// code stands for all that loads a read's entries: its code, and the origin's fields that this uses.
func (b *builder) code(read *model.Read) jen.Code {
	if len(read.Settings) == 0 {
		return jen.Lit(read.Code)
	}
	args := []jen.Code{b.bare}
	for _, field := range read.Settings {
		args = append(args, jen.Lit(field))
	}
	return jen.Lit(read.Code).Op("+").Add(b.wrap("Settings")).Call(args...)
}

func (b *builder) listed(read *model.Read) (functions []jen.Code) {
	if read.AsksAnything {
		return []jen.Code{b.contextType().Dot("Value")}
	}
	for _, function := range read.Listed {
		functions = append(functions, b.expr(function))
	}
	return functions
}

func (l *literal) addStrings(name string, list []string) {
	l.add(len(list) > 0, name, jen.Index().String().Values(texts(list)...))
}

func texts(list []string) (items []jen.Code) {
	for _, item := range list {
		items = append(items, jen.Lit(item))
	}
	return items
}

func number[N int64 | uint64](n N) jen.Code { return jen.Id(fmt.Sprint(n)) }

func (b *builder) duration(d time.Duration) jen.Code {
	units := []struct {
		name string
		size time.Duration
	}{{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second}, {"Millisecond", time.Millisecond}}
	for _, unit := range units {
		if d == unit.size {
			return b.file.Qual("time", unit.name)
		}
		if d%unit.size == 0 {
			return jen.Add(number(int64(d / unit.size))).Op("*").Add(b.file.Qual("time", unit.name))
		}
	}
	return number(int64(d))
}
