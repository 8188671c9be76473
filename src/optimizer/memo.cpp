#include "optimizer/memo.h"

namespace galley {

Group& Memo::add(const Rel& node) {
  Group& group = groups_.emplace_back(groups_.size() + 1, std::vector{node},
                                      Volume{metadata_.rows(node), row_bytes(node->columns)});
  by_representative_[node.get()] = &group;
  return group;
}

}  // namespace galley
