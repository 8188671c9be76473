#include "connectors/adapters.h"
#include "connectors/file_sink.h"
#include "connectors/text_sink.h"
#include "formats/delimited_writer.h"

namespace galley {
namespace {

class DelimitedLines final : public LineBuffer {
 public:
  explicit DelimitedLines(std::string delimiter) : writer_(std::move(delimiter)) {}

  void add(const Batch& batch) override {
    if (!batch.columns.empty()) return writer_.add(batch);
    // That is the text of a record without columns.
    writer_.add({batch.rows, {Vector::repeating(Kind::string, Value("null"), batch.rows)}});
  }
  std::string_view text() const override { return writer_.text(); }
  std::size_t capacity() const override { return writer_.capacity(); }
  void clear() override { writer_.clear(); }

 private:
  DelimitedWriter writer_;
};

std::unique_ptr<const Sink> open_text(const SinkHandle& handle) {
  std::string delimiter = delimiter_of(handle.options.text("delimiter"));
  if (handle.type == RecordType::plain_text) delimiter.clear();
  return text_sink(handle, {.codec = *codec_named(handle.options.text("codec")),
                            .make_lines = [delimiter] { return std::make_unique<DelimitedLines>(delimiter); }});
}

}  // namespace

void add_text_output(Registry& registry) {
  using enum OptionSpec::Takes;
  registry.add(OutputAdapter{
      .name = "hadoopText",
      .doc = "Writes a text file for each partition: PlainText as it is, and Columnar as delimited fields.",
      .takes = {RecordType::plain_text, RecordType::columnar},
      .options = with_upload_options({
          {.name = "delimiter",
           .doc = "The character between fields. Only its first character counts.",
           .fallback = Value("\t")},
          {.name = "codec",
           .takes = choice,
           .doc = "How the files are compressed.",
           .fallback = Value("NONE"),
           .choices = {"NONE", "GZ", "BZ2", "SNAPPY", "LZ4", "ZST"}},
          {.name = "overwrite",
           .takes = boolean,
           .doc = "Whether text parts that are already there are replaced. If not, they are an error.",
           .fallback = Value(true)},
      }),
      .open = open_text,
  });
}

}  // namespace galley
