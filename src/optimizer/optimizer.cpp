#include "optimizer/optimizer.h"

namespace galley {

Rel optimize(const Rel& plan) {
  // Pruning comes first too, because a random key that nothing reads would stop filters from moving.
  return prune_columns(share_expressions(push_filters(prune_columns(plan))));
}

}  // namespace galley
