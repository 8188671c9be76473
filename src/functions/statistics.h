#pragma once

#include <optional>

#include "spi/aggregate.h"

// The aggregates of TDL's operations. Each takes one column without NULLs, of Doubles unless it says otherwise.
namespace galley::kernels {

// These go through a group from left to right, so they need a sequential aggregation (plan/sequential.h).

enum class Chain { add, subtract, multiply, divide };
/// `start`, and then the operation with each value in turn.
AggregatePtr chained(Chain operation, double start);
AggregatePtr last_double();
/// 1.0 if no two neighbours differ by `tolerance` or more, or without one if all are the same value. Otherwise 0.0.
AggregatePtr equality(std::optional<double> tolerance);

// In these NaN wins, and -0.0 is below 0.0.

/// Raised to `floor` if it is below it.
AggregatePtr least_double(std::optional<double> floor = {});
/// Lowered to `ceiling` if it is above it.
AggregatePtr greatest_double(std::optional<double> ceiling = {});

AggregatePtr sum_of_longs();
AggregatePtr running_mean();
/// The standard deviation: that of a sample if there are at least `least_sample` values, else that of a population.
AggregatePtr deviation(std::int64_t least_sample);

// These hold all the values of a group.

/// The sorted value at that fraction of the count. For an even count, the mean of it and the one before.
AggregatePtr quantile(double fraction);
/// Adds from the least up, so the same values give the same sum in whatever order they come.
AggregatePtr sorted_sum();

}  // namespace galley::kernels
