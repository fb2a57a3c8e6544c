// Package schema has each kind of edge, of key and of default.
package schema

import (
	"context"
	"math/big"
	"time"

	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"github.com/google/uuid"
)

var cascade = entsql.OnDelete(entsql.Cascade)

func stamp() int64 { return time.Now().UnixMicro() }

type User struct{ ent.Schema }

func (User) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Default(""),
		field.Int("code").Optional().Unique(),
		field.Int("rank").Optional().Nillable(),
		field.Bool("active").Default(true),
		field.Strings("labels").Optional(),
		field.Int64("stamp").DefaultFunc(stamp).UpdateDefault(stamp),
	}
}

func (User) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("posts", Post.Type).Annotations(cascade),
		edge.To("card", Card.Type).Unique(),
		edge.To("spouse", User.Type).Unique(),
		edge.To("friends", User.Type),
		edge.To("liked", Post.Type).Through("likes", Like.Type),
	}
}

type Post struct{ ent.Schema }

func (Post) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Default(""),
		field.Int("rank").Optional().Nillable().Annotations(entsql.DefaultExpr("2")),
		field.Int("author_id").Optional().StorageKey("written_by"),
		field.Bool("active").Default(true),
		field.Int("month").GoType(time.Month(0)).Optional(),
		field.Bool("open").Optional(),
		field.Enum("state").Values("a", "b").Optional(),
		field.String("cost").GoType(&big.Int{}).ValueScanner(field.TextValueScanner[*big.Int]{}).Optional(),
		field.Time("deleted_at").Optional().Nillable(),
	}
}

func (Post) Edges() []ent.Edge {
	return []ent.Edge{
		edge.From("author", User.Type).Ref("posts").Unique().Field("author_id"),
		edge.To("replies", Post.Type).From("parent").Unique(),
		edge.To("cards", Card.Type),
		edge.From("fans", User.Type).Ref("liked").Through("likes", Like.Type),
	}
}

type Card struct{ ent.Schema }

func (Card) Annotations() []schema.Annotation {
	return []schema.Annotation{entsql.Annotation{Table: "plastic"}}
}

func (Card) Fields() []ent.Field {
	return []ent.Field{
		field.UUID("id", uuid.UUID{}).Default(uuid.New),
		field.String("name").Default(""),
		field.Int("code").Optional().Unique(),
		field.Int("rank").Optional().Nillable(),
		field.Bool("active").Default(true),
	}
}

func (Card) Edges() []ent.Edge {
	return []ent.Edge{
		edge.From("owner", User.Type).Ref("card").Unique(),
		edge.From("posts", Post.Type).Ref("cards"),
	}
}

type Like struct{ ent.Schema }

func (Like) Annotations() []schema.Annotation {
	return []schema.Annotation{field.ID("user_id", "post_id")}
}

func (Like) Fields() []ent.Field {
	return []ent.Field{field.Int("user_id"), field.Int("post_id"), field.Int("rank").Default(1)}
}

func (Like) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("user", User.Type).Unique().Required().Field("user_id").Annotations(cascade),
		edge.To("post", Post.Type).Unique().Required().Field("post_id").Annotations(cascade),
	}
}

// Note has a hook and an interceptor in its schema. Memo gets them from its client.
type (
	Note struct{ ent.Schema }
	Memo struct{ ent.Schema }
)

func (Note) Hooks() []ent.Hook {
	return []ent.Hook{func(next ent.Mutator) ent.Mutator { return next }}
}

func (Note) Interceptors() []ent.Interceptor {
	return []ent.Interceptor{ent.TraverseFunc(func(_ context.Context, q ent.Query) error { return nil })}
}
