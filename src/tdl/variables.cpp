#include "tdl/variables.h"

#include <ranges>

namespace galley::tdl {

Value Variables::get(const std::string& name) const {
  for (const Variables* scope = this; scope; scope = scope->parent_.get()) {
    if (const auto found = scope->entries_.find(name); found != scope->entries_.end()) return found->second.value;
  }
  return {};
}

std::vector<std::string> Variables::names() const { return {std::from_range, entries_ | std::views::keys}; }

Variables* Variables::owner_of(const std::string& name) {
  Variables* owner = this;
  while (owner && !owner->entries_.contains(name)) owner = owner->parent_.get();
  return owner;
}

void Variables::assign(const std::string& name, Value value) {
  Variables* const owner = owner_of(name);
  auto& entries = (owner ? owner : this)->entries_;
  Entry& entry = entries[name];
  entry.value = std::move(value);
  if (entry.value.is_null() && !entry.bound) entries.erase(name);
}

}  // namespace galley::tdl
