#include "session/variables.h"

namespace galley {

Value Variables::get(const std::string& name) const {
  for (const Variables* scope = this; scope; scope = scope->parent_.get()) {
    if (const auto found = scope->entries_.find(name); found != scope->entries_.end()) return found->second.value;
  }
  return {};
}

void Variables::assign(const std::string& name, Value value) {
  Variables* owner = this;
  while (owner && !owner->entries_.contains(name)) owner = owner->parent_.get();
  auto& entries = (owner ? owner : this)->entries_;
  Entry& entry = entries[name];
  entry.value = std::move(value);
  if (entry.value.is_null() && !entry.bound) entries.erase(name);
}

}  // namespace galley
