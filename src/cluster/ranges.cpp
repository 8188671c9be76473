#include "cluster/ranges.h"

#include <ranges>

#include "exec/step.h"
#include "functions/operators.h"

namespace galley {
namespace {

/// With so many keys of the sample in each, few ranges are a quarter larger than the mean.
constexpr std::size_t keys_for_each_range = 64;

}  // namespace

Rel sampled_for_bounds(const Rel& keys, std::size_t tasks, std::size_t ranges) {
  // To take a salt would change what later statements draw.
  const ExprPtr chance = with_arguments(Expr{.function = kernels::random_fraction()}, {});
  const Column rank = new_column("rank", chance->type);
  // Enough for a task with four times its share of the rows.
  const std::size_t count = 4 * keys_for_each_range * ranges / tasks + 16;
  return extend(extend(keys, op::Project{{{rank, chance}}}), op::Sample{rank.id, count});
}

Batch bounds_from(Job& job, const Rel& samples, const Order& order, std::size_t ranges) {
  const Rel sorted =
      extend(extend(samples, op::Sample{samples->columns.back().id, keys_for_each_range * ranges}), op::Sort{order});
  std::vector<Batch> chunks{empty_batch(sorted->columns)};
  chunks.append_range(gather(job, *sorted, [](const Batch& rows) { return detached(rows); }) | std::views::join);
  const Batch keys = pick(concatenate(chunks), RowOrder::of(order, sorted->columns).places());
  std::vector<std::uint32_t> rows;
  for (std::size_t range = 1; range < ranges && keys.rows > 0; ++range) {
    rows.push_back(static_cast<std::uint32_t>(range * keys.rows / ranges));
  }
  return take(keys, rows);
}

Vector ranges_of(const Batch& rows, const RowOrder& order, const Batch& bounds) {
  const Batch keys = pick(rows, order.places());
  const RowOrder of_keys = order.of_keys_alone();
  VectorWriter<std::int32_t> out(rows.rows);
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const auto is_reached = [&](std::size_t bound) { return of_keys.compare(bounds, bound, keys, row) <= 0; };
    out[row] = static_cast<std::int32_t>(bisect(0UZ, bounds.rows, is_reached));
  }
  return out.finish();
}

}  // namespace galley
