#include "workbench/descriptions.h"

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "data/value_text.h"
#include "session/additions.h"
#include "session/builtins.h"
#include "tdl/record_functions.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

using shape::object;

// The arities that are no counts.
constexpr int any_number = -1, of_key = -2, of_record = -3, of_key_and_record = -4, of_current_record = -5;

std::optional<std::string> default_of(const std::string& parameter, const Value& value) {
  if (value.is_null()) return std::nullopt;
  const std::string argument = formatted("@{}='x'", parameter);
  return without_secrets(argument) == argument ? without_secrets(text_of(value)) : "***";
}

Value function_shape(std::string_view name, shape::Member doc, int arity, const std::vector<std::string>& types,
                     std::string_view result) {
  return object(
      {{"symbol", name}, {"descr", std::move(doc)}, {"arity", arity}, {"argTypes", types}, {"resultType", result}});
}

Value function_shape(const Function& function) {
  std::vector<std::string> types;
  types.reserve(function.parameters.size());
  for (const Parameter& parameter : function.parameters) types.push_back(type_name(Type{parameter.kind, false}));
  return function_shape(function.name, function.doc, function.variadic ? any_number : static_cast<int>(types.size()),
                        types, type_name(Type{function.result.kind, false}));
}

Value parameter_shape(const OptionSpec& option, const std::optional<std::string>& fallback_doc = {}) {
  static constexpr std::array types{"String", "Boolean", "Choice", "Integer", "Double", "Object[]"};
  const Value choices = option.choices.empty() ? Value() : object();
  for (const std::string& choice : option.choices) choices.members().put(choice, Value(""));
  const char* const type = types[std::to_underlying(option.takes)];
  return object({{"descr", option.doc},
                 {"type", type},
                 {"friendlyType", type},
                 {"defaults", default_of(option.name, option.fallback)},
                 {"defDescr", fallback_doc},
                 {"enumValues", choices},
                 {"optional", !option.mandatory},
                 {"dynamic", option.prefix}});
}

Value parameter_shapes(const std::vector<OptionSpec>& options) {
  const Value all = options.empty() ? Value() : object();
  for (const OptionSpec& option : options) all.members().put(option.name, parameter_shape(option));
  return all;
}

Value stream_types(std::vector<RecordType> types) {
  using enum RecordType;
  if (types.empty()) types = {plain_text, columnar, structured, point, track, polygon};
  return shape::list(types, [](RecordType type) { return type_name(type); });
}

Value anonymous_input(const std::vector<RecordType>& types, std::string_view doc, bool is_optional = false) {
  return object({{"@type", "anonInput"}, {"descr", doc}, {"type", stream_types(types)}, {"optional", is_optional}});
}

Value anonymous_output(const std::vector<RecordType>& types, std::string_view doc, const char* origin,
                       bool is_optional = false) {
  return object({{"@type", "anonOutput"},
                 {"descr", doc},
                 {"type", stream_types(types)},
                 {"optional", is_optional},
                 {"origin", origin},
                 {"ancestors", {}},
                 {"generated", {}}});
}

bool is_for_database(const std::vector<OptionSpec>& options) {
  return std::ranges::any_of(options,
                             [](const OptionSpec& option) { return option.name == "url" || option.name == "urls"; });
}

Value path_end(std::string_view adapter, const std::vector<OptionSpec>& options, bool is_input, bool takes_wildcard) {
  using Paths = std::vector<std::string>;
  const Paths examples = is_for_database(options)
                             ? Paths{is_input && adapter == "jdbcColumnar" ? "SELECT * FROM visits" : "visits"}
                         : adapter.starts_with("s3direct") ? Paths{"s3d://bucket/prefix"}
                         : is_input                        ? Paths{"data/*", "s3://bucket/prefix"}
                                                           : Paths{"out", "s3://bucket/prefix"};
  return object({{"@type", "path"}, {"examples", examples}, {"wildcard", takes_wildcard}});
}

struct Pluggable {
  std::string verb;
  std::optional<std::string> doc;
  Value parameters, input, output;
  std::vector<std::string> uses;
  bool needs_list = false;

  Value shape() const {
    return object({{"verb", verb},
                   {"descr", doc},
                   {"definitions", parameters},
                   {"input", input},
                   {"output", output},
                   {"execFlags", uses},
                   {"reqObjLvls", needs_list},
                   {"objLvls", needs_list ? Value::array({Value("VALUE")}) : Value()}});
  }
};

Value operation_shape(const Operation& operation) {
  Pluggable own{operation.name,
                operation.doc,
                parameter_shapes(operation.options),
                anonymous_input(operation.takes, "The data set to work on."),
                anonymous_output({}, "The result.", "GENERATED"),
                {},
                operation.needs_list};
  if (operation.use != Operation::Use::alter) own.uses.emplace_back("OPERATION");
  if (operation.use != Operation::Use::call) own.uses.emplace_back("TRANSFORM");
  if (!operation.inputs.empty()) own.input = object({{"@type", "namedInput"}, {"streams", object()}});
  for (const auto& [name, doc, takes, is_optional] : operation.inputs)
    shape::at(own.input, "streams").members().put(name, anonymous_input(takes, doc, is_optional));
  if (!operation.outputs.empty()) own.output = object({{"@type", "namedOutput"}, {"streams", object()}});
  for (const auto& [name, doc, takes, is_optional] : operation.outputs)
    shape::at(own.output, "streams").members().put(name, anonymous_output(takes, doc, "GENERATED", is_optional));
  return own.shape();
}

/// Data Cooker's packages, in which Galley's families of functions and operations have their places.
struct Package {
  std::string_view name, doc;
  std::vector<void (*)(Registry&)> functions;
  std::vector<void (*)(Operations&)> operations;
};

std::vector<Package> packages() {
  return {
      {"commons",
       "Operators, texts, arrays, records and conversions.",
       {add_array_functions, add_record_functions, add_string_functions},
       {add_conversions, add_grouping}},
      {"datetime", "Dates, times and time zones.", {add_datetime_functions}},
      {"geohashing", "H3 cells and coverages.", {add_h3_functions}, {add_coverages}},
      {"jdbc", "Databases."},
      {"math", "Mathematics and statistics.", {add_math_functions}, {add_keyed_math, add_series}},
      {"populations", "Measures of groups of people.", {}, {add_populations}},
      {"proximity", "Spatial joins.", {}, {add_spatial_joins}},
      {"s3direct", "Objects in S3, by Data Cooker's own paths."},
      {"spatial",
       "Points, polygons and tracks.",
       {add_spatial_functions},
       {add_point_conversions, add_geojson_conversions, add_polygon_makers, add_track_conversions, add_track_stats}},
      {"storage.hadoop", "Files, local or in a store."},
  };
}

class Describer {
 public:
  Descriptions describe() && {
    for (const Package& package : packages()) add_package(package);
    for (const tdl::RecordFunctionEntry& function : tdl::record_functions) {
      const std::vector types(function.parameters.empty() ? 0 : 1, std::string(function.parameters));
      const int arity = function.name == "REC_KEY" ? of_key : types.empty() ? of_record : of_current_record;
      add_function(function_shape(function.name, function.doc, arity, types, function.result_type), "commons");
    }
    const Registry& added = additions().registry;
    for (const Value& description : operator_descriptions(added)) {
      const std::string symbol = shape::text_at(description, "symbol");
      all_.operators.add(symbol, description);
      part_of(added.operators.find(symbol) ? plugins : "commons", "operators").members().put(symbol, description);
    }
    add_adapters(builtin_registry(), false);
    add_adapters(added, true);
    add_families(added, additions().operations, plugins);
    return std::move(all_);
  }

 private:
  static constexpr std::string_view plugins = "plugins";

  static std::string full_name(std::string_view package) {
    return package == plugins ? std::string(plugins) : "io.github.pastorgl.datacooker." + std::string(package);
  }

  void begin_package(std::string_view name, std::string_view doc) {
    all_.packages.add(
        full_name(name),
        object({{"descr", doc}, {"pluggables", Value::array({})}, {"functions", object()}, {"operators", object()}}));
  }

  const Value& part_of(std::string_view package, std::string_view part) {
    if (!all_.packages.find(full_name(package))) begin_package(package, "What the plug-ins add.");
    return shape::at(*all_.packages.find(full_name(package)), part);
  }

  void add_package(const Package& package) {
    begin_package(package.name, package.doc);
    Registry registry;
    Operations operations;
    for (const auto add : package.functions) add(registry);
    for (const auto add : package.operations) add(operations);
    add_families(registry, operations, package.name);
  }

  void add_families(const Registry& registry, const Operations& operations, std::string_view package) {
    for (const std::string& name : registry.functions.names())
      add_function(function_shape(**registry.functions.find(name)), package);
    for (const std::string& name : operations.names()) {
      const Operation& operation = *operations.find(name);
      const Value description = in_package(operation_shape(operation), package);
      if (operation.use != Operation::Use::alter) all_.operations.add(name, description);
      if (operation.use != Operation::Use::call) all_.transforms.add(name, description);
    }
  }

  void add_function(const Value& description, std::string_view package) {
    const std::string name = shape::text_at(description, "symbol");
    all_.functions.add(name, description);
    part_of(package, "functions").members().put(name, description);
  }

  Value in_package(const Value& description, std::string_view package) {
    part_of(package, "pluggables").items().push_back(object({{"meta", description}}));
    return description;
  }

  void add_adapters(const Registry& registry, bool are_added) {
    const auto package_of = [&](const auto& adapter) -> std::string_view {
      if (are_added) return plugins;
      return is_for_database(adapter.options)       ? "jdbc"
             : adapter.name.starts_with("s3direct") ? "s3direct"
                                                    : "storage.hadoop";
    };
    for (const std::string& name : registry.inputs.names()) {
      const InputAdapter& adapter = *registry.inputs.find(name);
      const Pluggable own{name,
                          adapter.doc,
                          parameter_shapes(adapter.options),
                          path_end(name, adapter.options, true, static_cast<bool>(adapter.list_data_sets)),
                          anonymous_output({adapter.type}, "The records that it reads.", "CREATED"),
                          {"INPUT"}};
      all_.inputs.add(name, in_package(own.shape(), package_of(adapter)));
    }
    for (const std::string& name : registry.outputs.names()) {
      const OutputAdapter& adapter = *registry.outputs.find(name);
      const Pluggable own{name,
                          adapter.doc,
                          parameter_shapes(adapter.options),
                          anonymous_input(adapter.takes, "The records to write."),
                          path_end(name, adapter.options, false, false),
                          {"OUTPUT"}};
      all_.outputs.add(name, in_package(own.shape(), package_of(adapter)));
    }
  }

  Descriptions all_;
};

/// Empty for ANY.
std::vector<RecordType> record_types(std::span<const tdl::StreamType> written) {
  std::vector<RecordType> types;
  for (const tdl::StreamType type : written) {
    if (type == tdl::StreamType::any) return {};
    types.push_back(static_cast<RecordType>(type));
  }
  return types;
}

}  // namespace

const Descriptions& descriptions() {
  static const Descriptions all = Describer().describe();
  return all;
}

std::span<const OptionNote> script_options() {
  static constexpr auto all = std::to_array<OptionNote>({
      {"batch_verbose", "If a script sets it to TRUE, each statement is traced on standard error."},
      {"log_level", "Accepted for Data Cooker's scripts. It changes nothing."},
      {"loop_iteration_limit", "The most rounds of a LOOP outside functions and transforms."},
      {"loop_nesting_limit", "How many loops and calls may be open around such a LOOP."},
      {"storage_level", "Where Spark holds a data set that is kept."},
      {"usage_threshold", "From which use a data set is kept on a cluster. In one process that is the second."},
  });
  return all;
}

Value description_of_function(const tdl::Routine& function) {
  std::string doc = function.comment.value_or("");
  for (const auto& [name, fallback, comment, fallback_comment] : function.parameters) {
    if (comment) doc += formatted("{}@{}: {}", doc.empty() ? "" : "\n", name, *comment);
  }
  const std::size_t count = function.parameters.size();
  const int arity = !function.needs_record         ? static_cast<int>(count)
                    : !function.key_name.empty()   ? of_key_and_record
                    : function.record_name.empty() ? of_current_record
                                                   : of_record;
  return function_shape(function.name, doc, arity, std::vector<std::string>(count, "Any"), "Any");
}

Value description_of_transform(const DefinedTransform& transform) {
  const tdl::Routine& routine = transform.routine;
  const Value parameters = routine.parameters.empty() ? Value() : object();
  for (const auto& [option, written] : std::views::zip(specs_of(routine.parameters), routine.parameters)) {
    const Value description = parameter_shape(option, written.fallback_comment);
    for (const std::string_view member : {"type", "friendlyType"}) {
      if (!option.fallback.is_null()) description.members().put(member, Value(type_name(option.fallback.tag())));
    }
    parameters.members().put(option.name, description);
  }
  return Pluggable{routine.name,
                   routine.comment,
                   parameters,
                   anonymous_input(record_types(transform.from), "What it fetches."),
                   anonymous_output(record_types({&transform.into, 1}), "What it yields.", "TRANSFORMED"),
                   {"TRANSFORM"}}
      .shape();
}

Value description_of_procedure(const Procedure& procedure) {
  const Value parameters = object();
  for (const auto& [name, fallback, comment, fallback_comment] : procedure.parameters) {
    parameters.members().put(name, object({{"comment", comment},
                                           {"optional", fallback.has_value()},
                                           {"defaults", default_of(name, fallback.value_or(Value()))},
                                           {"defComment", fallback_comment}}));
  }
  return object({{"descr", procedure.comment}, {"params", parameters}});
}

Value description_of_value(const Value& value) {
  return object({{"className", value.is_array() ? "ArrayWrap" : type_name(value.tag())},
                 {"value", value.is_null() ? "NULL" : text_of(value)}});
}

}  // namespace galley
