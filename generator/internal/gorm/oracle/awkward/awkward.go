// Package awkward has models whose names are hard to get right. They are never migrated.
package awkward

import (
	"database/sql"
	"time"

	"gorm.io/gorm"
)

// All lists them.
var All = []any{
	&HTTPProxy{}, &Person{}, &OAuth2Key{}, &Category{}, &Book{}, &Edition{}, &Status{}, &Shipment{}, &Toy{},
}

// An HTTPProxy has initialisms, and a column that hides an embedded one.
type HTTPProxy struct {
	gorm.Model
	ID                      uint64 `gorm:"primaryKey"`
	UUID, HTTPSURL, UserIDs string
	SHA256Sum, IPv4, A      string
	Größe                   string `gorm:"column:size"`
	Skipped                 string `gorm:"-"`
	Unmigrated              string `gorm:"-:migration"`
	Renamed                 string `gorm:"column:Other;unique"`
	Maybe                   sql.NullString
	When                    *time.Time
	Bytes                   []byte
	Encoded                 Status `gorm:"serializer:json"`
}

// A Person has an irregular plural, and two join tables to itself.
type Person struct {
	Id       uint      `gorm:"primaryKey"`
	Email    string    `gorm:"uniqueIndex"`
	Children []*Person `gorm:"many2many:PersonChild"`
	Person   []Person  `gorm:"many2many:peers"`
	BossID   *uint
	Boss     *Person
	Keys     []OAuth2Key `gorm:"foreignKey:Holder;references:Email"`
	Toys     []Toy       `gorm:"polymorphicType:Kind;polymorphicId:HolderID"`
	Books    []Book      `gorm:"many2many:loans;joinForeignKey:reader_id;joinReferences:Title"`
}

// An OAuth2Key has unique indexes of several columns.
type OAuth2Key struct {
	Serial int    `gorm:"primary_key"`
	Holder string `gorm:"uniqueIndex:pair"`
	Scope  string `gorm:"index:pair;index:,unique,composite:other"`
	Realm  string `gorm:"index:,composite:other;index:plain"`
}

// A Category has children of its own kind.
type Category struct {
	Code       string `gorm:"primaryKey"`
	CategoryID *string
	Below      []Category
	Books      []Book `gorm:"many2many:category_books"`
}

// A Book has a key of two columns.
type Book struct {
	Shelf    uint `gorm:"primaryKey"`
	Place    uint `gorm:"primaryKey"`
	Editions []Edition
}

// An Edition refers to both.
type Edition struct {
	ID, BookShelf, BookPlace uint
}

// A Status ends as a plural does.
type Status struct{ ID uint }

// A Stop is embedded twice, with an association.
type Stop struct {
	StatusID uint
	Status   Status
}

// A Shipment has a foreign key in each of two embedded structs.
type Shipment struct {
	ID   uint
	From Stop  `gorm:"embedded;embeddedPrefix:from_"`
	To   *Stop `gorm:"embedded;embeddedPrefix:to_"`
}

// A Toy names its polymorphic columns itself.
type Toy struct {
	ID, HolderID uint
	Kind         string
}
