#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "data/batch.h"
#include "plan/expr.h"
#include "spi/aggregate.h"
#include "spi/field_parser.h"
#include "spi/source.h"

// A plan is a tree of nodes, each of which gives rows in a definite order. A node's output is any choice of the columns
// that it defines and, unless it says otherwise, those of its inputs. A record's key and partition are columns too.
namespace galley {

struct Body;
struct Node;
using Rel = std::shared_ptr<const Node>;

/// Everything that walks a plan recurses, so a deeper one is refused.
inline constexpr std::uint32_t max_plan_depth = 4000;

/// Visits a variant with one lambda for each alternative.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

namespace op {

/// Reads a source.
struct Scan {
  struct Field {
    Column column;
    std::size_t place;
  };

  std::shared_ptr<const Source> source;
  std::string description;
  std::vector<Field> fields;
  /// The source's own partition, or else the rows dealt into `partitions`.
  Column partition;
  std::int32_t partitions = 1;
  /// The hash of the URI of each row's file.
  Column source_hash;
};

/// Rows that the plan itself holds.
struct Values {
  std::vector<Column> columns;
  Batch rows;
};

struct Filter {
  ExprPtr condition;
};

struct Definition {
  Column column;
  ExprPtr expr;
};

/// Computes columns. A definition may use those before it.
struct Project {
  std::vector<Definition> definitions;
};

/// Reads several fields out of a text in one pass.
struct Unpack {
  struct Field {
    Column column;
    std::string name;
  };

  FieldParserPtr parser;
  ColumnId text = 0;
  std::vector<Field> fields;
  Span span;
};

/// Spreads rows evenly over partitions. The same input is always dealt the same way.
struct Deal {
  Column partition;
  std::int32_t partitions = 1;
};

/// Its inputs in turn. Only the columns that it defines come out.
struct Union {
  struct Output {
    Column column;
    /// One from each input.
    std::vector<ColumnId> sources;
  };

  std::vector<Output> outputs;
};

/// Pairs the rows whose keys are the same value, so NULL matches NULL. The inputs have no column in common.
struct Join {
  enum class Kind { inner, left, right, full, left_anti };

  Kind kind = Kind::inner;
  ColumnId left_key = 0;
  ColumnId right_key = 0;
};

/// A row for each different combination of the keys. Only those and the results come out.
struct Aggregate {
  struct Call {
    Column column;
    const AggregateFunction* function;
    std::vector<ColumnId> arguments;
  };

  std::vector<ColumnId> keys;
  std::vector<Call> calls;
};

/// Each row as many times as a Long says.
struct Repeat {
  ColumnId times = 0;
};

/// The `count` rows with the least Doubles in `rank`, in their order.
struct Sample {
  ColumnId rank = 0;
  std::uint64_t count = 0;
};

/// Puts the rows in order of partition, and within one makes rows with the same `group` adjacent.
struct Cluster {
  ColumnId partition = 0;
  std::optional<ColumnId> group;
};

/// Runs procedural code over the rows of each partition. A column of the input that it passes on is that of the row
/// that was current at the YIELD.
struct Transform {
  std::shared_ptr<const Body> body;
  /// One for each of the body's inputs and outputs.
  std::vector<ColumnId> inputs;
  std::vector<Column> outputs;
  Column partition;
  std::int32_t partitions = 1;
  /// To be shown with an error.
  std::optional<ColumnId> key;
  /// Tells its random numbers from those of other steps.
  std::uint32_t salt = 0;
};

/// Marks a named data set, which several plans may come to share.
struct Named {
  std::string name;
};

/// The rows of a `Named` node, computed once and kept. It has no input, so that no rule reaches into it.
struct Kept {
  Rel named;
};

}  // namespace op

using Operator = std::variant<op::Scan, op::Values, op::Filter, op::Project, op::Unpack, op::Deal, op::Union, op::Join,
                              op::Aggregate, op::Repeat, op::Sample, op::Cluster, op::Transform, op::Named, op::Kept>;

struct Node {
  Operator op;
  std::vector<Rel> inputs;
  std::vector<Column> columns;
  /// The size of the sources under it. No rule changes it, so every plan of a join builds on the same side.
  std::uint64_t source_bytes = 0;
  std::uint32_t depth = 1;

  const Rel& input() const { return inputs.front(); }

  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&op);
  }
};

Rel make_node(Operator op, std::vector<Rel> inputs, std::vector<Column> columns);

/// A node that gives the columns of its one input and those that it defines.
Rel extend(Rel input, Operator op);

/// The node over other inputs, which have the columns that it needs.
Rel with_inputs(const Rel& node, std::vector<Rel> inputs);

/// Just these columns of `input`, in this order.
Rel select(Rel input, std::vector<Column> columns);

/// The columns that an operator makes, in its own order.
std::vector<Column> defined_columns(const Operator& op);

/// Adds the columns that an operator reads.
void add_columns_read(const Operator& op, ColumnSet& columns);

ColumnSet ids_of(const std::vector<Column>& columns);

/// Where each of `wanted` is among `columns`.
std::vector<std::size_t> places_of(const std::vector<Column>& wanted, const std::vector<Column>& columns);
std::size_t place_of(ColumnId id, const std::vector<Column>& columns);

}  // namespace galley
