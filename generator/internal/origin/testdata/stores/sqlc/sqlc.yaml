version: "2"
sql:
  - engine: postgresql
    schema: schema.sql
    queries: [query.sql, pgx.sql]
    gen:
      go: {package: withpgx, out: withpgx, sql_package: pgx/v5, emit_interface: true, omit_sqlc_version: true}
  - engine: postgresql
    schema: schema.sql
    queries: query.sql
    gen:
      go:
        package: prepared
        out: prepared
        emit_prepared_queries: true
        emit_result_struct_pointers: true
        emit_params_struct_pointers: true
        emit_empty_slices: true
        omit_sqlc_version: true
