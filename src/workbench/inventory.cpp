#include "workbench/inventory.h"

#include "base/unicode.h"
#include "data/value_text.h"
#include "session/data_statements.h"
#include "sql/lexer.h"
#include "workbench/descriptions.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

Catalog<Value> described(const auto& definitions, const auto& describe) {
  Catalog<Value> all;
  for (const std::string& name : definitions.names()) all.add(name, describe(**definitions.find(name)));
  return all;
}

/// An array can hold itself, and then has no text.
Value description_of_variable(const Value& value) {
  try {
    return description_of_value(value);
  } catch (const Error& error) {
    return shape::object({{"className", type_name(value.tag())}, {"value", error.what()}});
  }
}

}  // namespace

Inventory::Inventory(Session& session)
    : data_set_names(session.data().data_sets().names()),
      functions(described(session.definitions().functions, description_of_function)),
      transforms(described(session.definitions().transforms, description_of_transform)),
      procedures(described(session.definitions().procedures, description_of_procedure)) {
  for (const std::string& name : data_set_names) {
    data_sets.add(name, description_of_data_set(session, name));
    histories.add(name, session.data().histories()[name]);
  }
  const tdl::Environment& environment = session.environment();
  for (const std::string& name : environment.scope()->names())
    variables.add(name, description_of_variable(environment.scope()->get(name)));
  for (const auto& [view, doc] : script_options()) {
    const std::string name(view);
    const Value variable = description_of_variable(environment.option(name));
    variables.add(std::string(tdl::option_prefix) + name, variable);
    options.add(name, shape::object({{"descr", doc},
                                     {"def", text_of(default_option(name))},
                                     {"value", shape::at(variable, "value")},
                                     {"clazz", "String"}}));
  }
}

Value description_of_data_set(Session& session, const std::string& name) {
  const Stream& stream = session.data().data_sets().at(name);
  const History& history = session.data().histories()[name];
  const Value lists =
      shape::object({{is_spatial(stream.type) ? upper_cased(type_name(stream.type)) : "VALUE", stream.declared}});
  if (stream.type == RecordType::track) {
    lists.members().put("SEGMENT", shape::Member(stream.segment_declared).value);
    lists.members().put("POINT", shape::Member(stream.point_declared).value);
  }
  const bool is_kept = session.engine().is_kept(stream.plan);
  return shape::object({{"attrs", lists},
                        {"keyExpression", history.key_expression},
                        {"sl", is_kept ? "Disk Memory Deserialized 1x Replicated" : "Serialized 1x Replicated"},
                        {"streamType", type_name(stream.type)},
                        {"numPartitions", stream.partitions},
                        {"usages", history.usages}});
}

}  // namespace galley
