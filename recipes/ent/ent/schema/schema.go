// Package schema describes the recipe's two tables to ent.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
)

// Author has written books.
type Author struct{ ent.Schema }

func (Author) Fields() []ent.Field { return []ent.Field{field.String("email").Unique()} }

func (Author) Edges() []ent.Edge { return []ent.Edge{edge.To("books", Book.Type)} }

// Book has one author.
type Book struct{ ent.Schema }

func (Book) Fields() []ent.Field { return []ent.Field{field.String("title")} }

func (Book) Edges() []ent.Edge {
	return []ent.Edge{edge.From("author", Author.Type).Ref("books").Unique().Required()}
}
