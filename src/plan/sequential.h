#pragma once

#include <algorithm>

#include "plan/node.h"

namespace galley {

/// Whether each group must take its rows one by one, in the order of the input. Its work is then never split, and a
/// state is merged only into a group that has had no row. Such an aggregation has keys.
inline bool is_sequential(const op::Aggregate& aggregate) {
  return aggregate.keeps_order && std::ranges::any_of(aggregate.calls, [](const op::Aggregate::Call& call) {
           return call.function->meaning == AggregateFunction::Meaning::ordered;
         });
}

}  // namespace galley
