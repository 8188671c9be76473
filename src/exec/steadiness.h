#pragma once

#include "plan/node.h"

namespace galley {

/// How alike the results of one logical plan are, from one optimized plan or run to the next.
enum class Steadiness {
  same_order,
  other_order,  ///< SQL's joins and groupings promise none.
  other_rows,   ///< A step has gone by an order that was not promised.
};

/// `inputs` is that of the least steady input. On a cluster, the order of TDL's rows too depends on where they are
/// moved.
Steadiness steadiness_of(const Operator& op, Steadiness inputs, bool is_on_cluster);

}  // namespace galley
