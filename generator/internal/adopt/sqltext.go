package adopt

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
)

// With no schema the dialect is unknown, so statements are judged by their words alone.
var (
	sqlToken = regexp.MustCompile("(?s)--[^\n]*|/\\*.*?\\*/|'(?:[^'\\\\]|\\\\.)*'|\"[^\"]*\"|`[^`]*`|[@$:]*\\w+|\\S")

	readCommands  = words("select with values table (")
	writeCommands = words("insert update delete merge upsert truncate create alter drop copy refresh")
	// beforeParenthesis lists the keywords that a parenthesis can follow.
	beforeParenthesis = words(`select from join on using where and or not in exists any all some as values over filter by group having
		union intersect except lateral case when then else between like ilike is distinct limit offset array row cast with materialized
		rollup cube sets of only index key against match partition`)
	clockWords   = words("current_timestamp current_date current_time localtime localtimestamp sysdate curdate curtime utc_timestamp utc_date unix_timestamp unixepoch getdate 'now' 'today' 'yesterday' 'tomorrow' $$now")
	sessionWords = words("current_user session_user current_role current_schema rand last_insert_id last_insert_rowid found_rows uuid tablesample $sample $rand $samplerate")
	// otherPure lists functions of MySQL and SQLite that PostgreSQL lacks, and its own that are syntax.
	otherPure = words(`coalesce nullif greatest least extract trim substring position overlay ifnull if iif instr locate field find_in_set group_concat
		date time datetime strftime julianday date_format date_add date_sub datediff year month day convert hex unhex total json_extract
		json_contains json_unquote json_object json_array json_arrayagg json_group_array json_each bin_to_uuid uuid_to_bin varchar numeric decimal char`)
)

func words(list string) []string { return strings.Fields(list) }

func tokens(sql string) []string {
	return slices.DeleteFunc(sqlToken.FindAllString(strings.ToLower(sql), -1), func(token string) bool {
		return strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*")
	})
}

// judgeSQL judges a whole statement.
func judgeSQL(sql string) verdict {
	list := tokens(sql)
	v := judgeTokens(list)
	for i, token := range list {
		if starts := i == 0 || list[i-1] == ";"; starts && (token == "replace" || slices.Contains(writeCommands, token)) {
			return verdict{verb: write}
		} else if starts && !slices.Contains(readCommands, token) {
			v = v.or(verdict{ask, "runs " + strings.ToUpper(token)})
		}
	}
	return v
}

// judgeFragment judges a piece of an ORM's query, which may be a whole statement or just a name.
func judgeFragment(fragment string) verdict {
	list := tokens(fragment)
	if len(list) == 1 && slices.Contains(writeCommands, list[0]) {
		return verdict{}
	} else if len(list) > 1 && slices.Contains(words("call exec execute do replace set"), list[0]) && list[1] != "=" && list[1] != "(" {
		return judgeSQL(fragment)
	}
	return judgeTokens(list)
}

func judgeTokens(list []string) (v verdict) {
	for i, token := range list {
		previous, next := "", ""
		if i > 0 {
			previous = list[i-1]
		}
		if i+1 < len(list) {
			next = list[i+1]
		}
		switch {
		case (token == "update" || token == "share") && slices.Contains(words("for key in"), previous):
			v = v.or(verdict{pass, "locks rows"})
		case slices.Contains(writeCommands, token) && next != "(" && previous != ".":
			return verdict{verb: write}
		case token == "into":
			v = v.or(verdict{ask, "selects into a table or a variable"})
		case slices.Contains(clockWords, token):
			v = v.or(verdict{pass, "uses the time"})
		case slices.Contains(sessionWords, token) && (next == "(" || len(token) > len("uuid")), strings.HasPrefix(token, "@@"):
			v = v.or(verdict{pass, "uses " + token})
		case next == "(" && isName(token) && !slices.Contains(words("as with recursive )"), previous) && !slices.Contains(beforeParenthesis, token):
			v = v.or(judgeFunction(token, previous == "."))
		}
	}
	return v
}

func isName(token string) bool {
	return token[0] >= 'a' && token[0] <= 'z' || strings.ContainsAny(token[:1], "_\"`")
}

func judgeFunction(name string, qualified bool) verdict {
	switch class := schema.Builtin(name); {
	case qualified:
	case class == schema.Pure || class == schema.PureSet || slices.Contains(otherPure, name):
		return verdict{}
	case class == schema.Time:
		return verdict{pass, "uses the time"}
	case class != schema.Unknown:
		return verdict{pass, "calls " + name}
	}
	return verdict{ask, "calls the database's function " + name}
}
