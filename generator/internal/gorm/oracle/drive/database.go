package drive

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"gorm.io/driver/mysql"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/cachewright/cachewright/generator/internal/gorm/oracle/models"
)

// A Database notes what gorm sends it.
type Database struct {
	*gorm.DB
	logger.Interface
	// sent holds the statements that have succeeded, with their values in them. asked counts the others too.
	sent  []string
	asked int
}

// Open takes PostgreSQL's URL, or MySQL's name of a source.
func Open(source string) (*Database, error) {
	dialector := mysql.Open(source)
	if strings.HasPrefix(source, "postgres:") {
		dialector = postgres.Open(source)
	}
	d, now := &Database{Interface: logger.Discard}, time.Unix(1e9, 0).UTC()
	var err error
	d.DB, err = gorm.Open(dialector, &gorm.Config{Logger: d, NowFunc: func() time.Time {
		now = now.Add(time.Second)
		return now
	}})
	return d, err
}

// Trace is gorm's report of a statement.
func (d *Database) Trace(_ context.Context, _ time.Time, statement func() (string, int64), err error) {
	d.asked++
	if err == nil || err == gorm.ErrRecordNotFound {
		sql, _ := statement()
		d.sent = append(d.sent, sql)
	}
}

// Error is the logger's, and not the connection's.
func (d *Database) Error(context.Context, string, ...any) {}

// tables has children before their parents.
var tables = []string{"post_tags", "friendships", "seats", "notes", "posts", "labels", "profiles", "users", "orgs"}

// refill replaces all the rows. The next key of each table is then one that the arguments may have too.
func (d *Database) refill(r dice) error {
	var statements []string
	for _, table := range tables {
		statements = append(statements, "DELETE FROM "+table)
	}
	for _, table := range []string{"notes", "posts", "profiles", "users", "orgs"} {
		if d.Name() == "postgres" {
			statements = append(statements, fmt.Sprintf("ALTER SEQUENCE %s_id_seq RESTART %d", table, rows+1))
		} else {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT %d", table, rows+1))
		}
	}
	for _, sql := range statements {
		if err := d.Exec(sql).Error; err != nil {
			return err
		}
	}
	bare := d.Session(&gorm.Session{SkipHooks: true, SkipDefaultTransaction: true})
	for _, model := range models.All {
		for id := range rows {
			row := r.row(reflect.TypeOf(model).Elem(), id+1)
			insert := bare.Omit(clause.Associations).Clauses(clause.OnConflict{DoNothing: true})
			if err := insert.Create(row).Error; err != nil {
				return err
			}
		}
	}
	for i := range rows {
		d.Exec("INSERT INTO friendships (user_id, friend_id) VALUES (?, ?)", i+1, r.IntN(rows)+1)
		d.Exec("INSERT INTO post_tags (post_id, tag_code) VALUES (?, ?)", r.IntN(rows)+1, words[i+1])
	}
	return nil
}
