#pragma once

#include "plan/builder.h"

namespace galley {

/// Whether it is an inner join whose inputs may be joined in any order.
inline bool is_product(const op::Join& join) {
  return join.kind == op::Join::Kind::inner && !join.is_lateral && !join.keeps_order && !join.nearest;
}

/// A tree of inner joins, taken apart into its inputs and its conditions.
class Product {
 public:
  explicit Product(const Rel& joins);

  /// Takes out the inputs that some expressions read and all that equalities and spatial tests link to them, and gives
  /// their join. Null if they read none.
  Rel take_linked_to(std::span<const ExprPtr> expressions);

  /// The join of a plan with all that is left.
  Rel joined_with(Rel plan) const;

 private:
  void add(const Rel& node);

  std::vector<Rel> inputs_;
  Conditions conditions_;
};

}  // namespace galley
