#include "operations/selection.h"

#include "functions/operators.h"

namespace galley {

void keep_sample(Stream& stream, std::uint64_t count) {
  const Column rank = stream.define("rank", call(kernels::random_fraction(), {}));
  stream.apply(op::Sample{rank.id, count});
}

void keep_share(Stream& stream, double probability) {
  stream.apply(op::Filter{call(kernels::compare(kernels::Order::less, Kind::float64),
                               {call(kernels::random_fraction(), {}), constant(Value(probability))})});
}

}  // namespace galley
