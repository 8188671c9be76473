#include "spi/registry.h"

namespace galley {

void Registry::add(const FunctionPtr& function) { functions.add(function->name, function); }
void Registry::add(SqlFunction function) {
  const auto shared = std::make_shared<const SqlFunction>(std::move(function));
  for (const std::string& name : shared->names) sql_functions.add(name, shared);
}
void Registry::add(const InputAdapter& adapter) { inputs.add(adapter.name, adapter); }
void Registry::add(const OutputAdapter& adapter) { outputs.add(adapter.name, adapter); }

}  // namespace galley
