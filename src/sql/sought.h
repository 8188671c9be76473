#pragma once

#include "sql/binder.h"
#include "sql/syntax.h"

// A table is opened before its query can be bound, so what the query wants of it is guessed from the syntax.
namespace galley::sql {

struct SoughtValue {
  /// Empty if the column is named by itself.
  std::string table;
  SourceHandle::Comparison comparison;
};

/// The parts of a WHERE that compare a column with a literal or a parameter.
std::vector<SoughtValue> sought_by(const Expr& where, Environment& environment);

/// Those that can be meant for the relation. A join passes them all on.
std::vector<SoughtValue> sought_in(const Relation& relation, std::vector<SoughtValue> sought);

std::vector<SourceHandle::Comparison> comparisons_of(const std::vector<SoughtValue>& sought);

}  // namespace galley::sql
