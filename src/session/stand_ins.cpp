#include <algorithm>
#include <filesystem>

#include "connectors/geometry_option.h"
#include "connectors/text_header.h"
#include "session/data_statements.h"
#include "session/statement_checks.h"

// Checks statements against a stand-in for their input, which need not exist yet.
namespace galley {
namespace {

/// A check asks no server, and must not use up standard input.
bool reads_local_files(const InputAdapter& adapter, const std::string& path) {
  if (!adapter.needs_path || std::ranges::contains(adapter.options, "url", &OptionSpec::name)) return false;
  const std::size_t colon = path.find(':');
  return (colon == std::string::npos || path.starts_with("file:")) && !path.contains("/dev/") &&
         !path.contains("/proc/");
}

constexpr const char* stand_in_origin = "STOOD IN";

bool is_below(std::string_view path, std::string_view folder) {
  const auto plain = [](std::string_view given) {
    return (std::filesystem::current_path() / given.substr(given.starts_with("file:") ? 5 : 0) / "")
        .lexically_normal()
        .native();
  };
  return plain(path).starts_with(plain(folder));
}

Stream stand_in(const std::string& name, RecordType type, const SourceHandle& handle) {
  std::vector<Field> fields;
  if (type == RecordType::plain_text) {
    fields.push_back({"_value", {Kind::string, false}});
  } else if (handle.columns) {
    for (std::string& column : attribute_names(*handle.columns)) fields.push_back({std::move(column), {}});
  }
  Stream stream = stream_of_rows(name, fields, {});
  stream.type = type;
  // Only the data can tell its attributes, so none counts as missing.
  if (!handle.columns && type != RecordType::plain_text) {
    stream.set_record(type, reference(stream.define("record", constant(Value(), Kind::any))));
    stream.declared = {"_"};
  }
  return stream;
}

/// Otherwise the data may decide.
bool has_known_type(const InputAdapter& input, const SourceHandle& handle) {
  return !takes_geometry_lists(input) || handle.options.text("geometry") == geometry_as_column;
}

}  // namespace

void DataStatements::open_or_stand_in(const tdl::Create& create, const InputAdapter& adapter,
                                      const SourceHandle& handle, const std::string& path) {
  const std::string name = tdl::expand(environment_, create.stream.name);
  if (!create.stream.wildcard) data_sets_.check_is_new(name, create.stream.name.span);
  const auto is_around = [&](const std::string& written) { return is_below(path, written); };
  if (reads_local_files(adapter, path) && std::ranges::none_of(unwritten_paths_, is_around)) {
    try {
      return open_inputs(create, adapter, handle, path);
    } catch (const Error& error) {
      if (error.code() != Code::io) throw;
    }
  }
  histories_[name] = {};
  histories_.add({name, stand_in_origin});
  if (create.stream.wildcard || handle.by_source || !has_known_type(adapter, handle)) throw UnknownInput();
  Stream stream = stand_in(name, adapter.type, handle);
  stream.partitions = handle.partitions;
  data_sets_.put(name, std::move(stream));
}

bool DataStatements::rests_on_stand_in(const std::string& data_set) {
  return std::ranges::any_of(histories_[data_set].steps,
                             [](const auto& step) { return step->origin == stand_in_origin; });
}

void DataStatements::rehearse(const tdl::Create& create, const tdl::Alter& alter, const tdl::Copy& copy) {
  const Registry& registry = environment_.registry();
  const std::string name = tdl::expand(environment_, create.stream.name);
  data_sets_.check_is_new(name, create.stream.name.span);
  const InputAdapter& input = look_up(environment_, registry.inputs, "input adapter", create.adapter.name);
  const SourceHandle handle = handle_for(input, create);
  if (input.name == "textColumnar" && !handle.columns && !handle.options.flag("schema_from_file")) {
    throw Error(Code::script, "textColumnar needs a list of columns, or a header and schema_from_file")
        .at(create.adapter.name.span)
        .hint(R"(add "columns": {"Value": ["a", "b"]})");
  }
  const bool knows_type = has_known_type(input, handle);

  Stream stream = stand_in(name, input.type, handle);
  for (const tdl::Change& change : alter.changes) {
    const auto& [verb, attributes] = std::get<tdl::Change::Transform>(change.node);
    try {
      call_of(look_up(environment_, operations_, "transform", verb->name), *verb);
      if (knows_type) transform(stream, *verb, lists_of(attributes));
    } catch (Error& error) {
      error.at(change.span);
      throw;
    }
  }

  const OutputAdapter& output = look_up(environment_, registry.outputs, "output adapter", copy.adapter.name);
  options_for(output.name, output.options, copy.adapter);
  if (knows_type) check_writable(stream, output, registry.outputs, copy.adapter.name.span);
}

}  // namespace galley
