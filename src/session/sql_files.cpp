#include "session/sql_files.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/joined.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "connectors/geometry_option.h"
#include "connectors/partition_input.h"
#include "data/value_text.h"
#include "formats/codec.h"
#include "formats/field_names.h"
#include "formats/sql_text.h"
#include "functions/sql_casts.h"
#include "operations/sql_values.h"
#include "plan/builder.h"
#include "session/sought_shard.h"

namespace galley {
namespace {

struct Format {
  std::string_view extension;
  std::string_view adapter;
  std::string_view delimiter;
};

constexpr auto formats = std::to_array<Format>({{".parquet", "parquet"},
                                                {".geoparquet", "geoparquet"},
                                                {".csv", "csv"},
                                                {".tsv", "csv", "\t"},
                                                {".json", "json"},
                                                {".jsonl", "json"},
                                                {".ndjson", "json"},
                                                {".geojson", "geojson"},
                                                {".geojsonl", "geojson"},
                                                {".geojsons", "geojson"}});

/// By the extension, which that of a codec may follow. Null if it is not known.
const Format* format_of(std::string_view path) {
  path.remove_suffix(suffix_of(codec_of_file(path)).size());
  const auto* found = std::ranges::find_if(formats, [&](const Format& format) {
    return equal_ignoring_case(path.substr(path.size() - std::min(path.size(), format.extension.size())),
                               format.extension);
  });
  return found == formats.end() ? nullptr : found;
}

const Format& format_of_files(const SourceHandle& handle, Console& console) {
  const Format* common = nullptr;
  for (const auto& file : telling_files(handle, console)) {
    const Format* own = format_of(file->path());
    if (!own) own = format_of(handle.path);
    if (own && (!common || (own->adapter == common->adapter && own->delimiter == common->delimiter))) {
      common = own;
      continue;
    }
    throw Error(Code::script, "{} of {}",
                own ? "the other files do not have the format" : "no format has the extension", file->path())
        .hint("name the adapter: CREATE TEMPORARY VIEW t USING csv OPTIONS (path '...')");
  }
  return *common;
}

template <class Adapter>
const Adapter& adapter_named(const Catalog<Adapter>& adapters, std::string_view what, std::string_view name) {
  const std::vector<std::string> names = adapters.names();
  for (const std::string& known : names) {
    if (equal_ignoring_case(known, name)) return *adapters.find(known);
  }
  const std::string hint = suggestion(name, names);
  const std::string all = joined(names);
  throw Error(Code::script, "there is no {} adapter {}", what, shown(name))
      .hint(hint.empty() ? "there are " + all : hint);
}

/// An option that is ignored could change the rows, so unlike in TDL an unknown one is an error.
Options checked(const auto& adapter, std::vector<Argument> options, Console& console) {
  for (Argument& option : options) {
    const auto is_it = [&](const OptionSpec& spec) { return equal_ignoring_case(spec.name, option.name); };
    const auto spec = std::ranges::find_if(adapter.options, is_it);
    if (spec == adapter.options.end()) {
      const auto names = adapter.options | std::views::transform(&OptionSpec::name) | std::ranges::to<std::vector>();
      throw Error(Code::script, "{} has no option {}", adapter.name, shown(option.name))
          .at(option.span)
          .hint(suggestion(option.name, names));
    }
    option.name = spec->name;
    const std::string text = text_of(option.value);
    if (spec->takes == OptionSpec::Takes::boolean && !equal_ignoring_case(text, "true") &&
        !equal_ignoring_case(text, "false")) {
      throw Error(Code::script, "the option {} is true or false, not {}", option.name, shown(text)).at(option.span);
    }
    for (const std::string_view choice : spec->choices) {
      if (equal_ignoring_case(choice, text)) option.value = Value(choice);
    }
  }
  return {adapter.name, adapter.options, options, console};
}

bool has_option(const auto& adapter, std::string_view name) {
  return std::ranges::contains(adapter.options, name, &OptionSpec::name);
}

/// At the front, so that what the user has said wins.
void add_default(std::vector<Argument>& options, const auto& adapter, const std::string& name, std::string_view value) {
  if (!value.empty() && has_option(adapter, name)) options.insert(options.begin(), {name, Value(value)});
}

ExprPtr cast_to_schema(const ExprPtr& value, const std::string& name, SqlType schema) {
  const auto member = std::ranges::find(schema.members(), name, &SqlType::Member::name);
  if (member == schema.members().end() || member->type == value->type.sql) return value;
  if (const FunctionPtr cast = kernels::sql_cast(value->type.sql, member->type)) return call(cast, {value});
  throw Error(Code::script, "the column {} is {}, and cannot be read as {}", name, value->type.sql.name(),
              member->type.name());
}

}  // namespace

OpenTable::OpenTable(FileTable table, std::vector<SourceHandle::Comparison> sought, const Registry& registry,
                     Console& console) {
  SourceHandle handle{.path = table.path, .sought = std::move(sought)};
  const Format* format = table.adapter.empty() ? &format_of_files(handle, console) : nullptr;
  const InputAdapter& adapter = adapter_named(registry.inputs, "input", format ? format->adapter : table.adapter);
  if (format) add_default(table.options, adapter, "delimiter", format->delimiter);

  seek_words_of(table.script, adapter, handle);
  // The option of `parquet` only widens, while a list of columns may convert.
  const bool takes_schema = has_option(adapter, "schema") && adapter.name != "parquet";
  if (takes_schema) add_default(table.options, adapter, "schema", table.schema);
  add_default(table.options, adapter, "geometry", geometry_as_column);
  add_default(table.options, adapter, "declared_types", "true");
  if (!table.schema.empty() && !takes_schema) {
    casts_ = parse_sql_schema(table.schema);
    handle.columns = casts_.members() | std::views::transform(&SqlType::Member::name) | std::ranges::to<std::vector>();
  }
  handle.options = checked(adapter, std::move(table.options), console);
  seek_shard_after(table.script, handle);
  source_ = adapter.open(handle, console);
  if (takes_geometry_lists(adapter) && handle.options.text("geometry") != geometry_as_column) {
    throw Error(Code::script, "the option geometry is for TDL: SQL has all geometries in one column");
  }
  description_ = handle.path.empty() ? adapter.name : formatted("{} {}", adapter.name, without_secrets(handle.path));
  rejects_ = Rejects::of(*source_, adapter, handle);
}

Rel OpenTable::plan() const {
  Rel scan = scan_of(source_, description_);
  op::Project conversions;
  std::vector<Column> columns;
  for (const Column& column : scan->columns) {
    ExprPtr value = as_sql_value(reference(column));
    if (casts_) value = cast_to_schema(value, column.name, casts_);
    columns.push_back(value->is_column() ? column : new_column(column.name, value->type));
    if (!value->is_column()) conversions.definitions.push_back({columns.back(), value});
  }
  return conversions.definitions.empty() ? scan : make_node(std::move(conversions), {scan}, std::move(columns));
}

bool needs_no_path(const Registry& registry, std::string_view adapter) {
  return !adapter_named(registry.inputs, "input", adapter).needs_path;
}

Output output_for(const Rel& query, const std::string& path, std::vector<Argument> options, const Registry& registry,
                  Console& console) {
  if (path.empty()) throw Error(Code::script, "the path is empty");
  const Format* format = format_of(path);
  const std::optional<std::string> named = take_option(options, "format");
  const OutputAdapter& adapter = adapter_named(registry.outputs, "output",
                                               named    ? std::string_view(*named)
                                               : format ? format->adapter
                                                        : "parquet");
  if (adapter.writes_table) format = nullptr;
  if (format) {
    add_default(options, adapter, "delimiter", format->delimiter);
    const std::string_view suffix = suffix_of(codec_of_file(path));
    add_default(options, adapter, "codec", suffix.substr(suffix.empty() ? 0 : 1));
  }
  SinkHandle handle{.path = path,
                    .options = checked(adapter, std::move(options), console),
                    .type = RecordType::columnar,
                    .is_one_file = format != nullptr};
  std::vector<op::Definition> columns;
  FieldNames names;
  for (const Column& column : query->columns) {
    if (names.find(column.name)) {
      throw Error(Code::script, "the result has two columns named {}", column.name)
          .hint("give one another name with AS");
    }
    names.add(column.name);
    const ExprPtr value =
        adapter.values == OutputAdapter::Values::of_tdl ? as_tdl_value(reference(column)) : reference(column);
    columns.push_back({new_column(column.name, value->type), value});
    handle.columns.push_back({column.name, value->type});
  }
  const ExprPtr partition = constant(Value(0));
  columns.push_back({new_column("partition", partition->type), partition});
  Output output(project_only(query, std::move(columns)), adapter, std::move(handle));
  output.has_free_parts = !output.sink->destination().is_one_file;
  return output;
}

std::optional<std::string> take_option(std::vector<Argument>& options, std::string_view name) {
  std::optional<std::string> text;
  std::erase_if(options, [&](const Argument& option) {
    if (!equal_ignoring_case(option.name, name)) return false;
    text = text_of(option.value);
    return true;
  });
  return text;
}

}  // namespace galley
