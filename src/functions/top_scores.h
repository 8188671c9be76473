#pragma once

#include "spi/aggregate.h"
#include "spi/function.h"

namespace galley::kernels {

/// Of (a Double, any value): the `count` highest different scores, as an array of score, value, score, value ...
/// Of the values that share a score, the one whose text sorts first stays.
AggregatePtr top_scores(std::size_t count);

/// (array, Integer): the element at that place, or NULL past the end.
const FunctionPtr& top_scores_part();

}  // namespace galley::kernels
