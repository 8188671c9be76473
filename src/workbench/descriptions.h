#pragma once

#include "session/definitions.h"
#include "spi/registry.h"

// Describes what a script can name, in the shapes of docs/server.md. The REPL and the reference site show these.
namespace galley {

/// What is built in or added by plug-ins.
struct Descriptions {
  Catalog<Value> packages, functions, operators, inputs, outputs, transforms, operations;
};

/// It is made when it is first asked for, so after the plug-ins are loaded, and never changes.
const Descriptions& descriptions();

/// Each has the symbol that it is known by.
std::vector<Value> operator_descriptions(const Registry& registry);

struct OptionNote {
  std::string_view name, doc;
};
/// Those of the statement OPTIONS.
std::span<const OptionNote> script_options();

Value description_of_function(const tdl::Routine& function);
Value description_of_transform(const DefinedTransform& transform);
Value description_of_procedure(const Procedure& procedure);

/// The type and the text of a value.
Value description_of_value(const Value& value);

}  // namespace galley
