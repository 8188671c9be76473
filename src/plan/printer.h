#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "plan/node.h"

namespace galley {

/// Different columns of one name are told apart by a number, in the order in which they are added.
class ColumnNames {
 public:
  /// Those of the node itself.
  void add(const Node& node);
  const std::string& operator[](ColumnId id) const;

 private:
  void add(const Column& column);

  std::unordered_map<ColumnId, std::string> names_;
  std::unordered_map<std::string, int> uses_;
};

/// Further lines for a step.
using Annotate = std::function<std::vector<std::string>(const Node&, const ColumnNames&)>;

/// The plan as `galley explain` shows it: each step under the one that reads it, with the type of each column.
std::string print_plan(const Node& plan, const Annotate& annotate = {});

/// The first line of a step.
std::string print_title(const Operator& op, const ColumnNames& names);

/// `sorted by a, b DESC; hashed by a`, or an empty text.
std::string print_traits(const Traits& traits, const ColumnNames& names);

}  // namespace galley
