#include "plan/extension.h"

#include <algorithm>

#include "base/error.h"

namespace galley {

Rel extension_over(op::Extension extension, std::vector<Rel> inputs) {
  require(extension.node && !inputs.empty(), "a plug-in's node needs its code and an input");
  for (const ColumnId id : extension.reads) {
    const auto has_it = [&](const Rel& input) { return std::ranges::contains(input->columns, id, &Column::id); };
    require(std::ranges::count_if(inputs, has_it) == 1, "a column that a plug-in's node reads must be in one input");
  }
  std::vector<Column> columns = extension.outputs;
  return make_node(std::move(extension), std::move(inputs), std::move(columns));
}

bool is_whole_extension(const Operator& op) {
  const auto* extension = std::get_if<op::Extension>(&op);
  return extension && extension->node->needs_all_rows();
}

}  // namespace galley
