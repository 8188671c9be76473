#include "operations/partitioning.h"

#include "functions/operators.h"
#include "operations/coercions.h"
#include "operations/unions.h"

namespace galley {

void place_by_key(Stream& stream, std::int32_t partitions) {
  stream.partitions = std::max(partitions, 1);
  stream.partition = stream.define(
      "partition", stream.partitions == 1 ? constant(Value(0))
                                          : call(kernels::partition_of_hash(),
                                                 {hash_of(reference(stream.key)), constant(Value(partitions))}));
  stream.group = stream.key;
  stream.placed_by_key = true;
  stream.in_partition_order = stream.partitions == 1;
}

void spread(Stream& stream, std::int32_t partitions) {
  if (partitions > 1) {
    stream.partition = new_column("partition", {Kind::int32, false});
    stream.apply(op::Deal{stream.partition, partitions});
    stream.group.reset();
  } else if (stream.partitions > 1) {
    if (stream.group || !stream.in_partition_order) stream.order_by_partition();
    stream.partition = stream.define("partition", constant(Value(0)));
  }
  stream.partitions = std::max(partitions, 1);
  stream.placed_by_key = false;
  stream.in_partition_order = true;
}

Stream choose_partitions(const Stream& stream, const std::vector<std::int32_t>& numbers) {
  // A row has one partition, so the n-th mention of each number needs a copy of the rows of its own.
  const std::vector<std::int32_t> none(static_cast<std::size_t>(stream.partitions), -1);
  std::vector renumberings(1, none);
  std::vector<std::size_t> mentions(none.size());
  for (std::int32_t place = 0; const std::int32_t number : numbers) {
    if (mentions[number] == renumberings.size()) renumberings.push_back(none);
    renumberings[mentions[number]++][number] = place++;
  }
  std::vector<Stream> copies;
  for (std::vector<std::int32_t>& renumbering : renumberings) {
    Stream& copy = copies.emplace_back(stream);
    const ExprPtr renumbered =
        call(kernels::renumber_partitions(std::move(renumbering)), {reference(stream.partition)});
    copy.apply(op::Filter{is_not_null_value(renumbered)});
    copy.partition = copy.define("partition", renumbered);
  }
  Stream chosen = append_rows(std::move(copies));
  chosen.partitions = static_cast<std::int32_t>(numbers.size());
  chosen.placed_by_key = false;
  chosen.in_partition_order = numbers.size() <= 1;
  return chosen;
}

}  // namespace galley
