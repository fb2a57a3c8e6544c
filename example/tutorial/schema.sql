CREATE TABLE products (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name  text   NOT NULL,
    cents bigint NOT NULL
);

CREATE TABLE reviews (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    product_id bigint NOT NULL REFERENCES products ON DELETE CASCADE,
    body       text   NOT NULL
);

INSERT INTO products (name, cents) VALUES ('Saw', 1500), ('Drill', 8900);
INSERT INTO reviews (product_id, body) VALUES (1, 'Sharp.');
