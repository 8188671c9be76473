#include "operations/selection.h"

#include <algorithm>

#include "functions/operators.h"
#include "operations/coercions.h"

namespace galley {
namespace {

bool mutates(const PerRecord& work) {
  return (work.condition && work.condition->mutates) ||
         std::ranges::any_of(work.values, [](const NamedExpr& value) { return value.expr->mutates; });
}

std::vector<NamedExpr> compute_row_by_row(Stream& stream, const std::function<PerRecord(const Stream&)>& bind) {
  if (stream.group) stream.order_by_partition();
  stream.box();
  PerRecord work = bind(stream);
  op::Sequential step{.partition = stream.partition.id,
                      .condition = work.condition ? as_truth(work.condition) : nullptr};
  for (NamedExpr& value : work.values) {
    step.definitions.push_back({new_column(value.name, value.expr->type), value.expr});
    value.expr = reference(step.definitions.back().column);
  }
  step.definitions.push_back({new_column("record", stream.record->type), reference(*stream.record)});
  stream.record = step.definitions.back().column;
  stream.apply(std::move(step));
  // Now that each partition has a history of its own, their order can be told.
  stream.in_partition_order = stream.partitions <= 1;
  if (stream.type == RecordType::plain_text) stream.set_line(as_word(stream.whole_record()));
  return work.values;
}

}  // namespace

std::vector<NamedExpr> compute(Stream& stream, const std::function<PerRecord(const Stream&)>& bind) {
  PerRecord work = bind(stream);
  if (mutates(work)) return compute_row_by_row(stream, bind);
  if (work.condition) stream.apply(op::Filter{as_truth(work.condition)});
  return std::move(work.values);
}

void keep_sample(Stream& stream, std::uint64_t count) {
  const Column rank = stream.define("rank", call(kernels::random_fraction(), {}));
  stream.apply(op::Sample{rank.id, count});
}

void keep_share(Stream& stream, double probability) {
  stream.apply(op::Filter{call(kernels::compare(kernels::Order::less, Kind::float64),
                               {call(kernels::random_fraction(), {}), constant(Value(probability))})});
}

}  // namespace galley
