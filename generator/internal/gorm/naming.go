package gorm

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jinzhu/inflection"
)

// settings are what a module's code tells gorm. A mention anywhere counts, since any connection may reach a store.
type settings struct {
	naming
	// namesUnknown says that its connections have different naming strategies, or one that is not constant.
	// columnsUnknown says that this may affect columns too, so that a TableName is not enough.
	namesUnknown, columnsUnknown bool
	// The rest say that it uses AllowGlobalUpdate, FullSaveAssociations, SetupJoinTable, PropagateUnscoped and
	// SkipDefaultTransaction.
	updatesAll, savesInFull, hasJoinModels, spreadsUnscoped, skipsTransactions bool
}

// naming is gorm's NamingStrategy.
type naming struct {
	prefix              string
	singular, keepsCase bool
}

func readSettings(sources iter.Seq2[string, []byte]) (s settings) {
	var found []naming
	for path, content := range sources {
		has := func(text string) bool { return bytes.Contains(content, []byte(text)) }
		s.updatesAll = s.updatesAll || has("AllowGlobalUpdate")
		s.savesInFull = s.savesInFull || has("FullSaveAssociations")
		s.hasJoinModels = s.hasJoinModels || has("SetupJoinTable")
		s.spreadsUnscoped = s.spreadsUnscoped || has("PropagateUnscoped")
		s.skipsTransactions = s.skipsTransactions || has("SkipDefaultTransaction")
		s.columnsUnknown = s.columnsUnknown || has("NoLowerCase") || has("NameReplacer") || has(") ColumnName(")
		s.namesUnknown = s.namesUnknown || has("inflection.Add") || has("inflection.Set")
		if has(`"gorm.io/gorm`) && (has("NamingStrategy") || has("gorm.Config")) {
			own, known := namingsIn(path, content)
			found, s.namesUnknown = append(found, own...), s.namesUnknown || !known
		}
	}
	if len(found) > 0 {
		s.naming, s.namesUnknown = found[0], s.namesUnknown || len(slices.Compact(found)) > 1
	}
	s.columnsUnknown = s.columnsUnknown && s.namesUnknown
	return s
}

// namingsIn goes by syntax, since the code that opens a database often does not compile without the wrapper.
func namingsIn(path string, content []byte) (found []naming, known bool) {
	file, err := parser.ParseFile(token.NewFileSet(), path, content, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	known = true
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			known = known && !slices.ContainsFunc(node.Lhs, mentionsStrategy)
		case *ast.CompositeLit:
			strategy := element(node, "NamingStrategy")
			if name, ok := node.Type.(*ast.SelectorExpr); strategy != nil || ok && isConfig(name) {
				n, ok := namingOf(strategy)
				found, known = append(found, n), known && ok
			}
		}
	}
	return found, known
}

func isConfig(name *ast.SelectorExpr) bool {
	pkg, ok := name.X.(*ast.Ident)
	return ok && pkg.Name == "gorm" && name.Sel.Name == "Config"
}

func mentionsStrategy(e ast.Expr) bool {
	selector, ok := e.(*ast.SelectorExpr)
	return ok && (selector.Sel.Name == "NamingStrategy" || mentionsStrategy(selector.X))
}

// element returns the value of a field in a literal, or nil.
func element(literal *ast.CompositeLit, name string) ast.Expr {
	for _, item := range literal.Elts {
		if pair, ok := item.(*ast.KeyValueExpr); ok && spelling(pair.Key) == name {
			return pair.Value
		}
	}
	return nil
}

// spelling returns the text of a name or of a constant, and otherwise "".
func spelling(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.BasicLit:
		return e.Value
	}
	return ""
}

func namingOf(strategy ast.Expr) (n naming, known bool) {
	if address, ok := strategy.(*ast.UnaryExpr); ok {
		strategy = address.X
	}
	literal, ok := strategy.(*ast.CompositeLit)
	if !ok || !mentionsStrategy(literal.Type) {
		return n, strategy == nil
	}
	for _, item := range literal.Elts {
		pair, ok := item.(*ast.KeyValueExpr)
		if !ok {
			return n, false
		}
		var err error
		switch text := spelling(pair.Value); spelling(pair.Key) {
		case "TablePrefix":
			n.prefix, err = strconv.Unquote(text)
		case "SingularTable":
			n.singular, ok = text == "true", text == "true" || text == "false"
		case "NoLowerCase":
			n.keepsCase, ok = text == "true", text == "true" || text == "false"
		case "NameReplacer":
			ok = text == "nil"
		}
		if err != nil || !ok {
			return n, false
		}
	}
	return n, true
}

func (n naming) table(model string) string {
	if n.singular {
		return n.prefix + n.column(model)
	}
	return n.prefix + inflection.Plural(n.column(model))
}

func (n naming) joinTable(name string) string {
	if !n.keepsCase && name == strings.ToLower(name) {
		return n.prefix + name
	}
	return n.table(name)
}

// initialisms turns each of those that gorm knows into one word. Their order decides which wins.
var initialisms = func() *strings.Replacer {
	var pairs []string
	for word := range strings.FieldsSeq(`API ASCII CPU CSS DNS EOF GUID HTML HTTP HTTPS ID IP JSON LHS QPS RAM RHS RPC
		SLA SMTP SSH TLS TTL UID UI UUID URI URL UTF8 VM XML XSRF XSS`) {
		pairs = append(pairs, word, word[:1]+strings.ToLower(word[1:]))
	}
	return strings.NewReplacer(pairs...)
}()

// column spells a Go name in snake case, as gorm does.
func (n naming) column(name string) string {
	if n.keepsCase {
		return name
	}
	name = initialisms.Replace(name)
	var snake []byte
	for i := range len(name) {
		if !isUpper(name[i]) {
			snake = append(snake, name[i])
			continue
		}
		if i > 0 && startsWord(name[i-1], name[i+1:]) {
			snake = append(snake, '_')
		}
		snake = append(snake, name[i]-'A'+'a')
	}
	return string(snake)
}

// startsWord reports whether a capital between a letter and the rest of a name does.
func startsWord(before byte, rest string) bool {
	if rest == "" {
		return !isUpper(before)
	}
	continues := isUpper(before) && (isUpper(rest[0]) || '0' <= rest[0] && rest[0] <= '9')
	return !continues && before != '_' && rest[0] != '_'
}

// isASCII reports whether column can spell a name. gorm cuts other letters into bytes.
func isASCII(name string) bool { return utf8.RuneCountInString(name) == len(name) }

func isUpper(letter byte) bool { return 'A' <= letter && letter <= 'Z' }
