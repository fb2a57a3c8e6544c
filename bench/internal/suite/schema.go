package suite

import (
	"fmt"
	"strings"
)

const schemaTables = 100

// In these sources, # is a table's number, and @ that of the table which it refers to.
const (
	tableSource = `CREATE TABLE t# (
	id bigserial PRIMARY KEY, name text NOT NULL UNIQUE, parent bigint NOT NULL REFERENCES t@ ON DELETE CASCADE
);
`
	methodsSource = `	Get#(ctx context.Context, id int64) (Row, error)
	GetNamed#(ctx context.Context, name string) (Row, error)
	Add#(ctx context.Context, name string, parent int64) (int64, error)
	Rename#(ctx context.Context, id int64, name string) error
	Remove#(ctx context.Context, id int64) error
`
	queriesSource = `
func (q Queries) Get#(ctx context.Context, id int64) (r Row, err error) {
	err = q.DB.QueryRowContext(ctx, "SELECT id, name, parent FROM t# WHERE id = $1", id).Scan(&r.ID, &r.Name, &r.Parent)
	return r, err
}

func (q Queries) GetNamed#(ctx context.Context, name string) (r Row, err error) {
	const query = "SELECT c.id, c.name, p.id FROM t# c JOIN t@ p ON p.id = c.parent WHERE c.name = $1"
	err = q.DB.QueryRowContext(ctx, query, name).Scan(&r.ID, &r.Name, &r.Parent)
	return r, err
}

func (q Queries) Add#(ctx context.Context, name string, parent int64) (id int64, err error) {
	const query = "INSERT INTO t# (name, parent) VALUES ($1, $2) RETURNING id"
	err = q.DB.QueryRowContext(ctx, query, name, parent).Scan(&id)
	return id, err
}

func (q Queries) Rename#(ctx context.Context, id int64, name string) error {
	_, err := q.DB.ExecContext(ctx, "UPDATE t# SET name = $2 WHERE id = $1", id, name)
	return err
}

func (q Queries) Remove#(ctx context.Context, id int64) error {
	_, err := q.DB.ExecContext(ctx, "DELETE FROM t# WHERE id = $1", id)
	return err
}
`
	sqlStoreSource = `package store

import (
	"context"
	"database/sql"
)

type Row struct {
	ID, Parent int64
	Name       string
}

type Queries struct{ DB *sql.DB }

//cache:repository
//cache:notfound sql.ErrNoRows
//cache:context none
//cache:schema postgres schema.sql
//cache:get Get*
type Store interface {
%s}
%s`
)

// These take the place of the tables and the queries.
const (
	mysqlTableSource = `CREATE TABLE t# (
	id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(64) NOT NULL UNIQUE, parent BIGINT NOT NULL,
	FOREIGN KEY (parent) REFERENCES t@ (id) ON DELETE CASCADE
);
`
	gormSource = `
type T# struct {
	ID, Parent int64
	Name       string ` + "`gorm:\"uniqueIndex\"`" + `
	Above      *T@    ` + "`gorm:\"foreignKey:Parent;belongsTo;constraint:OnDelete:CASCADE\"`" + `
}

func (q Queries) Get#(ctx context.Context, id int64) (Row, error) {
	var t T#
	err := q.DB.WithContext(ctx).First(&t, id).Error
	return Row{t.ID, t.Parent, t.Name}, err
}

func (q Queries) GetNamed#(ctx context.Context, name string) (Row, error) {
	var t T#
	if err := q.DB.WithContext(ctx).Preload("Above").Take(&t, "name = ?", name).Error; err != nil {
		return Row{}, err
	}
	return Row{t.ID, t.Above.ID, t.Name}, nil
}

func (q Queries) Add#(ctx context.Context, name string, parent int64) (int64, error) {
	t := T#{Name: name, Parent: parent}
	err := q.DB.WithContext(ctx).Create(&t).Error
	return t.ID, err
}

func (q Queries) Rename#(ctx context.Context, id int64, name string) error {
	return q.DB.WithContext(ctx).Model(&T#{}).Where("id = ?", id).Update("name", name).Error
}

func (q Queries) Remove#(ctx context.Context, id int64) error {
	return q.DB.WithContext(ctx).Delete(&T#{}, id).Error
}
`
)

func forEachTable(source string) string {
	var text strings.Builder
	for i := range schemaTables {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i/4)).Replace(source))
	}
	return text.String()
}

// derivedStore returns a store with some queries, and with some texts in the place of others.
func derivedStore(queries string, replacements ...string) string {
	source := fmt.Sprintf(sqlStoreSource, forEachTable(methodsSource), forEachTable(queries))
	return strings.NewReplacer(replacements...).Replace(source)
}

// sqlStore returns a package whose drops are derived from its SQL. Its tables form a tree of cascades.
func sqlStore() map[string]string {
	return map[string]string{
		"store/schema.sql": forEachTable(tableSource), "store/store.go": derivedStore(queriesSource),
	}
}

// mysqlStore is sqlStore for MySQL.
func mysqlStore() map[string]string {
	const returning = "err = q.DB.QueryRowContext(ctx, query, name, parent).Scan(&id)\n\treturn id, err"
	const inserted = "result, err := q.DB.ExecContext(ctx, query, name, parent)\n" +
		"if err != nil { return 0, err }\nreturn result.LastInsertId()"
	return map[string]string{
		"store/schema.sql": forEachTable(mysqlTableSource),
		"store/store.go": derivedStore(queriesSource, "schema postgres", "schema mysql", returning, inserted,
			" RETURNING id", "", `", id, name)`, `", name, id)`, "$1", "?", "$2", "?"),
	}
}

// gormStore is sqlStore for gorm, with its models as the schema.
func gormStore() map[string]string {
	return map[string]string{"store/store.go": derivedStore(gormSource, "database/sql", "gorm.io/gorm",
		"sql.DB", "gorm.DB", "sql.ErrNoRows", "gorm.ErrRecordNotFound", "postgres schema.sql", "gorm")}
}
