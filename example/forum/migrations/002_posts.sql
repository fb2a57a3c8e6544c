-- +goose Up
CREATE TABLE posts (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    member_id bigint NOT NULL REFERENCES members ON DELETE CASCADE,
    body      text   NOT NULL
);

-- +goose Down
DROP TABLE posts;
