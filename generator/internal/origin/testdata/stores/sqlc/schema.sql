CREATE TABLE users (id bigserial PRIMARY KEY, org bigint NOT NULL, name text NOT NULL);
