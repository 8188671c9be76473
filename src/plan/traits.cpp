#include "plan/traits.h"

#include <algorithm>

namespace galley {

bool Traits::satisfies(const Traits& wanted) const {
  using enum Distribution::Form;
  const bool is_placed =
      wanted.distribution.form == any ? distribution.form != broadcast : distribution == wanted.distribution;
  return is_placed && std::ranges::starts_with(order, wanted.order);
}

}  // namespace galley
