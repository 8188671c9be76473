#pragma once

#include <functional>

#include "spi/aggregate.h"

namespace galley {

/// A further base for an `Accumulator` that holds all of a group's values, but can get its result from a file of them.
class SpillsValues {
 public:
  /// Throws if the run is to stop.
  using Check = std::function<void()>;

  virtual ~SpillsValues() = default;

  /// Moves the values to a temporary file. So far there is just one group, and `state` will not be called any more.
  virtual void spill(const Check& check) = 0;
};

/// Makes an accumulator of one group spill, if it can and has enough for that to pay.
inline void spill_values(Accumulator& accumulator, const SpillsValues::Check& check) {
  constexpr std::size_t least_bytes = 1 << 20;
  if (accumulator.bytes() < least_bytes) return;
  if (auto* const own = dynamic_cast<SpillsValues*>(&accumulator)) own->spill(check);
}

}  // namespace galley
