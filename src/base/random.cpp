#include "base/random.h"

#include <random>

#include "base/error.h"

namespace galley {

std::string random_name() {
  std::random_device chance;
  return formatted("{:08x}{:08x}", chance(), chance());
}

}  // namespace galley
