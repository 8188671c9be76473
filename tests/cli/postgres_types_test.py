"""PostgreSQL's types, names and options, on one server."""

from postgres_support import Logs, PostgresTest, name_of, quoted

# The type in PostgreSQL, that in Galley, and values.
BINARY_TYPES = [
    ("boolean", "BOOLEAN", ["t", "f"]),
    ("smallint", "SMALLINT", ["-32768", "32767"]),
    ("integer", "INT", ["-2147483648", "2147483647"]),
    ("bigint", "BIGINT", ["-9223372036854775808", "9223372036854775807"]),
    ("real", "FLOAT", ["0.1", "NaN", "-Infinity", "-0", "1e-45"]),
    ("float8", "DOUBLE", ["0.1", "NaN", "Infinity", "-0", "5e-324"]),
    ("numeric(12,2)", "DECIMAL(12,2)", ["0", "-9999999999.99", "0.05", "10000", "1.5"]),
    ("numeric(38,10)", "DECIMAL(38,10)", ["9" * 28 + "." + "9" * 10, "-1e-10", "1e27"]),
    ("numeric(18,0)", "DECIMAL(18,0)", ["9" * 18, "-1e17"]),
    ("numeric(3,-2)", "DECIMAL(5,0)", ["99900", "-100", "0"]),
    ("numeric(2,5)", "DECIMAL(5,5)", ["0.00099", "-0.00001"]),
    ("numeric(60,5)", "STRING", ["9" * 55 + ".00001", "NaN", "0"]),
    ("numeric", "DECIMAL(38,18)", ["1.5", "100", "0", "-0.000000000000000001", "9" * 20]),
    ("numeric", "DECIMAL(38,20)", ["0.33333333333333333333", "7"]),
    ("numeric", "DECIMAL(38,8)", ["9" * 30 + ".00000001"]),
    ("numeric", "DECIMAL(38,2)", ["19.90", "0.00", "-1.25"]),
    ("numeric", "STRING", ["NaN", "-Infinity", "1e100", "1.500", "1e-100"]),
    ("text", "STRING", ["", "Ünï 😀", "a\tb\nc\\N\r", "\\.", "NULL"]),
    ("varchar(3)", "STRING", ["äöü", "a "]),
    ("char(4)", "STRING", ["ab", "", "abcd"]),
    ("bpchar", "STRING", ["ab  "]),
    ("bytea", "BINARY", ["\\x00ff5c78", "", "\\x5c783431"]),
    ("date", "DATE", ["2024-02-29", "0001-02-29 BC", "4714-11-24 BC", "5874897-12-31", "1582-10-10"]),
    ("timestamp", "TIMESTAMP_NTZ", ["1999-12-31 23:59:59.999999", "0044-03-15 12:00 BC", "200000-01-01"]),
    ("timestamptz(3)", "TIMESTAMP", ["2024-03-31 02:30:00.123+05:45", "1969-12-31 23:59:59.5+00"]),
    ("uuid", "STRING", ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]),
    ("json", "STRING", ['{"a":  1, "a": 2}', "null"]),
    ("jsonb", "STRING", ['{"b": [1, 2.50, null], "ä": "\\n"}', '""']),
    ("mood", "STRING", ["sad", "Very glad"]),
    ("price", "DECIMAL(6,2)", ["12.5"]),
    ("int[]", "ARRAY<INT>", ["{1,NULL,3}", "{}"]),
    ("int[][]", "ARRAY<ARRAY<INT>>", ["{{1,2},{NULL,4},{5,6}}", "{}"]),
    ("text[]", "ARRAY<STRING>", ['{"a,b","",NULL,"NULL","q\\"\\\\"}']),
    ("numeric[]", "ARRAY<DECIMAL(38,18)>", ["{1.5,NULL,-20000}"]),
    ("price[]", "ARRAY<DECIMAL(6,2)>", ["{1.5}"]),
    ("prices", "ARRAY<DECIMAL(6,2)>", ["{1.5,2}"]),
    ("mood[]", "ARRAY<STRING>", ["{sad}"]),
    ("uuid[]", "ARRAY<STRING>", ["{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,NULL,00000000-0000-0000-0000-000000000000}"]),
    ("jsonb[]", "ARRAY<STRING>", ['{"{\\"a\\": 1}"}']),
    ("bytea[]", "ARRAY<BINARY>", ['{"\\\\x00ff"}']),
    ("timestamptz[]", "ARRAY<TIMESTAMP>", ['{"2024-01-01 10:00+02"}']),
]
TEXT_TYPES = [
    ("time", "STRING", ["24:00", "01:02:03.000004"]),
    ("timetz", "STRING", ["01:02:03-05:30"]),
    ("interval", "STRING", ["1 year -2 days 03:04:05.678", "0"]),
    ("interval[]", "ARRAY<STRING>", ['{"1 mon",NULL}']),
    ("inet", "STRING", ["10.0.0.1", "10.0.0.0/8"]),
    ("int4range", "STRING", ["[1,5)", "empty"]),
    ("bit varying", "STRING", ["101", ""]),
    ("box[]", "ARRAY<STRING>", ["{(1,1),(0,0);(2,2),(1,1)}"]),
    ("pair", "STRING", ['(1,"a b")', "(,)"]),
]
OWN_TYPES = """CREATE TYPE mood AS ENUM ('sad', 'Very glad'); CREATE DOMAIN price AS numeric(6,2);
CREATE DOMAIN prices AS numeric(6,2)[]; CREATE TYPE pair AS (n int, s text);"""


class TypesTest(PostgresTest):
    def round_trip(self, types):
        """Gives what the server logged."""
        table = self.table
        columns = ", ".join(f"c{i} {own}" for i, (own, _, _) in enumerate(types))
        rows = ", ".join(
            f"({row}, {', '.join(f'$${values[row]}$$' if row < len(values) else 'NULL' for _, _, values in types)})"
            for row in range(6)
        )
        self.server.sql(
            f"""CREATE SCHEMA {table}; SET search_path = {table}; {OWN_TYPES}
            CREATE TABLE old (id int, {columns}); CREATE TABLE new (LIKE old); INSERT INTO old VALUES {rows}"""
        )
        logs = Logs(self.server)
        described = self.rows(
            self.view(table=f"{table}.old"),
            "DESCRIBE t",
            "COPY t TO 'all.parquet'",
            self.copy("SELECT * FROM 'all.parquet'", f"{table}.new"),
        )
        self.assertEqual([name for _, name in described[1:]], [ours for _, ours, _ in types])
        old, new = (self.server.sql(f"SELECT t::text FROM {table}.{name} t ORDER BY id") for name in ("old", "new"))
        self.assertEqual(new, old)
        return logs.texts()[0]

    def test_common_types_go_to_parquet_and_back_in_binary(self):
        self.assertIn("FROM STDIN (FORMAT binary)", self.round_trip(BINARY_TYPES))

    def test_other_types_go_as_their_texts(self):
        self.round_trip(BINARY_TYPES + TEXT_TYPES)

    def test_values_mean_the_same_here(self):
        self.server.sql(
            f"""CREATE TABLE {self.table} AS SELECT (-12345.6)::numeric(12,3) n, date '1999-12-31' d,
            timestamptz '2024-03-01 12:00:00.5+02' z, 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid u, 'ab'::char(4) c,
            '{{"b":1,"a":2}}'::jsonb j, ARRAY[1,NULL] a, inet '10.0.0.1' i"""
        )
        uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
        self.assertEqual(
            self.rows(self.view(), "SELECT * FROM t"),
            [
                (
                    "-12345.600",
                    "1999-12-31",
                    "2024-03-01 10:00:00.5",
                    uuid,
                    "ab",
                    '{"a": 2, "b": 1}',
                    [1, None],
                    "10.0.0.1",
                )
            ],
        )

    def test_a_value_that_sql_lacks_is_an_error_unless_it_is_read_as_text(self):
        for number, (own, value, what) in enumerate(
            [
                ("numeric(9,2)", "NaN", "NaN"),
                ("date", "infinity", "an infinity"),
                ("timestamptz", "-infinity", "an infinity"),
                ("int[]", "{{1},{2}}", "an array with another number of dimensions"),
                ("int[]", "[0:1]={1,2}", "an array whose first index is not 1"),
            ]
        ):
            with self.subTest(value):
                old, new = f"{self.table}_{number}", f"{self.table}_{number}_new"
                self.server.sql(f"CREATE TABLE {old} AS SELECT '{value}'::{own} v; CREATE TABLE {new} (LIKE {old})")
                self.assertIn(
                    f"the column 'v' of the table '{old}' on {name_of(self.server)} has {what}",
                    self.error(self.view(table=old), "SELECT * FROM t"),
                )
                self.run_sql(self.view(table=old, as_text="v"), self.copy("SELECT * FROM t", new))
                self.assertEqual(self.server.sql(f"TABLE {new}"), [value])

    def test_a_numeric_beyond_the_sample_is_never_rounded(self):
        self.server.sql(
            f"""CREATE TABLE {self.table} AS SELECT 1.5 a, 1.5 b FROM generate_series(1, 10000);
            INSERT INTO {self.table} VALUES (1e-19, 1e20)"""
        )
        self.assertIn("too many digits after the point", self.error(self.view(), "COPY (SELECT a FROM t) TO 'a.csv'"))
        self.assertIn("too many digits before the point", self.error(self.view(), "COPY (SELECT b FROM t) TO 'b.csv'"))

    def test_a_schema_chooses_columns_and_types(self):
        self.server.sql(f"CREATE TABLE {self.table} AS SELECT 7 a, 1.25 b, date '2024-01-02' c, 0 d")
        view = self.view(schema="C STRING, b DECIMAL(4,2), a BIGINT")
        self.assertEqual(self.rows(view, "SELECT * FROM t WHERE c > '2024-01'"), [("2024-01-02", "1.25", 7)])
        self.assertIn("is numeric, and cannot be read as INT", self.error(self.view(schema="b INT"), "SELECT * FROM t"))

    def test_a_missing_table_is_created_with_the_types_of_the_columns(self):
        values = """1Y a, 2L b, 1.5 c, float(0.5) d, 'x' e, X'00' f, DATE '2024-01-02' g,
            TIMESTAMP '2024-01-02 03:04' h, array(array(1)) i, named_struct('a', 1) j,
            INTERVAL '-1 02:03:04.5' DAY TO SECOND k, NULL l, INTERVAL '1-2' YEAR TO MONTH m"""
        self.run_sql(self.copy(f"SELECT {values}"))
        types = f"SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '{self.table}'::regclass"
        self.assertEqual(
            "|".join(self.server.sql(f"{types} AND attnum > 0 ORDER BY attnum")),
            "smallint|bigint|numeric(2,1)|real|text|bytea|date|timestamp with time zone|integer[]|jsonb|interval|text"
            "|interval",
        )
        self.assertEqual(
            self.server.sql(f"SET timezone = 'UTC'; TABLE {self.table}"),
            ['1|2|1.5|0.5|x|\\x00|2024-01-02|2024-01-02 03:04:00+00|{{1}}|{"a": 1}|-1 days -02:03:04.5||1 year 2 mons'],
        )
        self.assertIn("there is no table 'nowhere'", self.error(self.copy("SELECT 1 a", "nowhere", create="false")))

    def test_writing_converts_exactly(self):
        fitting = [
            ("smallint", "3.0D", "3"),
            ("bigint", "1152921504606846976D", "1152921504606846976"),
            ("numeric(5,2)", "0.1D", "0.10"),
            ("numeric", "1.5E-7D", "0.00000015"),
            ("numeric", "'-12345e4'", "-123450000"),
            ("real", "0.1D", "0.1"),
            ("float8", "9007199254740992L", "9.007199254740992e+15"),
            ("float8", "0.1", "0.1"),
            ("date", "TIMESTAMP '2024-01-02 00:00'", "2024-01-02"),
            ("timestamp", "DATE '2024-01-02'", "2024-01-02 00:00:00"),
            ("text", "1.50", "1.50"),
            ("uuid", "'{A0EEBC999C0B4EF8BB6D6BB9BD380A11}'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
            ("jsonb", "array(1, 2)", "[1, 2]"),
            ("bigint[]", "array('1', NULL)", "{1,NULL}"),
        ]
        self.server.sql(f"CREATE TABLE {self.table} ({', '.join(f'c{i} {row[0]}' for i, row in enumerate(fitting))})")
        self.run_sql(self.copy("SELECT " + ", ".join(f"{row[1]} AS C{i}" for i, row in enumerate(fitting))))
        self.assertEqual(self.server.sql(f"TABLE {self.table}")[0].split("|"), [row[2] for row in fitting])

    def test_a_value_that_does_not_fit_names_its_column_and_row(self):
        misfits = [
            ("smallint", "32768"),
            ("int", "1.5"),
            ("bigint", "9223372036854775808D"),
            ("numeric(5,2)", "1.234"),
            ("numeric(5,2)", "'1000'"),
            ("numeric(3,-2)", "150"),
            ("real", "16777217"),
            ("real", "0.123456789D"),
            ("float8", "9007199254740993L"),
            ("date", "TIMESTAMP '2024-01-02 03:00'"),
            ("date", "'01/02/2024'"),
            ("timestamp(0)", "TIMESTAMP '2024-01-02 03:00:00.5'"),
            ("time(0)", "'10:00:00.5'"),
            ("varchar(2)", "'ab '"),
            ("text", "char(0)"),
            ("text", "X'ff'"),
            ("uuid", "'a0ee'"),
            ("int[]", "array(array(1), array(2, 3))"),
        ]
        self.server.sql(f"CREATE TABLE {self.table} ({', '.join(f'c{i} {row[0]}' for i, row in enumerate(misfits))})")
        for i, (own, value) in enumerate(misfits):
            with self.subTest(f"{value} as {own}"):
                said = self.error(self.copy(f"SELECT * FROM VALUES (NULL), ({value}) AS t(c{i})"))
                self.assertIn(f"does not fit the column 'c{i}'", said)
                self.assertIn("row 2", said)
        self.assertEqual(self.server.sql(f"TABLE {self.table}"), [])

    def test_the_server_fills_in_what_is_not_written(self):
        self.server.sql(f"CREATE TABLE {self.table} (id serial, a int, twice int GENERATED ALWAYS AS (a * 2) STORED)")
        self.run_sql(self.copy("SELECT 0 AS twice, 4 AS a"))
        self.assertEqual(self.server.sql(f"TABLE {self.table}"), ["1|4|8"])
        self.assertIn("has no column 'b'", self.error(self.copy("SELECT 1 AS b")))


class NamesTest(PostgresTest):
    def test_names_and_values_stay_text(self):
        table, column, value = 'Odd "name"; --\'', "a\"; b'", "'); \\' --"
        self.run_sql(self.copy(f"SELECT {quoted(value)} AS `{column}` UNION ALL SELECT 'other'", table))
        self.assertEqual(self.server.sql('SELECT count("a""; b\'") FROM "Odd ""name""; --\'"'), ["2"])
        found = self.rows(self.view(table=table), f"SELECT * FROM t WHERE `{column}` = {quoted(value)}")
        self.assertEqual(found, [(value,)])

    def test_a_table_is_found_as_it_is_spelt_and_then_in_lower_case(self):
        self.server.sql(
            """CREATE SCHEMA "Shop"; CREATE VIEW "Shop"."Orders" AS SELECT 1; CREATE VIEW "Shop".orders AS SELECT 2;
            CREATE VIEW "Shop"."a.b" AS SELECT 3; CREATE VIEW "c.d" AS SELECT 4"""
        )
        names = {"Shop.Orders": 1, "Shop.orders": 2, '"Shop".ORDERS': 2, 'Shop."a.b"': 3, "c.d": 4}
        for name, number in names.items():
            self.assertEqual(self.rows(self.view(table=name), "SELECT * FROM t"), [(number,)], name)
        self.assertIn(
            f"there is no table 'x.y' on {name_of(self.server)}", self.error(self.view(table="x.y"), "SELECT * FROM t")
        )

    def test_no_password_shows(self):
        self.server.sql(f"CREATE TABLE {self.table} AS SELECT 1 a")
        plain, password = name_of(self.server), self.server.PASSWORD
        apart = self.view(on=[plain], user=self.server.USER, password=password)
        self.assertEqual(self.rows(apart, "SELECT * FROM t"), [(1,)])
        self.assertIn(plain, self.run_sql(self.view(), "EXPLAIN ANALYZE SELECT * FROM t").stdout)
        wrong = self.server.url().replace(password, f"not,{password}")
        self.assertIn(f"cannot connect to {plain}", self.error(self.view(on=[wrong]), "SELECT * FROM t"))
        for url in (self.server.url().replace(password, f"a/{password}"), self.server.url() + "?unknown=1"):
            self.assertIn("URL is malformed", self.error(self.view(on=[url]), "SELECT * FROM t"))

    def test_a_comma_stands_only_between_urls(self):
        hosts = f"postgresql://127.0.0.1:{self.server.port},127.0.0.1:{self.server.port}/postgres"
        self.assertIn("item 2 of the URLs does not start with", self.error(self.view(on=[hosts]), "SELECT * FROM t"))


class TdlTest(PostgresTest):
    def test_texts_are_read_by_the_type_of_their_column(self):
        self.server.sql(
            f"CREATE TABLE {self.table} (id int, n numeric(6,2), at timestamptz, ok bool, tags text[], s text)"
        )
        self.write("in.csv", 'id,n,at,ok,tags,s\n1,2.5,2024-01-02 03:04:05+02,true,"{a,b}",x\n2,,,,,\n')
        self.run_script(
            "CREATE t textColumnar(@delimiter=',', @schema_from_file=TRUE) FROM 'in.csv' PARTITION 3;",
            f"COPY t postgres(@urls='{self.server.url()}') INTO '{self.table}';",
        )
        self.assertEqual(
            self.server.sql(f"SET timezone = 'UTC'; SELECT t::text FROM {self.table} t ORDER BY id"),
            ['(1,2.50,"2024-01-02 01:04:05+00",t,"{a,b}",x)', '(2,,,,,"")'],
        )

    def test_the_path_is_the_table_or_the_urls(self):
        self.server.sql(f"CREATE TABLE {self.table} AS SELECT i id, 'n' || i AS name, 0 z FROM generate_series(1, 3) i")
        url = self.server.url()
        self.write_script(
            f"CREATE a postgres(@urls='{url}') VALUE (NAME, id) FROM '{self.table}';",
            f"CREATE b postgres(@table='{self.table}') VALUE (id) FROM '{url}';",
            "SELECT * FROM a INTO c WHERE id > 2;",
            f"COPY b, c postgres(@table='{self.table}', @mode='overwrite') INTO '{url}';",
        )
        explained = self.galley("explain", "job.tdl").stdout
        self.assertIn('"id" > 2', explained)
        self.assertNotIn(self.server.PASSWORD, explained)
        self.galley("run", "job.tdl")
        self.assertEqual(self.server.sql(f"TABLE {self.table} ORDER BY 1, 2"), ["1||", "2||", "3|n3|", "3||"])
