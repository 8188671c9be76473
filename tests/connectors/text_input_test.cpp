#include "connectors/text_input.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

#include "base/random.h"
#include "connectors/text_fields.h"
#include "formats/codec.h"
#include "formats/csv_record.h"
#include "support/seeds.h"

namespace galley {
namespace {

using Names = std::vector<std::string>;
using Records = std::vector<Names>;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

struct Warnings final : Console {
  void print(std::string_view /*line*/) override {}
  void note(std::string_view /*line*/) override {}
  void warn(std::string_view message) override { given.emplace_back(message); }
  Names given;
};

/// The records up to the first error.
struct Reading {
  Records records;
  std::vector<std::int32_t> partitions;
  std::string error;
};

Reading read_split(Scan& scan, std::size_t split) {
  Reading reading;
  try {
    const auto reader = scan.open(split);
    while (const std::optional<Batch> batch = reader->next()) {
      for (std::size_t row = 0; row < batch->rows; ++row) {
        Names& record = reading.records.emplace_back();
        for (const Vector& column : batch->columns) record.emplace_back(column.cells<std::string_view>()[row]);
        reading.partitions.push_back(scan.splits()[split].partition);
      }
    }
  } catch (const Error& error) {
    reading.error = error.report();
  }
  return reading;
}

Reading read_fields(const Source& source, const ScanRequest& request, int threads = 1) {
  const auto scan = source.scan(request);
  std::vector<Reading> parts(scan->splits().size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t split = next++; split < parts.size(); split = next++) parts[split] = read_split(*scan, split);
  };
  {
    const std::jthread other = threads > 1 ? std::jthread(work) : std::jthread();
    work();
  }
  Reading all;
  for (const Reading& part : parts) {
    all.records.append_range(part.records);
    all.partitions.append_range(part.partitions);
    all.error = part.error;
    if (!all.error.empty()) return all;
  }
  scan->finish();
  return all;
}

Reading read_all(const Source& source, int threads = 1) {
  ScanRequest request{std::vector<std::size_t>(source.metadata().fields.size())};
  std::ranges::iota(request.fields, 0UZ);
  return read_fields(source, request, threads);
}

class TextInput : public testing::Test {
 protected:
  void SetUp() override {
    folder_ = testing::TempDir() + "galley-text-XXXXXX";
    ASSERT_NE(::mkdtemp(folder_.data()), nullptr);
    set("delimiter", ",");
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void write(const std::string& name, std::string_view content) {
    std::string bytes;
    append_compressed(bytes, content, codec_of_file(name));
    std::ofstream(folder_ + "/" + name, std::ios::binary) << bytes;
  }

  void set(const std::string& name, std::string_view value) { arguments_.push_back({name, Value(value)}); }

  std::shared_ptr<const Source> open(const InputAdapter& adapter, const Names& columns = {}) {
    Warnings about_options;
    handle_.path = folder_;
    handle_.options = Options(adapter.name, adapter.options, arguments_, about_options);
    handle_.columns = columns.empty() ? std::nullopt : std::optional(columns);
    return adapter.open(handle_, warnings_);
  }

  Reading read(std::string_view content, const Names& columns) {
    write("in.csv", content);
    return read_all(*open(text_columnar_input(), columns));
  }

  std::string folder_;
  std::vector<Argument> arguments_;
  SourceHandle handle_;
  Warnings warnings_;
};

TEST_F(TextInput, LinesAreKeptAsTheyAre) {
  write("in.txt", "\xEF\xBB\xBFone\r\n\r\n\"a, \\\rZoë\n\n  \nlast");
  for (std::size_t split_bytes = 1; split_bytes < 40; ++split_bytes) {
    EXPECT_EQ(read_all(*open(text_lines_input(split_bytes))).records,
              (Records{{"one"}, {""}, {"\"a, \\"}, {"Zoë"}, {""}, {"  "}, {"last"}}));
  }
}

TEST_F(TextInput, ListNamesFieldsByPosition) {
  EXPECT_EQ(read("1,2,3,4,5,6\n7,8,9,0\n", {"a", "_", "c", "a", "_"}).records, (Records{{"4", "3"}, {"0", "9"}}));
  EXPECT_THAT(warnings_.given, ElementsAre());
  EXPECT_THROW(open(text_columnar_input()), Error);
}

TEST_F(TextInput, OnlyTheFirstCharacterOfTheDelimiterCounts) {
  set("delimiter", "→;");
  EXPECT_EQ(read("1→a;b\n", {"a", "b"}).records, (Records{{"1", "a;b"}}));
  for (const std::string_view refused : {"", "\"", "\\t"}) {
    set("delimiter", refused);
    EXPECT_THROW(open(text_columnar_input(), {"a"}), Error);
  }
}

TEST_F(TextInput, BlankLinesAreRecordsOnlyOfOneColumn) {
  EXPECT_EQ(read("x\n\n \n", {"a"}).records, (Records{{"x"}, {""}, {" "}}));
  EXPECT_EQ(read("x\n\n \n\"\"\n", {"a", "_"}).records, (Records{{"x"}, {""}}));
  set("delimiter", " ");
  EXPECT_EQ(read("\n \n   \n", {"a", "b"}).records, (Records{{"", ""}}));
}

TEST_F(TextInput, BadRecordsAreFoundWhateverIsRequested) {
  const auto error_in = [&](std::string_view content) {
    write("in.csv", content);
    return read_fields(*open(text_columnar_input(), {"a", "b", "c"}), {}).error;
  };
  EXPECT_THAT(error_in("1,2,3\n\n4;5;6\n"),
              AllOf(HasSubstr("in.csv:3:"), HasSubstr("expected 3 fields, found 1"), HasSubstr("@delimiter=';'")));
  EXPECT_THAT(error_in("1,2,3\r1,2,3,\"x\ny"), AllOf(HasSubstr("in.csv:2:"), HasSubstr("quote")));
  EXPECT_THAT(error_in("1,2,3\r\nZo\xEB\r\n"),
              AllOf(HasSubstr("in.csv:2:"), HasSubstr("UTF-8"), HasSubstr("@encoding")));
}

TEST_F(TextInput, AQuoteThatIsNeverClosedStopsAtTheLimit) {
  const Reading reading = read("1,a\n2,\"b\n" + std::string(max_record_bytes, '\n'), {"a", "b"});
  EXPECT_EQ(reading.records, (Records{{"1", "a"}}));
  EXPECT_THAT(reading.error, AllOf(HasSubstr("in.csv:2:"), HasSubstr("64 MiB"), HasSubstr("quote")));
}

TEST_F(TextInput, EachFileHasItsOwnHeader) {
  set("schema_from_file", "true");
  write("1.csv", "");
  write("2.csv", "\xEF\xBB\xBF\n  \r\nid,_,name\n1,x,Ann\n");
  write("3.csv.gz", "\"name\",id,id\nBob,0,2\n");
  write("4.csv", " ID ,Name\n3,Cy");
  write("5.csv", "id,name");
  EXPECT_EQ(read_all(*open(text_columnar_input(), {"name", "_", "id"})).records,
            (Records{{"Ann", "1"}, {"Bob", "2"}, {"Cy", "3"}}));
  const auto unlisted = open(text_columnar_input());
  EXPECT_EQ(unlisted->metadata().declared, (Names{"id", "name"}));
  EXPECT_EQ(read_fields(*unlisted, {{1}}).records, (Records{{"Ann"}, {"Bob"}, {"Cy"}}));
}

TEST_F(TextInput, ANameMustBeInTheHeaderOnce) {
  set("schema_from_file", "true");
  EXPECT_THAT(read("\nid,amount\n", {"amuont"}).error,
              AllOf(HasSubstr("in.csv:2:"), HasSubstr("'amuont'"), HasSubstr("'id,amount'")));
  EXPECT_THAT(read("id\tamount\n", {"id"}).error, HasSubstr("tabs"));
  EXPECT_THAT(read("ID,Id\n", {"id"}).error, HasSubstr("any of 2"));
}

TEST_F(TextInput, FieldsBeyondTheHeaderAreCountedOverTheFile) {
  set("schema_from_file", "true");
  write("in.csv", "a,b\n1,2,,\n3,4,x\n5,6\n7,8,,y\n");
  EXPECT_EQ(read_all(*open(text_columnar_input(5)), 2).records.size(), 4);
  EXPECT_THAT(warnings_.given, ElementsAre(HasSubstr("in.csv:3: 2 records")));
}

TEST_F(TextInput, ReadsOtherEncodingsAndEscapes) {
  set("encoding", "windows-1252");
  set("backslash_escapes", "TRUE");
  EXPECT_EQ(read("Zo\xEB \x80,a\\,b\\\\c\n", {"a", "b"}).records, (Records{{"Zoë €", "a,b\\c"}}));
}

TEST_F(TextInput, RowsKnowTheirLines) {
  write("in.csv.gz", "1,\"a\nb\"\r\n\n2,c\n");
  const std::optional<Batch> batch = open(text_columnar_input(), {"a", "b"})->scan({})->open(0)->next();
  EXPECT_EQ(batch->place_of(1), folder_ + "/in.csv.gz:4");
}

TEST_F(TextInput, BySourceKeepsHadoopsRanges) {
  handle_.by_source = true;
  handle_.partitions = 3;
  write("in.csv", "0,x\n1,x\n2,x\n3,x\n4,x\n5,x\n6,x\n7,x\n8,x\n9,x\n10,x\n11,x\n");
  for (const std::size_t split_bytes : {1UZ, 7UZ, text_split_bytes}) {
    const auto source = open(text_columnar_input(split_bytes), {"a", "b"});
    EXPECT_EQ(source->metadata().own_partitions, 4);
    EXPECT_THAT(read_all(*source).partitions, ElementsAre(0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2));
  }
}

TEST_F(TextInput, AFileThatChangedSinceItWasListedIsReadWhole) {
  handle_.by_source = true;
  handle_.partitions = 2;
  write("a", "1\n2\n3\n");
  write("b", "");
  const auto source = open(text_lines_input());
  write("a", "1\n2\n3\n4\n5\n");
  write("b", "6\n");
  EXPECT_THAT(read_all(*source).partitions, ElementsAre(0, 0, 1, 1, 1, 1));
  write("a", "1");
  EXPECT_EQ(read_all(*source).records, (Records{{"1"}, {"6"}}));
}

TEST_F(TextInput, AFailedReadReleasesTheSplitsThatWait) {
  write("in.csv", "1,a\n2,b\n3,c\n");
  const auto scan = open(text_columnar_input(4), {"a", "b"})->scan({});
  write("in.csv", "");
  for (std::size_t split = 0; split < 3; ++split) EXPECT_THAT(read_split(*scan, split).error, HasSubstr("shorter"));
}

/// A random file of three columns, and what reading it must give.
class RandomFile {
 public:
  RandomFile(std::uint64_t seed, std::string_view delimiter, bool has_header) : random_(seed), delimiter_(delimiter) {
    if (one_in(4)) text = "\xEF\xBB\xBF";
    if (has_header) add_line(formatted("a{0}\"b\"{0}c", delimiter));
    for (std::uint32_t count = random_.below(12); count > 0; --count) {
      if (!is_regular_ && one_in(6)) add_line(pick({" ", "   "}) + line_end());
      add_record();
    }
    if (one_in(3)) {
      add_fault();
    } else if (one_in(2)) {
      while (text.ends_with('\n') || text.ends_with('\r')) text.pop_back();
    }
  }

  std::string text;
  Records records;
  /// `:LINE:`, or empty if the file is good.
  std::string error_place;

 private:
  bool one_in(std::uint32_t count) { return random_.below(count) == 0; }
  std::string pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[random_.below(choices.size())]);
  }
  std::string line_end() { return is_regular_ ? usual_line_end_ : pick({"\n", "\r\n", "\r"}); }
  void add_line(const std::string& line) { text += line + line_end(); }

  void add_record() {
    const bool is_sloppy = !is_regular_ && one_in(4);
    Names& record = records.emplace_back(3);
    std::string line;
    for (std::string& value : record) {
      if (&value != record.data()) line += delimiter_;
      if (is_regular_ || one_in(2)) {
        value = is_sloppy ? pick({"5\" pipe", "say \"hi\""}) : pick({"", "x", " 12 ", "東京", "C:\\new"});
        line += value;
        continue;
      }
      line += is_sloppy ? " \"" : "\"";
      for (std::uint32_t count = random_.below(8); count > 0; --count) {
        const std::string piece = pick({"\"", "\n", "\r\n", "\r", delimiter_, "ë", "word"});
        value += piece;
        line += piece == "\"" ? "\"\"" : piece;
      }
      line += is_sloppy ? "\" " : "\"";
    }
    add_line(line);
  }

  void add_fault() {
    std::size_t line = 1;
    for (std::size_t at = 0; at < text.size(); ++at) {
      line += text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');
    }
    error_place = formatted(":{}:", line);
    add_line(pick({"short", "\"open", "\"closed\"not", formatted("a{0}b{0}\xC3", delimiter_)}));
    add_line(formatted("1{0}2{0}3", delimiter_));
  }

  Random random_;
  std::string delimiter_;
  bool is_regular_ = one_in(4);
  std::string usual_line_end_ = pick({"\n", "\r\n"});
};

TEST_F(TextInput, RecordsAndErrorsDoNotDependOnWhereAFileIsCut) {
  for (std::uint64_t seed = 0; seed < 210; seed += seed_step) {
    const std::string delimiter = seed % 7 == 0 ? "§" : ",";
    const bool has_header = seed % 2 == 0;
    const std::string name = seed % 5 == 0 ? "in.gz" : "in.csv";
    const RandomFile file(seed, delimiter, has_header);
    write(name, file.text);
    arguments_.clear();
    set("delimiter", delimiter);
    set("schema_from_file", has_header ? "true" : "false");

    const std::string error = read_all(*open(text_columnar_input(), {"a", "b", "c"})).error;
    ASSERT_EQ(error.empty(), file.error_place.empty()) << error << file.text;
    ASSERT_THAT(error, HasSubstr(file.error_place)) << file.text;
    for (std::size_t split_bytes = 1; split_bytes < 2 * file.text.size(); split_bytes += 1 + split_bytes / 4) {
      const Reading reading = read_all(*open(text_columnar_input(split_bytes), {"a", "b", "c"}), 1 + split_bytes % 2);
      ASSERT_EQ(reading.records, file.records) << "seed " << seed << ", splits of " << split_bytes;
      ASSERT_EQ(reading.error, error) << "seed " << seed << ", splits of " << split_bytes;
    }
    std::filesystem::remove(folder_ + "/" + name);
  }
}

std::vector<Vector> split_texts(const Names& texts, const Names& fields) {
  const std::vector<Value> values(texts.begin(), texts.end());
  return delimited_fields(";,")->make_reader(fields)->read(vector_of(Kind::string, values));
}

TEST(DelimitedFields, EachTextIsOneRecord) {
  const std::vector<Vector> columns = split_texts({"a\nb;;c,d;e", R"("x;""y""";5" pipe;)"}, {"2", "0"});
  EXPECT_THAT(std::span(columns[0].cells<std::string_view>(), 2), ElementsAre("c,d", ""));
  EXPECT_THAT(std::span(columns[1].cells<std::string_view>(), 2), ElementsAre("a\nb", "x;\"y\""));
}

TEST(DelimitedFields, ABadTextIsAnErrorThatKnowsItsRow) {
  for (const char* bad : {"", "1", "1;\"2"}) {
    EXPECT_THAT([&] { split_texts({"1;2", bad}, {"1"}); }, testing::Throws<Error>(testing::Property(&Error::row, 1)));
  }
  EXPECT_THROW(delimited_fields(""), Error);
}

}  // namespace
}  // namespace galley
