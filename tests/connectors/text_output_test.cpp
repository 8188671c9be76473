#include <gtest/gtest.h>

#include "connectors/adapters.h"
#include "formats/codec.h"
#include "support/plain_folder.h"
#include "support/recording_console.h"
#include "support/scratch_folder.h"

namespace galley {
namespace {

std::unique_ptr<const Sink> text_sink(std::string_view codec, std::int32_t partitions) {
  Registry registry;
  add_text_output(registry);
  const OutputAdapter& adapter = *registry.outputs.find("hadoopText");
  RecordingConsole console;
  const Argument argument{.name = "codec", .value = Value(codec)};
  return adapter.open({.path = "/out",
                       .data_set = "t",
                       .options = Options(adapter.name, adapter.options, {&argument, 1}, console),
                       .type = RecordType::columnar,
                       .partitions = partitions});
}

std::string plain_start_of(const std::string& path, std::size_t most) {
  std::string text(most, '\0');
  text.resize(decompressed(std::make_shared<File>(File::open(path)), codec_of_file(path))->read(text));
  return text;
}

TEST(TextOutput, SmallAndLargeChunksKeepTheirOrder) {
  for (const char* codec : {"NONE", "GZ", "BZ2", "SNAPPY", "LZ4", "ZST"}) {
    for (const std::int32_t partitions : {2, 5000}) {
      const ScratchFolder scratch;
      const auto sink = text_sink(codec, partitions);
      PlainFolder files(scratch.path());
      const auto part = sink->open_part(files, 0);
      std::string expected;
      for (const std::int32_t rows : {1, 10'000, 2, 4000, 4001, 3}) {
        const Vector column = Vector::repeating(Kind::int32, Value(rows), rows);
        const auto chunk = sink->make_chunk();
        chunk->add({.rows = column.size(), .columns = {column, column}});
        chunk->seal();
        part->append(*chunk);
        for (std::int32_t row = 0; row < rows; ++row) expected += formatted("{0}\t{0}\n", rows);
      }
      part->finish(false);
      sink->open_part(files, 1)->finish(false);
      const std::string suffix(suffix_of(*codec_named(codec)));
      EXPECT_TRUE(plain_start_of(scratch.path("part-00000" + suffix), expected.size() + 1) == expected) << codec;
      EXPECT_EQ(plain_start_of(scratch.path("part-00001" + suffix), 1), "") << codec;
      EXPECT_EQ(scratch.read("part-00001" + suffix).empty(), suffix.empty()) << codec;
    }
  }
}

TEST(TextOutput, ReplacesTextPartsOfAnyCodecAndNothingElse) {
  const Destination destination = text_sink("GZ", 1)->destination();
  EXPECT_EQ(destination.folder, "/out/t");
  EXPECT_TRUE(destination.overwrite);
  for (const char* name : {"part-00000", "part-123456.zst", "part-00001.GZ"}) {
    EXPECT_TRUE(destination.is_part(name)) << name;
  }
  for (const char* name : {"part-1", "part-00000.gz.parquet", "part-00000.csv.gz", "part-00000.bak", "part-00000x"}) {
    EXPECT_FALSE(destination.is_part(name)) << name;
  }
}

}  // namespace
}  // namespace galley
