package postgres

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// The limits on how deep blocks and calls may nest, and on the commands that one command may lead to.
const (
	maxBlocks = 8
	maxWork   = 100_000
)

var (
	// setup matches the functions that set up well-known extensions. They change how rows are stored, or when.
	setup = regexp.MustCompile(`^(create_hypertable|by_range|by_hash|(add|remove)_\w+_policy|add_dimension|` +
		`set_chunk_time_interval|refresh_continuous_aggregate|create_(distributed|reference)_table|create_parent|` +
		`(un)?schedule)$`)
	makesTrigger = regexp.MustCompile(`(?i)^\s*(create(\s+or\s+replace)?(\s+constraint)?|drop)\s+trigger\b`)
	// bounds matches the bounds of a partition, which do not matter and often have computed numbers.
	bounds   = regexp.MustCompile(`(?i)\bfor\s+values\s+with\s*\([^()]*\)`)
	nameLike = regexp.MustCompile(`[\pL_][\pL\d_$]*`)
)

// do replays a DO.
func (r *replay) do(body *syntax.Body) {
	if body.Problem != "" {
		r.refuse("this block " + body.Problem)
	} else if unread := r.runBlock(&block{body: body}); len(unread) > 0 {
		r.refuse("this block builds a statement for EXECUTE that cannot be read")
	}
}

// runBlock replays a body, any of whose statements may or may not run. It returns those that it could not read.
func (r *replay) runBlock(b *block) (unread []string) {
	b.caller, b.depth = r.block, 1
	if r.block != nil {
		b.depth += r.block.depth
	}
	if b.depth > maxBlocks || r.work > maxWork {
		return []string{syntax.Anything}
	}
	commands, unread := b.commands()
	r.work += len(commands)
	outer := r.place
	r.maybe, r.block, r.lines = true, b, nil
	for _, command := range commands {
		r.command(command)
	}
	r.maybe, r.block, r.lines = outer.maybe, outer.block, outer.lines
	return unread
}

// commands returns a block's commands in order, with each that an EXECUTE may run.
func (b *block) commands() (commands []*ast.Node, unread []string) {
	done := 0
	for _, dynamic := range b.body.Dynamic {
		commands, done = append(commands, b.body.Commands[done:dynamic.After]...), dynamic.After
		for _, text := range b.texts(dynamic.Text) {
			script, problems := syntax.Script(bounds.ReplaceAllString(text, "DEFAULT"))
			if len(problems) > 0 {
				unread = append(unread, text)
			}
			for _, command := range script {
				if command.Node != nil {
					commands = append(commands, command.Node)
				}
			}
		}
	}
	return append(commands, b.body.Commands[done:]...), unread
}

func calls(nodes ...*ast.Node) (found []*ast.FuncCall) {
	for _, root := range nodes {
		syntax.Walk(root, func(node *ast.Node) {
			if call := cmp.Or(node.GetFuncCall(), node.GetCallStmt().GetFunccall()); call != nil {
				found = append(found, call)
			}
		})
	}
	return found
}

// runCalls replays the functions in a command that may run DDL. With unseenToo, those are also all that cannot be read.
// A command that changes rows calls such functions for their values.
func (r *replay) runCalls(node *ast.Node, unseenToo bool) {
	for _, call := range calls(node) {
		if syntax.Bare(call.Funcname) == "set_config" {
			r.setConfig(call.Args)
		}
		if unseenToo && r.isUnseen(call) {
			r.widen(call, []string{syntax.Anything})
		}
		for _, f := range slices.Clone(r.Callees(call)) {
			if r.mayDefine([]*catalog.Function{f}, unseenToo) {
				r.runCall(call, f)
			}
		}
	}
}

func (r *replay) isUnseen(call *ast.FuncCall) bool {
	return len(r.Callees(call)) == 0 && r.Class(call.Funcname) == catalog.Unknown &&
		!setup.MatchString(syntax.Bare(call.Funcname))
}

func (r *replay) runCall(call *ast.FuncCall, f *catalog.Function) {
	if f.Body().Problem != "" {
		r.widen(call, []string{syntax.Anything})
		return
	}
	outer := r.paths
	if f.Path != nil {
		r.paths = []catalog.Path{f.Path}
	}
	unread := r.runBlock(&block{body: f.Body(), arguments: argumentsOf(call, f)})
	if f.Path != nil {
		r.paths = outer
	}
	if len(unread) > 0 {
		r.widen(call, unread)
	}
}

// widen assumes the worst of the tables that are named in a call, or in the statements of it that could not be read.
// It refuses a call that names none.
func (r *replay) widen(call *ast.FuncCall, unread []string) {
	function := syntax.Bare(call.Funcname)
	var named []*catalog.Table
	for _, argument := range call.Args {
		argument = cmp.Or(argument.GetNamedArgExpr().GetArg(), argument)
		named = append(named, r.tablesIn(r.block.texts(argument))...)
		named = append(named, r.tablesIn(r.block.elements(argument))...)
	}
	if len(named) == 0 {
		r.refuse("this statement calls " + function + ", which may change the schema")
		return
	}
	isTrigger := !slices.ContainsFunc(unread, func(text string) bool { return !makesTrigger.MatchString(text) })
	unknown := &ast.FuncCall{Funcname: []*ast.Node{syntax.String(syntax.Placeholder(function))}}
	for _, t := range append(named, r.tablesIn(unread)...) {
		t.Triggers = append(t.Triggers, &catalog.Trigger{
			Name: syntax.Placeholder(function), Where: r.where(0), Call: unknown,
			Events: catalog.OnInsert | catalog.OnUpdate | catalog.OnDelete | catalog.OnTruncate,
		})
		if !isTrigger {
			t.Open, t.Unknown = true, fmt.Sprintf("%s (%s) may have changed", function, r.where(0))
		}
	}
}

// tablesIn returns the tables, of any schema, whose names are in these texts.
func (r *replay) tablesIn(texts []string) (found []*catalog.Table) {
	for _, text := range texts {
		for _, name := range append(nameLike.FindAllString(text, -1), text) {
			for _, t := range slices.Concat(r.TablesByName[name], r.TablesByName[strings.ToLower(name)]) {
				if !slices.Contains(found, t) {
					found = append(found, t)
				}
			}
		}
	}
	return found
}

// mayDefine reports whether any of these functions may run DDL. With unseenToo, code that cannot be read may.
func (r *replay) mayDefine(functions []*catalog.Function, unseenToo bool) bool {
	seen := map[*catalog.Function]bool{}
	for queue := slices.Clone(functions); len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		if seen[f] {
			continue
		}
		seen[f] = true
		does := r.effectsOf(f.Body())
		if does.defines || unseenToo && does.unseen {
			return true
		}
		for _, call := range does.calls {
			if unseenToo && r.isUnseen(call) {
				return true
			}
			queue = append(queue, r.Callees(call)...)
		}
	}
	return false
}

// effects is what a function's own body may do to the schema, whatever its arguments are.
type effects struct {
	defines, unseen bool
	calls           []*ast.FuncCall
}

func (r *replay) effectsOf(body *syntax.Body) effects {
	if _, done := r.effects[body]; !done {
		commands, unread := (&block{body: body}).commands()
		r.effects[body] = effects{
			defines: len(unread) > 0 || slices.ContainsFunc(commands, isDefinition),
			unseen:  body.Problem != "",
			calls:   calls(commands...),
		}
	}
	return r.effects[body]
}

func isDefinition(node *ast.Node) bool {
	switch node.GetNode().(type) {
	case *ast.Node_SelectStmt, *ast.Node_ReturnStmt, *ast.Node_CallStmt, *ast.Node_TruncateStmt,
		*ast.Node_RefreshMatViewStmt, *ast.Node_NotifyStmt, *ast.Node_GrantStmt, *ast.Node_LockStmt,
		*ast.Node_VariableSetStmt, *ast.Node_CommentStmt, *ast.Node_AlterDefaultPrivilegesStmt:
		return false
	}
	return syntax.Target(node) == nil
}
