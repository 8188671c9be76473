#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include "base/random.h"
#include "data/ordering.h"
#include "support/seeds.h"
#include "support/typed_parquet.h"

namespace galley {
namespace {

using Id = SqlType::Id;

SqlType random_type(Random& random, int depth = 0) {
  const auto inner = [&] { return random_type(random, depth + 1); };
  const int precision = 1 + static_cast<int>(random.below(SqlType::max_precision));
  switch (random.below(depth < 3 ? 20 : 17)) {
    case 0:
    case 1:
      return SqlType::decimal(precision, static_cast<int>(random.below(precision + 1)));
    case 2:
    case 3:
      return Id::string;
    case 17:
      return SqlType::array(inner());
    case 18:
      return SqlType::structure({{"a", inner()}, {"b.c", inner()}});
    case 19:
      return SqlType::map(random.below(2) ? Id::string : Id::integer, inner());
    default:
      // A GEOMETRY needs the footer's GeoParquet entry, and is tested against GeoPandas.
      return static_cast<Id>(random.below(std::to_underlying(Id::geometry)));
  }
}

/// The same value for the same seed.
Value value_for(SqlType type, std::uint64_t seed) {
  Random random(seed);
  const auto bits = static_cast<std::int64_t>(random.next());
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr std::array unusual{0.0, -0.0, infinity, -infinity, std::numeric_limits<double>::quiet_NaN()};
  const auto part = [&](const SqlType::Member& member) {
    return random.below(5) ? value_for(member.type, random.next()) : Value();
  };
  std::vector<Value> items;
  std::string text;
  switch (type.id()) {
    case Id::null:
      return {};
    case Id::boolean:
      return Value(bits < 0);
    case Id::tinyint:
      return Value(static_cast<std::int32_t>(bits >> 56));
    case Id::smallint:
      return Value(static_cast<std::int32_t>(bits >> 48));
    case Id::real:
    case Id::double_precision:
      return Value(random.below(20) ? static_cast<double>(bits >> 44) / 8 : unusual[random.below(unusual.size())]);
    case Id::decimal: {
      Int128 digits = 0;
      for (int i = 0; i < type.precision(); ++i) digits = digits * 10 + (bits < 0 ? -1 : 1) * Int128{random.below(10)};
      return type.kind() == Kind::int128 ? box_int128(digits) : Value(static_cast<std::int64_t>(digits));
    }
    case Id::string:
    case Id::binary:
      for (std::uint32_t left = random.below(random.below(300) ? 9 : 200); left > 0; --left) {
        text += std::array{"a", "b", "z", "é", type.is(Id::string) ? "語" : "\xFF"}[random.below(5)];
      }
      return Value(text);
    case Id::structure:
      return Value::array({part(type.members()[0]), part(type.members()[1])});
    case Id::array:
    case Id::map:
      for (std::uint32_t left = random.below(4); left > 0; --left) {
        if (type.is(Id::map)) items.push_back(value_for(type.key(), random.next()));
        items.push_back(part(type.members().back()));
      }
      return Value::array(std::move(items));
    default:
      return type.kind() == Kind::int32 ? Value(static_cast<std::int32_t>(bits)) : Value(bits >> 11);
  }
}

using Predicate = std::function<bool(std::span<const Value>)>;

struct PredicateTest final : RowTest {
  explicit PredicateTest(Predicate passes) : passes(std::move(passes)) {}

  Vector test(std::span<const Vector> fields, std::size_t rows) override {
    VectorWriter<bool> out(rows);
    std::vector<Value> values(fields.size());
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < fields.size(); ++i) values[i] = fields[i].borrow(row);
      out[row] = passes(values);
    }
    return out.finish();
  }

  Predicate passes;
};

class TypedParquetProperty : public TypedParquet {
 protected:
  static Table random_table(Random& random, std::size_t rows) {
    Table table;
    for (int i = 0; i < 4; ++i) {
      const SqlType type = random_type(random, rows > 5000 && i > 0 ? 3 : 0);
      table.fields.push_back({formatted("c{}", i), Type::of(type)});
      Column domain(std::min<std::size_t>(rows + 1, 1 << random.below(14)));
      for (Value& value : domain) value = value_for(type, random.next());
      const double nulls = std::array{0.0, 0.0, 0.0, 0.001, 0.3, 0.99}[random.below(6)];
      const bool is_sorted = random.below(3) == 0;
      if (is_sorted) std::ranges::sort(domain, is_less<Value>);
      Column& column = table.columns.emplace_back(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        if (random.fraction() >= nulls)
          column[row] = domain[is_sorted ? row * domain.size() / rows : random.below(domain.size())];
      }
    }
    return table;
  }

  /// Has Arrow read the file, and write it again in some other way.
  std::string rewritten(const std::string& path, Random& random) {
    const auto reader =
        parquet::arrow::OpenFile(*arrow::io::ReadableFile::Open(path), arrow::default_memory_pool()).ValueOrDie();
    const auto table = reader->ReadTable().ValueOrDie();
    const auto footer = reader->parquet_reader()->metadata();

    using parquet::Compression, parquet::Encoding, parquet::Type;
    parquet::WriterProperties::Builder settings;
    settings
        .compression(std::array{Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::ZSTD}[random.below(3)])
        ->data_page_version(random.below(2) ? parquet::ParquetDataPageVersion::V1 : parquet::ParquetDataPageVersion::V2)
        ->data_pagesize(64 << random.below(14))
        ->write_batch_size(10 + random.below(1000))
        ->dictionary_pagesize_limit(64 << random.below(14));
    if (random.below(2)) settings.enable_store_decimal_as_integer();
    for (int leaf = 0; leaf < footer->num_columns(); ++leaf) {
      if (random.below(2)) continue;
      const parquet::ColumnDescriptor& column = *footer->schema()->Column(leaf);
      const Type::type type = column.physical_type();
      std::vector<Encoding::type> encodings{Encoding::PLAIN};
      if (type == Type::BYTE_ARRAY) {
        encodings.insert(encodings.end(), {Encoding::DELTA_BYTE_ARRAY, Encoding::DELTA_LENGTH_BYTE_ARRAY});
      } else {
        encodings.push_back(type == Type::BOOLEAN ? Encoding::RLE : Encoding::BYTE_STREAM_SPLIT);
      }
      if ((type == Type::INT32 || type == Type::INT64) && !column.logical_type()->is_decimal()) {
        encodings.push_back(Encoding::DELTA_BINARY_PACKED);
      }
      settings.disable_dictionary(column.path())->encoding(column.path(), encodings[random.below(encodings.size())]);
    }
    const std::string copy = scratch_.path("rewritten.parquet");
    PARQUET_THROW_NOT_OK(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(),
                                                    *arrow::io::FileOutputStream::Open(copy),
                                                    1 + table->num_rows() / (1 + random.below(6)), settings.build()));
    return copy;
  }

  /// Adds a filter, maybe with a range that it implies.
  static Predicate add_filter(ScanRequest& request, const Table& table, Random& random) {
    const std::size_t field = random.below(table.fields.size());
    const Column& column = table.columns[field];
    const auto some_value = [&] { return random.below(4) ? column[random.below(column.size())] : Value(); };
    std::vector<std::size_t> fields{field};
    Predicate passes;
    if (random.below(2)) {
      const FieldRanges range = request.ranges.emplace_back(field, ValueSet({{some_value(), some_value()}}));
      passes = [range](std::span<const Value> row) { return range.values.contains(row[0]); };
    } else {
      if (field + 1 < table.fields.size() && random.below(3) == 0) fields.push_back(field + 1);
      passes = [salt = random.next(),
                share = std::array{0.005, 0.2, 0.6, 0.95}[random.below(4)]](std::span<const Value> row) {
        return Random(salt + java_hash(row.front()), java_hash(row.back())).fraction() < share;
      };
    }
    request.filters.push_back({fields, [passes] { return std::make_unique<PredicateTest>(passes); }});
    return passes;
  }
};

TEST_F(TypedParquetProperty, WhatIsWrittenIsReadBack) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    // The last has a chunk that is encoded on its own, and one that waits.
    const std::size_t rows = seed == 119 ? 70'000 : seed % 10 == 0 ? 0 : random.below(2 << random.below(12));
    const Table table = random_table(random, rows);
    const char* const codec = std::array{"none", "snappy", "GZIP", "zstd", "lz4"}[seed % 5];
    const Table found = read(write(table, "t", codec, seed == 119 ? 66'000 : 1 + random.below(500)));
    ASSERT_TRUE(std::ranges::equal(found.fields, table.fields, {}, &Field::type, &Field::type)) << "seed " << seed;
    ASSERT_TRUE(are_same(found.columns, table.columns)) << "seed " << seed;
  }
}

TEST_F(TypedParquetProperty, FiltersInTheReaderKeepWhatTheyWouldAfterIt) {
  int scans_that_skipped = 0;
  for (std::uint64_t seed = 0; seed < 100; seed += seed_step) {
    Random random(seed, 1);
    const std::size_t rows = 1 + random.below(seed % 4 == 0 ? 30'000 : 3000);
    const Table table = random_table(random, rows);
    const std::string path = rewritten(write(table, "t"), random);
    ASSERT_TRUE(are_same(read(path).columns, table.columns)) << "seed " << seed;

    const auto source = open(path);
    for (int attempt = 0; attempt < 4; ++attempt) {
      ScanRequest request;
      for (std::size_t field = 0; field < table.fields.size(); ++field) {
        if (random.below(2)) request.fields.push_back(field);
      }
      std::vector<Predicate> predicates(1 + random.below(3));
      for (Predicate& passes : predicates) passes = add_filter(request, table, random);

      std::vector<Column> expected(request.fields.size() + 1);
      for (std::size_t row = 0; row < rows; ++row) {
        const auto passes = [&](std::size_t filter) {
          const std::vector<std::size_t>& fields = request.filters[filter].fields;
          return predicates[filter](std::array{table.columns[fields.front()][row], table.columns[fields.back()][row]});
        };
        if (!std::ranges::all_of(std::views::iota(0uz, predicates.size()), passes)) continue;
        for (std::size_t i = 0; i < request.fields.size(); ++i)
          expected[i].push_back(table.columns[request.fields[i]][row]);
        expected.back().emplace_back(static_cast<std::int64_t>(row));
      }
      ASSERT_TRUE(are_same(read(*source, request), expected)) << "seed " << seed << ", attempt " << attempt;
      scans_that_skipped += !report_.starts_with("0 of");
    }
  }
  EXPECT_GT(scans_that_skipped, 20 / seed_step);
}

TEST_F(TypedParquetProperty, DamageIsAnErrorThatNamesTheFile) {
  int errors = 0;
  for (std::uint64_t seed = 0; seed < 60; seed += seed_step) {
    Random random(seed, 2);
    const std::string sound = File::open(rewritten(write(random_table(random, 200), "t"), random)).read_all();
    for (int attempt = 0; attempt < 40; ++attempt) {
      std::string bytes = sound;
      for (int left = 1 + attempt % 4; left > 0; --left)
        bytes[random.below(bytes.size())] = static_cast<char>(random.next());
      const std::string path = scratch_.write("damaged.parquet", bytes);
      const std::string failure = failure_of([&] {
        const auto source = open(path);
        for (std::size_t field = 0; field < source->metadata().fields.size(); ++field) source->statistics(field);
        read(path);
      });
      ASSERT_TRUE(failure.empty() || failure.contains(path)) << "seed " << seed << ": " << failure;
      errors += !failure.empty();
    }
  }
  EXPECT_GT(errors, 500 / seed_step);
}

}  // namespace
}  // namespace galley
