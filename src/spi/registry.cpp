#include "spi/registry.h"

#include "data/recipes.h"

namespace galley {
namespace {

FunctionPtr function_named(const Registry& registry, std::string_view name) {
  const FunctionPtr* const function = registry.functions.find(name);
  require(function != nullptr, "an executor lacks a function");
  return *function;
}

}  // namespace

void Registry::add(const FunctionPtr& function) {
  const std::string& name = function->name;
  functions.add(name,
                function->make_kernel.recipe.make ? function : with_recipe(function, function_named, *this, name));
}
void Registry::add(SqlFunction function) {
  const auto shared = std::make_shared<const SqlFunction>(std::move(function));
  for (const std::string& name : shared->names) sql_functions.add(name, shared);
}
void Registry::add(const InputAdapter& adapter) { inputs.add(adapter.name, adapter); }
void Registry::add(const OutputAdapter& adapter) { outputs.add(adapter.name, adapter); }

}  // namespace galley
