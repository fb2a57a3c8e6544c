CREATE TABLE owners (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text   NOT NULL UNIQUE,
    name  text   NOT NULL
);

CREATE TABLE accounts (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner_id bigint NOT NULL REFERENCES owners ON DELETE CASCADE,
    balance  bigint NOT NULL CHECK (balance >= 0)
);

CREATE TABLE transfers (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    from_id bigint      NOT NULL REFERENCES accounts ON DELETE CASCADE,
    to_id   bigint      NOT NULL REFERENCES accounts ON DELETE CASCADE,
    amount  bigint      NOT NULL CHECK (amount > 0),
    made_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE spending (
    account_id bigint PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    total      bigint NOT NULL
);

CREATE FUNCTION add_to_spending() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO spending VALUES (NEW.from_id, NEW.amount)
    ON CONFLICT (account_id) DO UPDATE SET total = spending.total + NEW.amount;
    RETURN NULL;
END $$;

CREATE TRIGGER spend AFTER INSERT ON transfers FOR EACH ROW EXECUTE FUNCTION add_to_spending();
