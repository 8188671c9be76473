#include <gtest/gtest.h>

#include <filesystem>

#include "base/random.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "data/value_text.h"
#include "support/plain_folder.h"
#include "support/recording_console.h"
#include "support/scratch_folder.h"

namespace galley {
namespace {

using Lines = std::vector<std::string>;
using Names = std::optional<std::vector<std::string>>;

std::string sample(std::string_view name) { return formatted("{}/parquet/{}.parquet", GALLEY_TEST_DATA, name); }

std::string report_of(auto action) {
  try {
    action();
  } catch (const Error& error) {
    return error.report();
  }
  return "";
}

Batch batch_of(const std::vector<Value>& values) {
  return {.rows = values.size(), .columns = {vector_of(Kind::any, values)}};
}

class Parquet : public testing::Test {
 protected:
  Parquet() {
    add_parquet_inputs(registry_);
    add_parquet_output(registry_);
  }

  std::shared_ptr<const Source> open(std::string_view adapter, const std::string& path, const Names& columns = {}) {
    return registry_.inputs.find(adapter)->open({.path = path, .columns = columns}, console_);
  }

  static std::vector<Batch> batches_of(const Source& source) {
    ScanRequest request;
    for (std::size_t field = 0; field < source.metadata().fields.size(); ++field) request.fields.push_back(field);
    const auto scan = source.scan(request);
    std::vector<Batch> batches;
    for (std::size_t split = 0; split < scan->splits().size(); ++split) {
      const auto reader = scan->open(split);
      while (auto batch = reader->next()) batches.push_back(*std::move(batch));
    }
    return batches;
  }

  static Lines lines_of(const std::vector<Batch>& batches, auto append_value) {
    Lines lines;
    for (const Batch& batch : batches) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        std::string& line = lines.emplace_back();
        for (const Vector& column : batch.columns) append_value(line += '|', column.borrow(row));
        line.erase(0, 1);
      }
    }
    return lines;
  }

  static void append_cell(std::string& line, const Value& value) {
    line += value.is_null() ? "NULL" : well_formed(text_of(value));
  }

  Lines columnar(const std::string& path, const Names& columns = {}) {
    return lines_of(batches_of(*open("parquetColumnar", path, columns)), append_cell);
  }

  /// As JSON, which shows the types.
  Lines structured(const std::string& path, const Names& columns = {}) {
    return lines_of(batches_of(*open("parquetStructured", path, columns)), append_json);
  }

  std::unique_ptr<const Sink> sink(const Lines& names, const char* codec = "NONE", std::int32_t partitions = 1) {
    const OutputAdapter& adapter = *registry_.outputs.find("columnarParquet");
    const std::vector<Argument> arguments{{.name = "codec", .value = Value(codec)}};
    SinkHandle handle{.path = folder_.path(),
                      .data_set = "a/b",
                      .options = {adapter.name, adapter.options, arguments, console_},
                      .type = RecordType::columnar,
                      .partitions = partitions};
    for (const std::string& name : names) handle.columns.push_back({name, {}});
    return adapter.open(handle);
  }

  static void append(const Sink& sink, PartWriter& part, const Batch& batch) {
    const auto chunk = sink.make_chunk();
    chunk->add(batch.slice(0, batch.rows / 2));
    chunk->add(batch.slice(batch.rows / 2, batch.rows - batch.rows / 2));
    chunk->seal();
    part.append(*chunk);
  }

  void write(const Sink& sink, const std::vector<Batch>& batches) {
    const auto part = sink.open_part(files_, 0);
    for (const Batch& batch : batches) append(sink, *part, batch);
    part->finish(batches.empty());
  }

  Registry registry_;
  RecordingConsole console_;
  ScratchFolder folder_;
  PlainFolder files_{folder_.path()};
};

TEST_F(Parquet, ReadsScalars) {
  const Names names{{"big", "f32", "f64", "flag", "label"}};
  EXPECT_EQ(columnar(sample("scalars"), names), (Lines{"9007199254740993|1.1|0.1|true|Zoë", "-1|-0.0|1.0E-5|false|",
                                                       R"(0|1.0E10|1.2345678E7|true|a,"b")"}));
  EXPECT_EQ(structured(sample("scalars"), names)[0], R"(9007199254740993|1.1|0.1|true|"Zoë")");
  EXPECT_EQ(columnar(sample("nulls")), (Lines{"1|10|a", "2|NULL|b", "3|30|NULL"}));
  EXPECT_EQ(columnar(sample("special_floats")), (Lines{"1|NaN", "2|Infinity", "3|-Infinity"}));
}

TEST_F(Parquet, StructuredTypesGoByTheValue) {
  const Vector big = batches_of(*open("parquetStructured", sample("scalars"), {{"big"}}))[0].columns[0];
  EXPECT_EQ(big.borrow(0).tag(), Value::Tag::int64);
  EXPECT_EQ(big.borrow(1).tag(), Value::Tag::int32);
  EXPECT_TRUE(batches_of(*open("parquetStructured", sample("special_floats")))[0].columns[1].borrow(0).is_string());
  EXPECT_EQ(structured(sample("unsigned"))[0], R"(1|255|4294967295|"18446744073709551615")");
}

TEST_F(Parquet, ReadsLogicalTypes) {
  EXPECT_EQ(columnar(sample("temporal"))[1], "2|-1|0|-1|1|0|0");
  EXPECT_EQ(columnar(sample("int96")), (Lines{"1|1709210096789", "2|0"}));
  EXPECT_EQ(columnar(sample("uuid")), (Lines{"1|123e4567-e89b-12d3-a456-426614174000"}));
  EXPECT_EQ(columnar(sample("binary")), (Lines{"1|plain bytes|ABCD"}));
  EXPECT_EQ(structured(sample("binary")), (Lines{R"(1|"plain bytes"|[65,66,67,68])"}));
  EXPECT_EQ(columnar(sample("nested"), {{"bytes"}}), (Lines{"\uFFFDa", "NULL", "é"}));
  EXPECT_EQ(structured(sample("nested"), {{"bytes"}}), (Lines{R"("éa")", "null", R"("Ã©")"}));
}

TEST_F(Parquet, DecimalsKeepTheirScale) {
  const Lines expected{"1|12.34|123456789012.345", "2|-0.50|0.000"};
  EXPECT_EQ(columnar(sample("decimal_bytes")), expected);
  EXPECT_EQ(columnar(sample("nested"), {{"wide"}}), (Lines{"-123456789012345678901234.0500", "0.0001", "NULL"}));
  EXPECT_EQ(columnar(sample("decimal_ints"), {{"id"}}), (Lines{"1", "2"}));
  EXPECT_TRUE(console_.warnings.empty());
  EXPECT_EQ(columnar(sample("decimal_ints")), expected);
  EXPECT_EQ(console_.warnings.size(), 2);
}

TEST_F(Parquet, ReadsNestedValues) {
  EXPECT_EQ(columnar(sample("list_map")), (Lines{R"(1|["x","y"]|{"k":1})", "2|[]|{}"}));
  EXPECT_EQ(structured(sample("list_map"))[0], R"(1|[{"element":"x"},{"element":"y"}]|{"k":1})");
  EXPECT_EQ(structured(sample("struct"), {{"addr"}})[0], R"({"city":"Oslo","zip":150})");
  EXPECT_EQ(columnar(sample("nested"), {{"grid", "people"}}),
            (Lines{R"([[1,null],[],null,[2]]|[{"name":"a","marks":{"1":[0.5,"NaN"],"2":null}},null,)"
                   R"({"name":null,"marks":{}}])",
                   "NULL|[]", "[]|NULL"}));
}

TEST_F(Parquet, ListsGoOnAcrossBatches) {
  const Lines cycle{"[]", "[0]", "[0,1]", "[0,1,2]", "[0,1,2,3]"};
  const Lines lines = columnar(sample("long_lists"));
  ASSERT_EQ(lines.size(), 3000);
  for (std::size_t row = 0; row < lines.size(); ++row) ASSERT_EQ(lines[row], cycle[row % cycle.size()]) << row;
}

TEST_F(Parquet, ReadsEveryCodec) {
  for (const char* name : {"codecs/gzip", "codecs/snappy", "codecs/zstd", "lz4_raw"}) {
    EXPECT_FALSE(columnar(sample(name)).empty()) << name;
  }
  EXPECT_TRUE(columnar(sample("no_rows")).empty());
}

TEST_F(Parquet, ASplitIsARowGroupAndRowsKnowTheirPlace) {
  const auto source = open("parquetColumnar", sample("v2_pages"));
  const auto scan = source->scan({});
  ASSERT_EQ(scan->splits().size(), 3);
  const Batch last = *scan->open(2)->next();
  EXPECT_TRUE(last.columns.empty());
  EXPECT_TRUE(last.place_of(last.rows - 1).ends_with("v2_pages.parquet:7"));
  EXPECT_EQ(columnar(sample("v2_pages"))[6], "6|row-6|b|true");
}

TEST_F(Parquet, ColumnsAreFoundByNameInEachFile) {
  const std::string both = sample("drift/a") + ',' + sample("drift/b");
  EXPECT_EQ(open("parquetColumnar", both)->metadata().declared, (Lines{"id", "label"}));
  EXPECT_EQ(columnar(both).back(), columnar(sample("drift/b"), {{"id", "label"}}).back());
  EXPECT_EQ(structured(both, {{"extra"}}).front(), "null");

  const std::string report = report_of([&] { open("parquetColumnar", both, {{"id", "lable"}})->scan({{0}}); });
  EXPECT_TRUE(report.contains("a.parquet has no column 'lable'") && report.contains("did you mean label?")) << report;
}

TEST_F(Parquet, AFileThatIsNotParquetIsNamed) {
  const std::string whole = File::open(sample("scalars")).read_all();
  for (const std::string& content : Lines{"", "this,is,only,text\n", whole.substr(0, whole.size() / 2)}) {
    EXPECT_TRUE(report_of([&] { columnar(folder_.write("in.csv", content)); }).contains("in.csv as Parquet"));
  }
}

TEST_F(Parquet, ADamagedFileGivesValidTextOrAnErrorThatNamesIt) {
  Random random(1);
  for (const char* name : {"nested", "v2_pages", "decimal_bytes"}) {
    const std::string whole = File::open(sample(name)).read_all();
    for (int round = 0; round < 300; ++round) {
      std::string content = whole;
      content[random.below(content.size())] = static_cast<char>(random.next());
      const std::string path = folder_.write("damaged.parquet", content);
      try {
        for (const std::string& line : structured(path)) EXPECT_EQ(find_invalid_utf8(line), std::string::npos);
      } catch (const Error& error) {
        EXPECT_TRUE(error.report().contains(path)) << error.report();
      }
    }
  }
}

TEST_F(Parquet, InvalidUtf8InATextIsAnErrorAtItsRow) {
  write(*sink({"a"}), {batch_of({Value("fine"), Value("spoilt")})});
  std::string content = folder_.read("part-00000.parquet");
  for (std::size_t at = 0; (at = content.find("spoilt", at)) != std::string::npos;) content[at] = '\xFF';
  const std::string path = folder_.write("bad.parquet", content);
  const std::string report = report_of([&] { columnar(path); });
  EXPECT_TRUE(report.starts_with(path + ":2:") && report.contains("UTF-8")) << report;
}

Value random_value(Random& random, Kind kind) {
  if (random.below(8) == 0) return {};
  switch (kind) {
    case Kind::boolean:
      return Value(random.below(2) == 0);
    case Kind::int32:
      return Value(static_cast<std::int32_t>(random.below(10)));
    case Kind::int64:
      return Value(static_cast<std::int64_t>(random.next()));
    case Kind::float64:
      return Value(std::bit_cast<double>(random.next()));
    case Kind::number:
      return random_value(random, random.below(2) ? Kind::int64 : Kind::float64);
    case Kind::string:
      return Value(std::string(random.below(300), 'x') + (random.below(500) ? "" : "ж\xED\xA0\xBC"));
    default:
      if (random.below(500) == 0) return Value::array({Value(1), Value("a")});
      return random_value(random, static_cast<Kind>(random.below(std::to_underlying(Kind::any))));
  }
}

TEST_F(Parquet, ReadsBackWhatItWrote) {
  Random random(1);
  std::vector<Batch> batches(20);
  for (Batch& batch : batches) {
    std::vector<Value> values(batch.rows = 1 + random.below(400));
    for (const Kind kind :
         {Kind::boolean, Kind::int32, Kind::int64, Kind::float64, Kind::number, Kind::string, Kind::any}) {
      for (Value& value : values) value = random_value(random, kind);
      batch.columns.push_back(vector_of(kind, values));
    }
  }
  const Lines names{"a", "b.c", "d e", "größe", "_", "f", "g"};
  const Lines expected = lines_of(batches, append_cell);
  for (const auto& [codec, suffix] :
       {std::pair("NONE", ""), {"GZ", ".gz"}, {"SNAPPY", ".snappy"}, {"LZ4", ".lz4"}, {"ZST", ".zst"}}) {
    write(*sink(names, codec), batches);
    EXPECT_TRUE(columnar(folder_.path(formatted("part-00000{}.parquet", suffix)), names) == expected) << codec;
  }
}

TEST_F(Parquet, ALongPartHasSeveralRowGroups) {
  const Batch batch{.rows = 70'000, .columns = {Vector::repeating(Kind::int32, Value(7), 70'000)}};
  write(*sink({"a"}), {batch, batch, batch});
  EXPECT_EQ(open("parquetColumnar", folder_.path())->scan({})->splits().size(), 2);
  EXPECT_TRUE(columnar(folder_.path()) == Lines(3 * batch.rows, "7"));
}

TEST_F(Parquet, ARepeatedNameIsWrittenOnce) {
  const Vector one = Vector::repeating(Kind::int32, Value(1), 1);
  write(*sink({"a", "a", "b"}), {{.rows = 1, .columns = {one, one, Vector::repeating(Kind::int32, Value(2), 1)}}});
  EXPECT_EQ(columnar(folder_.path()), Lines{"1|2"});
}

TEST_F(Parquet, OnlyAnEmptyDataSetGetsAFileWithoutRows) {
  const auto output = sink({"a", "b"}, "NONE", 2);
  output->open_part(files_, 0)->finish(false);
  output->open_part(files_, 1)->finish(true);
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
  write(*output, {});
  EXPECT_EQ(open("parquetColumnar", folder_.path())->metadata().declared, (Lines{"a", "b"}));
  EXPECT_TRUE(columnar(folder_.path()).empty());
}

TEST_F(Parquet, AnAbortedPartDoesNotPassForComplete) {
  const auto output = sink({"a"});
  append(*output, *output->open_part(files_, 0),
         {.rows = 200'000, .columns = {Vector::repeating(Kind::int32, Value(7), 200'000)}});
  EXPECT_TRUE(report_of([&] { columnar(folder_.path()); }).contains("as Parquet"));
}

TEST_F(Parquet, AWriteErrorNamesTheFile) {
  const auto output = sink({"a"});
  PlainFolder missing(folder_.path("missing"));
  const auto part = output->open_part(missing, 0);
  append(*output, *part, batch_of({Value(1)}));
  EXPECT_TRUE(report_of([&] { part->finish(false); }).contains("missing/part-00000.parquet"));
}

TEST_F(Parquet, ReplacesOnlyItsOwnPartsAndOnlyIfAsked) {
  const Destination destination = sink({"a"})->destination();
  EXPECT_EQ(destination.folder, folder_.path("a/b"));
  EXPECT_FALSE(destination.overwrite);
  EXPECT_TRUE(destination.is_part("part-00001.parquet") && destination.is_part("part-123456.zst.parquet"));
  EXPECT_FALSE(destination.is_part("part-00001.gz") || destination.is_part("part-00001.parquet.bak"));
}

TEST_F(Parquet, RefusesWhatItCannotWrite) {
  EXPECT_TRUE(report_of([&] { sink({"a"}, "BZ2"); }).contains("BZ2"));
  EXPECT_TRUE(report_of([&] { sink({}); }).contains("no columns"));
}

}  // namespace
}  // namespace galley
