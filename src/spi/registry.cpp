#include "spi/registry.h"

namespace galley {

void Registry::add(const FunctionPtr& function) { functions.add(function->name, function); }
void Registry::add(const InputAdapter& adapter) { inputs.add(adapter.name, adapter); }
void Registry::add(const OutputAdapter& adapter) { outputs.add(adapter.name, adapter); }

}  // namespace galley
