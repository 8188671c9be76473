#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "data/value.h"

namespace galley::tdl {

/// One scope of variables, in a chain that ends at the global one.
class Variables {
 public:
  explicit Variables(std::shared_ptr<Variables> parent = nullptr)
      : parent_(std::move(parent)), depth_(parent_ ? parent_->depth_ + 1 : 0) {}

  /// The number of scopes around this one.
  std::size_t depth() const { return depth_; }

  /// From the innermost scope that has the name, or NULL.
  Value get(const std::string& name) const;

  /// Those of this scope alone, in no order.
  std::vector<std::string> names() const;

  /// The innermost scope that has the name, or null.
  Variables* owner_of(const std::string& name);

  /// Whether the variable, which this scope has, stays even when it is NULL.
  bool binds(const std::string& name) const { return entries_.at(name).bound; }

  /// Changes the innermost scope that has the name, or else this one. NULL removes a variable that is not bound.
  void assign(const std::string& name, Value value);

  /// Makes a variable of this scope that stays there even when it is NULL, as a loop's does.
  void bind(const std::string& name, Value value) { entries_[name] = {std::move(value), true}; }

 private:
  struct Entry {
    Value value;
    bool bound = false;
  };

  std::shared_ptr<Variables> parent_;
  std::size_t depth_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace galley::tdl
