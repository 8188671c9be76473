#include "connectors/partition_input.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/unicode.h"
#include "connectors/file_input.h"
#include "connectors/flat_options.h"
#include "connectors/partition_survey.h"
#include "connectors/partition_table.h"
#include "connectors/partition_types.h"
#include "connectors/paths.h"
#include "connectors/remote_path.h"
#include "connectors/schema_text.h"
#include "connectors/script_words.h"
#include "connectors/sorted_by.h"
#include "data/ordering.h"

#include "base/joined.h"
#include "formats/field_names.h"
#include "formats/sql_text.h"
#include "spi/rejects.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Is = PartitionTable::FieldSource::Is;
using Members = std::vector<SqlType::Member>;

auto place_named(auto& list, std::string_view name, auto name_of) {
  return std::ranges::find_if(list, [&](auto& own) { return equal_ignoring_case(std::invoke(name_of, own), name); });
}

bool has_named(const auto& list, std::string_view name, auto name_of) {
  return place_named(list, name, name_of) != list.end();
}

Members members_if_well_formed(const std::string& schema) try {
  const SqlType type = schema.empty() ? SqlType(Id::string) : parse_sql_schema(schema);
  return type.is(Id::structure) ? Members(std::from_range, type.members()) : Members();
} catch (const Error&) {
  return {};
}

FieldStatistics statistics_of(const PartitionColumn& key, std::span<const PartitionName* const> names) {
  std::vector<Value> values;
  for (const PartitionName* name : names) {
    if (std::optional<Value> value = key.value_of(*name); value && !value->is_null()) values.push_back(*value);
  }
  if (values.empty()) return {.null_share = 1};
  std::ranges::sort(values, is_less<Value>);
  FieldStatistics statistics{.null_share = 1 - static_cast<double>(values.size()) / static_cast<double>(names.size()),
                             .least = values.front(),
                             .greatest = values.back()};
  statistics.distinct = std::ranges::unique(values, is_equal<Value>).begin() - values.begin();
  return statistics;
}

/// Null if the path is to be listed the plain way, which also has the words for what is wrong with it.
std::unique_ptr<const InputFolder> top_of(const SourceHandle& handle, const Members& declared) try {
  if (is_direct_path(handle.path)) return nullptr;
  return InputFolder::top_of(handle,
                             declared | std::views::transform(&SqlType::Member::name) | std::ranges::to<std::vector>());
} catch (const Error& error) {
  if (error.code() == Code::cancelled || is_remote_path(handle.path)) throw;
  return nullptr;
}

/// All the files of an input. What the survey has listed is not listed again if that can be helped.
InputFiles plain_files(const SourceHandle& handle, const FolderSurvey* survey, Console& console) {
  const auto is_clear = [](const InputFolder* folder) {
    return folder->content().near_misses.empty() && folder->content().folders.empty();
  };
  const InputFolder* const only = survey ? survey->sample() : nullptr;
  const bool is_one_folder = only && !only->parent()->parent() && only->parent()->content().folders.size() == 1;
  return is_one_folder && is_clear(only) ? only->content().files : list_input(handle, console);
}

class TableMaker {
 public:
  TableMaker(const SourceHandle& handle, const PartitionFormat& format, Console& console)
      : handle_(handle),
        console_(console),
        declared_(columns_option(handle.options, "partition_types")),
        file_column_(handle.options.has("file_column") ? handle.options.text("file_column") : ""),
        merges_(sets_records_aside(handle.options) || flag_option(handle.options, "merge_schema", "mergeSchema")
                                                          .value_or(handle.options.text("sample") == "all")),
        table_{.format = format, .handle = handle} {}

  std::shared_ptr<const Source> open() && {
    if (handle_.options.flag("hive_partitioning")) table_.top = top_of(handle_, declared_);
    if (table_.top)
      survey_.emplace(*table_.top, handle_.sought,
                      merges_ ? FolderSurvey::Takes::all : FolderSurvey::Takes::all_unless_sought);
    if (survey_ && survey_->sample()) find_keys();
    if (table_.keys.empty()) {
      InputFiles files = plain_files(handle_, survey_ ? &*survey_ : nullptr, console_);
      if (!survey_) check_declared({});
      if (file_column_.empty()) return table_.format.open(handle_, std::move(files), nullptr, console_);
      survey_.reset();
      schema_.clear();
      table_.top = std::make_unique<InputFolder>(std::move(files));
    }
    narrow_handle();
    open_model();
    take_kept_types();
    settle_stored_keys();
    declare_fields();
    estimate();
    return source_of(std::move(table_), console_);
  }

 private:
  void check_declared(std::span<const FolderSurvey::Key> keys) const {
    for (const auto& [name, type] : declared_) {
      if (has_named(keys, name, &FolderSurvey::Key::column)) continue;
      const auto known = keys | std::views::transform(&FolderSurvey::Key::column) | std::ranges::to<std::vector>();
      console_.warn(formatted("partition_types has {}, but no folder of {} is named {}=...{}", name, handle_.path, name,
                              suggestion(name, known).empty() ? "" : "; " + suggestion(name, known)));
    }
  }

  void find_keys() {
    check_declared(survey_->keys());
    if (survey_->keys().empty()) return;
    schema_ = columns_option(handle_.options, "schema");
    const auto is_listed = [&](const FolderSurvey::Key& key) {
      return !handle_.columns || has_named(*handle_.columns, key.column, std::identity());
    };
    for (const FolderSurvey::Key& key : survey_->keys() | std::views::filter(is_listed)) {
      PartitionColumn& column = table_.keys.emplace_back(key.column, Id::string);
      if (handle_.options.flag("infer_partition_types")) column.type = inferred_type(key.names);
      for (const Members* given : {&std::as_const(schema_), &declared_}) {
        const auto member = place_named(*given, key.column, &SqlType::Member::name);
        if (member != given->end()) column = {member->name, member->type, false};
      }
      if (can_name_folders(column.type)) continue;
      throw Error(Code::script, "the column {} is in the names of folders, so it cannot be {}", column.name,
                  column.type.name());
    }
  }

  bool is_key(std::string_view name) const { return has_named(table_.keys, name, &PartitionColumn::name); }

  /// Takes out of the format's handle what the files need not have.
  void narrow_handle() {
    SourceHandle& inner = table_.handle;
    table_.has_listed_columns = handle_.columns || handle_.options.has("schema");
    inner.options.set("sorted_by", {});
    if (inner.columns) {
      std::erase_if(*inner.columns, [&](const std::string& name) { return is_key(name) || name == file_column_; });
      if (inner.columns->empty()) inner.columns.reset();
    }
    Members stored = schema_;
    const auto is_in_names = [&](const SqlType::Member& column) {
      return has_named(survey_->keys(), column.name, &FolderSurvey::Key::column);
    };
    if (std::erase_if(stored, is_in_names) == 0) return;
    inner.options.set("schema", stored.empty() ? Value() : Value(std::string_view(schema_text(stored))));
  }

  void open_model_of(const InputFolders& folders) {
    InputFiles files = without_folders(files_in(folders));
    table_.model = table_.format.open(table_.handle, files, nullptr, console_);
    table_.model_files = std::move(files);
    model_folders_ = folders.size();
    table_.model_place.clear();
    if (folders.empty() || !survey_ || folders == survey_->all()) return;
    table_.model_place = folders.back()->path();
    if (folders.size() > 1) table_.model_place += formatted(" and {} more", folders.size() - 1);
  }

  void open_model() {
    if (!survey_) return open_model_of({table_.top.get()});
    // Rejects are those of all folders, whichever a query reads.
    if (table_.handle.options.has("schema") && !sets_records_aside(handle_.options)) return open_model_of({});
    if (merges_) return open_model_of(*survey_->all());
    // A damaged file is an error only for those who read it.
    std::exception_ptr first_failure;
    const bool is_found = survey_->choose([&](const InputFolders& folders) {
      try {
        open_model_of(folders);
        return !table_.format.guesses_types || table_.model_place.empty() || table_.model->estimated_rows() > 0;
      } catch (const Error& error) {
        if (error.code() != Code::data && (error.code() != Code::io || folders.back()->is_remote())) throw;
        if (!first_failure) first_failure = std::current_exception();
        return false;
      }
    });
    if (is_found || table_.model) return;
    if (!handle_.columns || survey_->all()) std::rethrow_exception(first_failure);
    // It may be that no one folder has all that is listed.
    open_model_of(*folders_with_files(*table_.top, FolderSurvey::is_any));
  }

  /// They speak for the folders that were not listed, too.
  void take_kept_types() {
    const auto* const keeper = dynamic_cast<const KeepsPartitionTypes*>(table_.model.get());
    if (!keeper || !handle_.options.flag("infer_partition_types")) return;
    Members kept;
    for (const std::string& text : keeper->partition_types()) kept.append_range(members_if_well_formed(text));
    for (const auto& [name, type] : kept) {
      if (std::ranges::any_of(kept, [&](const auto& other) { return other.name == name && other.type != type; }))
        continue;
      const auto key = place_named(table_.keys, name, &PartitionColumn::name);
      if (key == table_.keys.end() || !key->is_inferred || !can_name_folders(type)) continue;
      if (PartitionColumn{.type = type}.holds(names_of(*key))) key->type = type;
    }
  }

  /// A column that is in the files too keeps their type. If the names are no values of that, they mean something else.
  void settle_stored_keys() {
    const std::vector<Field>& stored = table_.model->metadata().fields;
    std::vector<PartitionColumn> keys;
    for (PartitionColumn key : table_.keys) {
      const auto field = place_named(stored, key.name, &Field::name);
      if (field != stored.end() && key.is_inferred) {
        const SqlType type = field->type.sql;
        const bool has_only_days = type.is_timestamp() && key.type.is(Id::date);
        key = {field->name, type, false};
        if (!can_name_folders(type) || has_only_days || !key.holds(names_of(key))) {
          console_.warn(formatted("{}: the column {} is read from the files, as the names of the folders hold no {}",
                                  handle_.path, key.name, type.name()));
          continue;
        }
      }
      if (field != stored.end()) warn_of_stored_key(key.name, handle_.path, console_);
      keys.push_back(std::move(key));
    }
    table_.keys = std::move(keys);
  }

  const std::vector<const PartitionName*>& names_of(const PartitionColumn& key) const {
    return place_named(survey_->keys(), key.name, &FolderSurvey::Key::column)->names;
  }

  void add_field(const std::string& name) {
    if (added_fields_.contains(name)) return;
    const auto add = [&](Type type, Is is, std::size_t place, FieldStatistics statistics = {}) {
      added_fields_.insert(name);
      table_.metadata.fields.push_back({name, type});
      table_.sources.push_back({is, place});
      table_.statistics.push_back(std::move(statistics));
    };
    const std::vector<Field>& stored = table_.model->metadata().fields;
    if (const auto key = place_named(table_.keys, name, &PartitionColumn::name); key != table_.keys.end()) {
      add(Type::of(key->type), Is::key, key - table_.keys.begin(), statistics_of(*key, names_of(*key)));
    } else if (const auto place = stored_names_.find(name); place && stored[*place].name == name) {
      add(Type::of(stored[*place].type.sql, stored[*place].type.nullable || survey_), Is::stored, *place);
    } else if (name == file_column_) {
      add(Type::of(Id::string, false), Is::file, 0);
    }
  }

  void declare_fields() {
    SourceMetadata& metadata = table_.metadata;
    const std::vector<Field>& stored = table_.model->metadata().fields;
    for (const Field& field : stored) stored_names_.add(field.name);
    if (!file_column_.empty() && (is_key(file_column_) || stored_names_.find(file_column_))) {
      throw Error(Code::script, "file_column cannot be {}: the input has a column of that name", file_column_);
    }
    if (handle_.columns) {
      for (const std::string& name : *handle_.columns) add_field(name);
    } else {
      for (const SqlType::Member& column : schema_) add_field(column.name);
      // A schema that lists only keys leaves the format without one.
      if (schema_.empty() || table_.handle.options.has("schema")) {
        for (const Field& field : stored) add_field(field.name);
      }
      for (const PartitionColumn& key : table_.keys) {
        if (!has_named(metadata.fields, key.name, &Field::name)) add_field(key.name);
      }
    }
    if (!file_column_.empty()) add_field(file_column_);
    for (const Field& field : metadata.fields) metadata.declared.push_back(field.name);
    metadata.order = declared_order(handle_.options, metadata.fields);
    metadata.applies_filters = true;
    table_.format_applies_filters = table_.model->metadata().applies_filters;
  }

  void estimate() {
    SourceMetadata& metadata = table_.metadata;
    const double folders = survey_ ? survey_->estimated_folders() : 1;
    const InputFiles& files = model_folders_ > 0 ? table_.model_files : survey_->sample()->content().files;
    const double scale = folders / static_cast<double>(std::max<std::size_t>(model_folders_, 1));
    double bytes = 0;
    for (const auto& file : files) bytes += static_cast<double>(file->size()) * scale;
    metadata.bytes = static_cast<std::uint64_t>(bytes);
    if (model_folders_ > 0) table_.estimated_rows = table_.model->estimated_rows() * scale;
    metadata.summary = table_.model->metadata().summary;
    if (table_.keys.empty()) return;
    metadata.summary = "folders by " + joined(table_.keys | std::views::transform(&PartitionColumn::name));
  }

  const SourceHandle& handle_;
  Console& console_;
  const Members declared_;
  const std::string file_column_;
  const bool merges_;
  Members schema_;
  PartitionTable table_;
  std::optional<FolderSurvey> survey_;
  std::size_t model_folders_ = 0;
  FieldNames stored_names_;
  std::set<std::string> added_fields_;
};

}  // namespace

InputAdapter reading_partitions(InputAdapter adapter, PartitionFormat format) {
  using enum OptionSpec::Takes;
  adapter.options.append_range(std::vector<OptionSpec>{
      {.name = "hive_partitioning",
       .takes = boolean,
       .doc = "Whether folders below the path with names like day=2024-03-01 give columns.",
       .fallback = Value(true)},
      {.name = "partition_types", .doc = "The types of columns that folders name, as in 'day DATE, zip STRING'."},
      {.name = "infer_partition_types",
       .takes = boolean,
       .doc = "If false, a column that folders name is a STRING unless its type is declared.",
       .fallback = Value(true)},
      {.name = "merge_schema",
       .takes = boolean,
       .doc = formatted("Whether columns and types come from all partitions even if there are more than {}.",
                        FolderSurvey::few_folders)},
      other_name("mergeSchema", "merge_schema", boolean),
      {.name = "file_column", .doc = "The name of a further column, which has the whole path of each row's file."},
  });
  adapter = reading_files(std::move(adapter), nullptr);
  adapter.open = [format = std::move(format)](const SourceHandle& handle, Console& console) {
    return TableMaker(handle, format, console).open();
  };
  return adapter;
}

void seek_words_of(const Span& script, const InputAdapter& adapter, SourceHandle& handle) {
  if (!script || !std::ranges::contains(adapter.options, "merge_schema", &OptionSpec::name)) return;
  const Words& words = words_of(script.source);
  const auto seek = [&](std::string_view word) {
    handle.sought.push_back({std::string(word), "", SourceHandle::Comparison::Is::at_least});
  };
  // No column has the empty name.
  seek("");
  if (!words.contains("where") && !words.contains("having") && !words.contains("join")) return;
  // To give each input all the words of a long script would cost more than to ask for its partition columns first.
  constexpr std::size_t most_words = 500;
  if (words.size() <= most_words) {
    std::ranges::for_each(words, seek);
  } else if (const std::unique_ptr<const InputFolder> top = top_of(handle, {})) {
    const FolderSurvey survey(*top, handle.sought, FolderSurvey::Takes::few);
    for (const FolderSurvey::Key& key : survey.keys()) {
      if (words.contains(lower_cased(key.column))) seek(key.column);
    }
  }
}

InputFiles telling_files(const SourceHandle& handle, Console& console) {
  const std::unique_ptr<const InputFolder> top = top_of(handle, {});
  if (!top) return list_input(handle, console);
  const FolderSurvey survey(*top, handle.sought, FolderSurvey::Takes::few);
  if (survey.keys().empty()) return plain_files(handle, &survey, console);
  return without_folders(files_in(survey.all().value_or(InputFolders{survey.sample()})));
}

}  // namespace galley
