#include "plan/salts.h"

#include <atomic>

namespace galley {
namespace {

std::atomic<std::uint32_t> given = 0;

}  // namespace

std::uint32_t new_salt() {
  // A salt is added to the seed, so close ones would give close seeds the same numbers.
  constexpr std::uint32_t odd_stride = 0x9E37'79B1;
  return ++given * odd_stride;
}

void restart_salts() { given = 0; }

}  // namespace galley
