// Package models has the tables of the oracle's stores. Each has a Name and a Score, so that any chain fits any.
package models

import "gorm.io/gorm"

// All has parents before their children.
var All = []any{&Org{}, &User{}, &Profile{}, &Tag{}, &Post{}, &Note{}, &Seat{}}

// An Org belongs to another, and has a default.
type Org struct {
	ID       uint
	Name     string
	Score    int `gorm:"default:3"`
	ParentID *uint
	Parent   *Org   `gorm:"constraint:OnDelete:SET NULL"`
	Users    []User `gorm:"constraint:OnUpdate:CASCADE,OnDelete:SET NULL"`
}

// An Address has a field with the same name as its user's.
type Address struct {
	Name string
	Zip  int
}

// A User has a soft delete, and an association of each kind.
type User struct {
	gorm.Model
	Name    string
	Score   int
	Badge   *uint   `gorm:"uniqueIndex"`
	Home    Address `gorm:"embedded;embeddedPrefix:home_"`
	OrgID   *uint
	Org     *Org
	Profile *Profile `gorm:"constraint:OnDelete:CASCADE"`
	Posts   []Post   `gorm:"foreignKey:AuthorID;constraint:OnUpdate:CASCADE,OnDelete:CASCADE"`
	Friends []*User  `gorm:"many2many:friendships;constraint:OnDelete:CASCADE"`
	Notes   []Note   `gorm:"polymorphic:Owner"`
}

// A Profile has a column that no update sets, and one that no insert does.
type Profile struct {
	ID     uint
	Name   string `gorm:"<-:update"`
	Score  int    `gorm:"<-:create"`
	UserID *uint  `gorm:"unique"`
}

// A Tag has a string for a key, and names its table.
type Tag struct {
	Code  string `gorm:"primaryKey;size:20"`
	Name  string `gorm:"default:0"`
	Score int
}

// TableName is not the one that gorm would choose.
func (Tag) TableName() string { return "labels" }

// A Post holds its parent by value, and has a column that a hook sets.
type Post struct {
	ID        uint
	Name      string
	Score     int
	Size      int
	UpdatedAt int64
	DeletedAt gorm.DeletedAt
	AuthorID  uint
	Author    User   `gorm:"foreignKey:AuthorID"`
	Tags      []Tag  `gorm:"many2many:post_tags;constraint:OnDelete:CASCADE"`
	Notes     []Note `gorm:"polymorphic:Owner"`
}

// BeforeSave sets a column that no chain names.
func (p *Post) BeforeSave(tx *gorm.DB) error {
	tx.Statement.SetColumn("Size", len(p.Name))
	return nil
}

// A Note belongs to a user or a post, and has hooks.
type Note struct {
	ID        uint
	Name      string
	Score     int
	OwnerID   uint
	OwnerType string
}

// BeforeCreate changes the row.
func (n *Note) BeforeCreate(*gorm.DB) error {
	n.Score = (n.Score + 1) % 4
	return nil
}

// AfterCreate changes another table.
func (n *Note) AfterCreate(tx *gorm.DB) error {
	return tx.Model(&Seat{}).Where("slot = ?", n.Score).Update("name", n.Name).Error
}

// AfterFind hides what the database has.
func (n *Note) AfterFind(*gorm.DB) error {
	n.Score += 10
	return nil
}

// A Seat has a key of two columns, which are not its first.
type Seat struct {
	Score int
	Name  string
	OrgID uint `gorm:"primaryKey;autoIncrement:false"`
	Slot  uint `gorm:"primaryKey;autoIncrement:false"`
	Org   *Org `gorm:"constraint:OnDelete:CASCADE"`
}

// A Brief has some of the columns of any table.
type Brief struct {
	Name  string
	Score int
}
