#include "base/java_hash.h"
#include "exec/dealer.h"
#include "exec/operators.h"

namespace galley {

std::size_t run_operator(Job& job, const Node& node, const op::Scan& scan, const Outlet& out) {
  const ColumnSet wanted = ids_of(node.columns);
  const bool wants_partition = wanted.contains(scan.partition.id);
  const bool wants_source = wanted.contains(scan.source_hash.id);
  const bool has_own_partitions = scan.source->metadata().own_partitions.has_value();
  const std::vector<std::size_t> places = places_of(node.columns, defined_columns(node.op));

  ScanRequest request;
  for (const op::Scan::Field& field : scan.fields) request.fields.push_back(field.place);
  const std::unique_ptr<Scan> pass = scan.source->scan(request);
  const std::vector<Split>& splits = pass->splits();
  const bool many_splits = splits.size() >= 8 * static_cast<std::size_t>(scan.partitions);

  job.parallel_for(splits.size(), [&](std::size_t index) {
    // Nothing may fail before this, as the next split can be waiting for it.
    const std::unique_ptr<BatchReader> reader = pass->open(index);
    const std::unique_ptr<Inlet> inlet = out(index);
    const Split& split = splits[index];
    Dealer dealer(scan.partitions, index, many_splits);
    for (bool first = true; std::optional<Batch> batch = reader->next(); first = false) {
      if (!first) job.check();
      const auto same = [&](std::int32_t value) { return Vector::repeating(Kind::int32, Value(value), batch->rows); };
      batch->columns.push_back(!wants_partition     ? Vector()
                               : has_own_partitions ? same(split.partition)
                                                    : dealer.deal(batch->rows));
      batch->columns.push_back(wants_source ? same(java_hash(std::string_view(split.uri))) : Vector());
      batch->label = index;
      job.emit(pick(*batch, places), *inlet);
    }
    inlet->close();
  });
  pass->finish();
  return splits.size();
}

std::size_t run_operator(Job& job, const Node& node, const op::Values& values, const Outlet& out) {
  const Batch rows = pick(values.rows, places_of(node.columns, values.columns));
  job.make_morsels(out, 1, [&](std::size_t, Inlet& inlet) { job.emit(rows, inlet); });
  return 1;
}

}  // namespace galley
