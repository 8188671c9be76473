#pragma once

#include <functional>

#include "operations/stream.h"

namespace galley {

/// What one step works out for each record: first the condition, if there is one, and then the values in order.
struct PerRecord {
  ExprPtr condition;
  std::vector<NamedExpr> values;
};

/// Keeps the records for which the condition is TRUE, and gives the values as expressions over the stream's new plan.
///
/// `bind` may be called twice: expressions that change arrays or records must see the record as one object.
std::vector<NamedExpr> compute(Stream& stream, const std::function<PerRecord(const Stream&)>& bind);

/// A random `count` of the records, or all if there are fewer.
void keep_sample(Stream& stream, std::uint64_t count);

/// Each record with this probability.
void keep_share(Stream& stream, double probability);

}  // namespace galley
