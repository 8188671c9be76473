#include <algorithm>

#include "connectors/adapters.h"
#include "connectors/flat_decisions.h"
#include "connectors/flat_source.h"
#include "connectors/json_layout.h"
#include "connectors/partition_input.h"

#include "formats/json_block.h"
#include "formats/json_evidence.h"

namespace galley {
namespace {

class JsonParser final : public RecordParser {
 public:
  /// Without a `record`, the batches keep the objects' texts.
  JsonParser(JsonLayout layout, bool sets_aside, std::shared_ptr<const JsonType> record,
             std::vector<std::size_t> wanted)
      : layout_(layout),
        record_(std::move(record)),
        wanted_(std::move(wanted)),
        lines_{.wanted = {0}, .sets_aside = sets_aside} {}

  CsvBlock parse(const CsvText& text, std::size_t limit) const override {
    // Even `{}` takes a cell in every column.
    constexpr std::size_t bytes_times_columns = 8 << 20;
    if (record_) limit = std::min(limit, bytes_times_columns / record_->members.size() + 1);
    if (layout_ == JsonLayout::lines) return parse_csv_block(text, limit, lines_);
    return parse_json_block(text, limit,
                            layout_ == JsonLayout::array ? JsonObjects::in_array : JsonObjects::in_sequence,
                            lines_.sets_aside);
  }

  bool spans_lines() const override { return layout_ != JsonLayout::lines; }
  std::optional<std::uint64_t> find_record(const TextBoundary& boundary) const override {
    return find_json_record(boundary, *this);
  }

  Batch convert(Batch records) const override {
    return record_ ? read_json_records(records, *record_, wanted_) : std::move(records);
  }

 private:
  JsonLayout layout_;
  std::shared_ptr<const JsonType> record_;
  std::vector<std::size_t> wanted_;
  CsvLayout lines_;
};

StartReading json_reading(const JsonFormat& format, const std::shared_ptr<const JsonType>& record,
                          const std::vector<std::size_t>& fields) {
  return [format, record, fields](TextWindow& window) {
    return std::make_shared<JsonParser>(read_json_start(window, format), format.sets_aside, record, fields);
  };
}

Batch valid_objects(const Batch& texts) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < texts.rows; ++row) {
    if (is_json_object(texts.columns[0].cells<std::string_view>()[row])) rows.push_back(row);
  }
  return take(texts, rows);
}

class JsonSource final : public FlatSource {
 public:
  JsonSource(const SourceHandle& handle, InputFiles files, const FileModel* model, Console& console)
      : FlatSource(handle, std::move(files), console), format_{.sets_aside = sets_aside_} {
    const Options& options = handle.options;
    if (options.has("layout")) {
      format_.layout = static_cast<JsonLayout>(std::ranges::find(json_layout_names, options.text("layout")) -
                                               json_layout_names.begin());
    }
    // A model of a schema has seen no file, and so no spelling.
    const bool follows_model = model && (sets_aside_ || !options.has("schema"));
    // Any record may bring a new key.
    if (!options.has("sample")) samples_all_ = !options.has("schema") && !follows_model;
    sampling_.notices_wrong_starts = false;
    const auto add = [&](std::vector<JsonEvidence>& own, const Batch& texts) {
      TextArena arena;
      for_each_json_object(sets_aside_ ? valid_objects(texts) : texts, arena,
                           [&](JsonCursor& cursor) { own[0].add(cursor); });
    };
    const JsonEvidence evidence =
        sample(json_reading(format_, nullptr, {}), std::vector{JsonEvidence(spelling_)}, add)[0];

    if (model && !asked().empty()) {
      for (const std::string& key : evidence.keys().list()) model->note_column(key, handle.path);
    }
    if (follows_model) {
      const auto& settled = static_cast<const JsonSource&>(model->source);
      declare(handle, settled.metadata().fields);
      std::tie(record_, samples_all_) = std::tie(settled.record_, settled.samples_all_);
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
    apply_column_types(options, columns);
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

  std::vector<std::string> describe(const ScanRequest& request) const override {
    auto lines = decisions_on_files(texts_, [&](TextWindow& window) {
      return formatted("layout '{}'", json_layout_names[std::to_underlying(read_json_start(window, format_))]);
    });
    lines.append_range(decisions_on_columns(record_->members, request.fields, samples_all_));
    return lines;
  }

 private:
  Portable<ReadFields> reading() const override { return portable<ReadFields>(json_reading, format_, record_); }

  JsonFormat format_;

  std::shared_ptr<const JsonType> record_;
};

}  // namespace

void add_json_input(Registry& registry) {
  InputAdapter adapter{
      .name = "json",
      .doc = "Reads JSON objects, one on each line or in one array, as columns with SQL's types.",
      .type = RecordType::columnar,
      .options = FlatSource::with_common_options({
          {.name = "layout",
           .takes = OptionSpec::Takes::choice,
           .doc =
               "An object on each line, objects that span lines, or one array. By default each file's start shows it.",
           .choices = {json_layout_names.begin(), json_layout_names.end()}},
      }),
  };
  registry.add(reading_partitions(std::move(adapter), {open_after<JsonSource>, true}));
}

}  // namespace galley
