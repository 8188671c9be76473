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
  };

  Form form = Form::any;
  std::vector<ColumnId> columns;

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
