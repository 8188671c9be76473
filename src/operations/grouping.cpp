// The operations that give one record for each group.
#include "functions/aggregates.h"
#include "operations/operation.h"
#include "operations/partitioning.h"

namespace galley {
namespace {

void count_by_key(Stream& stream, const Operation::Call& /*call*/) {
  const Column count = new_column("_count", kernels::count_rows()->result);
  stream.aggregate({stream.key}, {{count, kernels::count_rows(), {}}});
  stream.set_attributes(RecordType::columnar, {{count.name, reference(count)}});
  stream.declared = {count.name};
  place_by_key(stream, stream.partitions);
  stream.group.reset();
}

}  // namespace

void add_grouping(Operations& operations) {
  operations.add("countByKey", {.name = "countByKey", .doc = "Counts the records of each key.", .apply = count_by_key});
}

}  // namespace galley
