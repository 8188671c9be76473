#pragma once

#include <vector>

#include "plan/expr.h"

// The physical properties of rows, which a plan can ask of its inputs. Sort and Exchange enforce them.
namespace galley {

struct SortKey {
  ColumnId column = 0;
  bool descending = false;
  bool nulls_first = true;

  auto operator<=>(const SortKey&) const = default;
};

/// It holds for the rows of each worker.
using Order = std::vector<SortKey>;

/// Which worker of a cluster has which rows.
struct Distribution {
  enum class Form {
    any,        ///< Each row is on some one worker.
    single,     ///< All are on the first.
    hashed,     ///< By the hash of `columns`, in that order. Rows that are the same in them are together.
    broadcast,  ///< Every worker has them all.
    /// Each worker has a range of TDL's `partitions`, whose numbers are in the one column, and the first has the first.
    partitioned,
  };

  Form form = Form::any;
  std::vector<ColumnId> columns;
  std::int32_t partitions = 0;

  /// Where the rows of each partition are together.
  static Distribution by_partition(ColumnId column, std::int32_t partitions) {
    return partitions > 1 ? Distribution{Form::partitioned, {column}, partitions} : Distribution{Form::single};
  }

  auto operator<=>(const Distribution&) const = default;
};

struct Traits {
  Order order;
  Distribution distribution;

  auto operator<=>(const Traits&) const = default;

  /// Whether rows with these traits will do where `wanted` is asked for. It is a partial order.
  bool satisfies(const Traits& wanted) const;
};

}  // namespace galley
