#include "session/additions.h"

#include "session/builtins.h"

namespace galley {
namespace {

template <class Entry>
void add_each(Catalog<Entry>& catalog, const Catalog<Entry>& added) {
  for (const std::string& name : added.names()) catalog.add(name, *added.find(name));
}

}  // namespace

Additions& additions() {
  static Additions all;
  return all;
}

Registry whole_registry() {
  Registry registry = builtin_registry();
  const Registry& added = additions().registry;
  add_each(registry.functions, added.functions);
  add_each(registry.operators, added.operators);
  add_each(registry.sql_functions, added.sql_functions);
  add_each(registry.inputs, added.inputs);
  add_each(registry.outputs, added.outputs);
  return registry;
}

Operations all_operations() {
  Operations operations = builtin_operations();
  add_each(operations, additions().operations);
  return operations;
}

}  // namespace galley
