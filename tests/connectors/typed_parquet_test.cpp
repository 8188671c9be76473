#include "support/typed_parquet.h"

#include <gmock/gmock.h>

#include "base/random.h"

namespace galley {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Field field(const char* name, SqlType type) { return {name, Type::of(type)}; }
Value whole(std::int64_t number) { return Value(number); }

TEST_F(TypedParquet, ColumnsOfSeveralFilesMatchByNameAndWiden) {
  const auto point = [](const char* name, SqlType type) { return SqlType::Member{name, type}; };
  write({{field("n", Id::integer), field("d", SqlType::decimal(3, 1)),
          field("s", SqlType::structure({point("x", Id::integer)}))},
         {{Value(1)}, {whole(-15)}, {Value::array({Value(7)})}}},
        "t/a");
  write({{field("s", SqlType::structure({point("y", Id::string), point("x", Id::real)})),
          field("D", SqlType::decimal(20, 19)), field("n", Id::bigint), field("new", Id::string)},
         {{Value::array({Value("y"), Value(0.5)})}, {box_int128(1)}, {whole(2)}, {Value("b")}}},
        "t/b");
  const Table table = read(scratch_.path("t"));
  std::string types;
  for (const Field& found : table.fields) types += formatted("{} {}; ", found.name, found.type.sql.name());
  EXPECT_EQ(types, "n BIGINT; d DECIMAL(21,19); s STRUCT<x: DOUBLE, y: STRING>; new STRING; ");
  EXPECT_TRUE(are_same(table.columns, {{whole(1), whole(2)},
                                       {box_int128(Int128{-15} * 1'000'000'000'000'000'000), box_int128(1)},
                                       {Value::array({Value(7.0), Value()}), Value::array({Value(0.5), Value("y")})},
                                       {Value(), Value("b")}}));

  const auto source = open(scratch_.path("t"));
  for (const FieldRanges& range :
       {FieldRanges{0, ValueSet({{whole(2), Value()}})}, FieldRanges{1, ValueSet({{box_int128(-100), Value()}})},
        FieldRanges{3, ValueSet::all().with_null(false)}}) {
    EXPECT_TRUE(are_same(read(*source, {.fields = {0}, .ranges = {range}, .wants_origins = false}), {{whole(2)}}));
    EXPECT_EQ(report_, "1 of 2 row groups skipped");
  }
}

TEST_F(TypedParquet, TypesThatDisagreeFailOnlyWhatReadsThem) {
  const std::string a = write({{field("k", Id::integer), field("n", Id::bigint)}, {{Value(1)}, {whole(1)}}}, "t/a");
  const std::string b =
      write({{field("k", Id::integer), field("n", Id::double_precision)}, {{Value(2)}, {Value(1.0)}}}, "t/b");
  const auto source = open(scratch_.path("t"));
  EXPECT_TRUE(are_same(read(*source, {.fields = {0}, .wants_origins = false}), {{Value(1), Value(2)}}));
  EXPECT_THAT(failure_of([&] { source->scan({.fields = {1}}); }),
              HasSubstr(formatted("'n' is BIGINT in {}, but DOUBLE in {}", a, b)));
}

TEST_F(TypedParquet, InvalidTextIsAnErrorAtItsRow) {
  for (const int repeats : {1, 100}) {
    Column texts;
    for (int row = 0; row < 300; ++row) texts.emplace_back(row == 250 ? "mXrk" : formatted("{}", row / repeats));
    const std::string sound = write({{field("t", Id::string)}, {texts}}, "t");
    std::string bytes = File::open(sound).read_all();
    for (std::size_t at = 0; (at = bytes.find("mXrk")) != std::string::npos;) bytes[at + 1] = '\xFF';
    const std::string path = scratch_.write("bad.parquet", bytes);
    EXPECT_THAT(failure_of([&] { read(path); }), AllOf(HasSubstr(path + ":251"), HasSubstr("is not valid UTF-8")));
  }
}

TEST_F(TypedParquet, ReadsDifferencesThatAreWiderThanTheirNumbers) {
  // DuckDB wrote this, with unsigned 32-bit numbers in DELTA_BINARY_PACKED, and a TIME, which SQL lacks.
  const auto source = open(GALLEY_TEST_DATA "/parquet/wide_deltas.parquet");
  Column expected;
  for (std::int64_t row = 0; row < 300; ++row) expected.push_back(whole(row * 2'654'435'761 % 4'294'967'296));
  EXPECT_TRUE(are_same(read(*source, {.fields = {0}, .wants_origins = false}), {expected}));
  EXPECT_THAT(failure_of([&] { source->scan({.fields = {1}}); }), HasSubstr("SQL has no type for Time"));
}

TEST_F(TypedParquet, CountingReadsNoPage) {
  std::string bytes = File::open(write({{field("n", Id::integer)}, {{Value(1), Value(2)}}}, "t")).read_all();
  bytes.replace(4, 12, 12, '\xFF');
  const std::string path = scratch_.write("bad.parquet", bytes);
  EXPECT_EQ(read(*open(path), {}).front().size(), 2);
  EXPECT_THAT(failure_of([&] { read(path); }), HasSubstr("header is damaged"));
}

TEST_F(TypedParquet, EstimatesAreNearTheTruth) {
  constexpr std::int64_t rows = 200'000;
  Table table{{field("unique", Id::bigint), field("clustered", Id::bigint), field("foreign", Id::bigint),
               field("label", Id::string)},
              std::vector<Column>(4)};
  Random random;
  for (std::int64_t row = 0; row < rows; ++row) {
    table.columns[0].push_back(whole(row * 7));
    table.columns[1].push_back(whole(row / 4 * 32));
    table.columns[2].push_back(whole(random.below(20'000) * std::int64_t{1000}));
    table.columns[3].push_back(row % 4 == 0 ? Value() : Value(formatted("label{}", random.below(7))));
  }
  const auto source = open(write(table, "t", "none", 66'667));
  EXPECT_EQ(source->estimated_rows(), rows);
  for (const auto [place, distinct] : std::views::enumerate(std::array{200'000.0, 50'000.0, 20'000.0, 7.0})) {
    EXPECT_NEAR(source->statistics(place).distinct.value_or(0), distinct, distinct * 0.15) << place;
  }
  EXPECT_EQ(source->statistics(0).greatest.as_long(), (rows - 1) * 7);
  EXPECT_EQ(source->statistics(3).null_share, 0.25);
  EXPECT_EQ(source->statistics(3).average_bytes, 6);
}

TEST_F(TypedParquet, SortedByNamesColumnsInAnyCase) {
  const std::string path = write({{field("a", Id::integer), field("b c", Id::integer)}, {{}, {}}}, "t");
  const auto order_for = [&](const char* text) {
    const auto source = open(path, Value(text));
    std::string order;
    for (const SortedField& key : source->metadata().order)
      order += formatted("{} {} {};", key.field, key.descending, key.nulls_first);
    return order;
  };
  EXPECT_EQ(order_for(" `B c` desc,A "), "1 true false;0 false true;");
  EXPECT_EQ(order_for("a Asc nulls LAST, \"b c\" DESC NULLS FIRST"), "0 false false;1 true true;");
  EXPECT_THAT(failure_of([&] { order_for("a,"); }), HasSubstr("needs a column's name at its end"));
  EXPECT_THAT(failure_of([&] { order_for("a up"); }), HasSubstr("needs a comma at 'up'"));
  EXPECT_THAT(failure_of([&] { order_for("z"); }), HasSubstr("'z', which is no column"));
}

TEST_F(TypedParquet, TheWriterRefusesWhatReadersWould) {
  EXPECT_THAT(failure_of([&] { write({{field("a", Id::date), field("A", Id::date)}, {{}, {}}}, "t"); }),
              HasSubstr("two columns named 'A'"));
  EXPECT_THAT(failure_of([&] { write({{field("a", Id::string)}, {{Value("\xFF")}}}, "t"); }),
              HasSubstr("not valid UTF-8"));
  EXPECT_THAT(failure_of([&] { write({{field("a", Id::date)}, {{}}}, "t", "bz2"); }), HasSubstr("cannot be 'bz2'"));
}

}  // namespace
}  // namespace galley
