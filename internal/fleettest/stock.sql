CREATE TABLE shelves (
	id   bigint PRIMARY KEY,
	name text NOT NULL
);

CREATE TABLE items (
	id      bigint PRIMARY KEY,
	code    text NOT NULL UNIQUE,
	shelf   bigint NOT NULL REFERENCES shelves,
	slot    bigint NOT NULL,
	version bigint NOT NULL,
	beats   bigint NOT NULL DEFAULT 0
);

CREATE INDEX ON items (shelf);
