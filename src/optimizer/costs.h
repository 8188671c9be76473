#pragma once

#include <span>

#include "optimizer/metadata.h"

// A cost is roughly nanoseconds on one core.
namespace galley {

/// Rows, as far as costs care.
struct Volume {
  double rows = 1;
  /// Of one row.
  double bytes = 0;
};

double row_bytes(const std::vector<Column>& columns);

/// What one operator costs by itself, on one worker that has all these rows. Nothing for one that it does not know.
using CostModel =
    std::function<std::optional<double>(const Operator& op, std::span<const Volume> inputs, Volume output)>;

/// It knows every operator.
std::optional<double> standard_cost(const Operator& op, std::span<const Volume> inputs, Volume output);

double hash_join_cost(Volume build, Volume probe, Volume output);
double spatial_join_cost(Volume build, Volume probe, Volume output);
double nested_loop_cost(Volume held, Volume streamed, Volume output);

}  // namespace galley
