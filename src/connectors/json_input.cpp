#include <algorithm>

#include "connectors/adapters.h"
#include "connectors/flat_source.h"
#include "connectors/partition_input.h"
#include "connectors/text_header.h"
#include "formats/json_block.h"
#include "formats/json_evidence.h"

namespace galley {
namespace {

constexpr std::size_t start_bytes = 16 << 10;

enum class Framing { lines, objects, array };

/// Moves the window to the first object, which shows how the file is laid out.
Framing find_framing(TextWindow& window) {
  const CsvText& text = window.text();
  const auto skip_blanks = [&] {
    while (true) {
      window.move_to(text.offset + (std::ranges::find_if_not(text.bytes, JsonCursor::is_blank) - text.bytes.begin()));
      if (!text.bytes.empty() || text.is_final) return;
      window.read_more(start_bytes);
    }
  };
  start_reading(window);
  skip_blanks();
  if (text.bytes.starts_with('[')) {
    window.move_to(text.offset + 1);
    skip_blanks();
    if (!window.is_exhausted()) return Framing::array;
    throw Error(Code::data, "the file ends before the array is closed").in(text.input->locate(text.offset));
  }
  if (first_line(text.bytes).size() == text.bytes.size() && !text.is_final) window.read_more(16 * start_bytes);
  const std::string_view line = first_line(text.bytes);
  const std::size_t end = end_of_json_object(line);
  const bool is_one_object =
      end != std::string_view::npos && std::ranges::all_of(line.substr(end), JsonCursor::is_blank);
  return is_one_object && line.size() < text.bytes.size() ? Framing::lines : Framing::objects;
}

class JsonParser final : public RecordParser {
 public:
  /// Without a `record`, the batches keep the objects' texts.
  JsonParser(Framing framing, std::shared_ptr<const JsonType> record, std::vector<std::size_t> wanted)
      : framing_(framing), record_(std::move(record)), wanted_(std::move(wanted)) {}

  CsvBlock parse(const CsvText& text, std::size_t limit) const override {
    // Even `{}` takes a cell in every column.
    constexpr std::size_t bytes_times_columns = 8 << 20;
    if (record_) limit = std::min(limit, bytes_times_columns / record_->members.size() + 1);
    if (framing_ == Framing::lines) return parse_csv_block(text, limit, lines_);
    return parse_json_block(text, limit, framing_ == Framing::array ? JsonObjects::in_array : JsonObjects::in_sequence);
  }

  bool spans_lines() const override { return framing_ != Framing::lines; }
  std::optional<std::uint64_t> find_record(const TextBoundary& boundary) const override {
    return find_json_record(boundary, *this);
  }

  Batch convert(Batch records) const override {
    return record_ ? read_json_records(records, *record_, wanted_) : std::move(records);
  }

 private:
  Framing framing_;
  std::shared_ptr<const JsonType> record_;
  std::vector<std::size_t> wanted_;
  CsvLayout lines_{.wanted = {0}};
};

StartReading json_reading(const std::shared_ptr<const JsonType>& record, const std::vector<std::size_t>& fields) {
  return [record, fields](TextWindow& window) {
    return std::make_shared<JsonParser>(find_framing(window), record, fields);
  };
}

class JsonSource final : public FlatSource {
 public:
  JsonSource(const SourceHandle& handle, InputFiles files, const FileModel* model, Console& console)
      : FlatSource(handle, std::move(files), console) {
    sampling_.notices_wrong_starts = false;
    JsonEvidence evidence(spelling_);
    sample(json_reading(nullptr, {}), [&](const Batch& texts) {
      TextArena arena;
      for_each_json_object(texts, arena, [&](JsonCursor& cursor) { evidence.add(cursor); });
    });

    if (model && !asked().empty()) {
      for (const std::string& key : evidence.keys().list()) model->note_column(key, handle.path);
    }
    // A model of a schema has seen no file, and so no spelling.
    if (model && !handle.options.has("schema")) {
      declare(handle, model->source.metadata().fields);
      record_ = static_cast<const JsonSource&>(model->source).record_;
      return;
    }

    std::vector<SqlType::Member> columns = asked();
    if (columns.empty()) {
      if (evidence.has_too_many_keys()) {
        throw Error(Code::limit, "the objects of {} have more than {} different keys", handle.path, max_inferred_keys)
            .hint("name those that are wanted in the option schema");
      }
      for (const std::string& key : evidence.keys().list()) columns.push_back({key});
    }
    JsonType record{.text = {.is_inferred = asked().empty()}};
    std::vector<Field> fields;
    for (const auto& [name, declared] : columns) {
      if (evidence.keys().size() > 0 && !evidence.keys().find(name)) {
        const std::string hint = suggestion(name, evidence.keys().list());
        console.warn(formatted("{}: no sampled object has the key {}{}{}", handle.path, shown(name),
                               hint.empty() ? "" : "; ", hint));
      }
      record.keys.add(name);
      record.members.push_back(evidence.settle_member(name, declared, name));
      fields.push_back({name, Type::of(record.members.back().text.sql)});
    }
    declare(handle, std::move(fields));
    record_ = std::make_shared<const JsonType>(std::move(record));
  }

 private:
  Portable<ReadFields> reading() const override { return portable<ReadFields>(json_reading, record_); }

  std::shared_ptr<const JsonType> record_;
};

}  // namespace

void add_json_input(Registry& registry) {
  InputAdapter adapter{
      .name = "json",
      .doc = "Reads JSON objects, one on each line or in one array, as columns with SQL's types.",
      .type = RecordType::columnar,
      .options = FlatSource::with_common_options({}),
  };
  registry.add(reading_partitions(std::move(adapter), {open_after<JsonSource>, true}));
}

}  // namespace galley
