#include "optimizer/optimizer.h"

namespace galley {

Rel optimize(const Rel& plan, bool results_may_change) {
  // Pruning comes first too, because a random key that nothing reads would stop filters from moving.
  return prune_columns(share_expressions(push_filters(prune_columns(plan)), results_may_change));
}

}  // namespace galley
