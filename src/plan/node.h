#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "data/batch.h"
#include "plan/expr.h"
#include "plan/traits.h"
#include "spi/aggregate.h"
#include "spi/field_parser.h"
#include "spi/source.h"
#include "spi/table_function.h"
#include "spi/window.h"

// A plan is a tree of nodes, each of which gives rows in a definite order. A node's output is any choice of the columns
// that it defines and, unless it says otherwise, those of its inputs. A record's key and partition are columns too.
// A column's type says whether it can be NULL at that node: an outer join passes columns on, and adds NULLs to them.
namespace galley {

struct Body;
class ExtensionNode;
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
  /// Only rows that pass them all come out. None can fail or is random, and they read only `fields`. There are none if
  /// `partition` is read, since dealing counts the rows.
  std::vector<ExprPtr> conditions;
  /// What the conditions, or those above the scan, imply. Those that the source enforces are conditions themselves.
  std::vector<FieldRanges> ranges;
  std::vector<FieldBox> boxes;
  /// As in a `ScanRequest`.
  std::vector<SortedField> order;
  std::optional<std::uint64_t> limit;
  bool wants_origins = true;
  /// If the source is a part of a larger one, the number there of its first split, and how many that has.
  std::uint64_t first_split = 0;
  std::optional<std::uint64_t> all_splits;
};

/// Checks that the rows are in the order that their source declares.
struct Sorted {
  Order order;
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

/// Pairs the rows whose keys are the same value and for which the condition is TRUE. The inputs have no column in
/// common.
struct Join {
  enum class Kind {
    inner,
    left,
    right,
    full,
    left_anti,    ///< The left rows that have no partner.
    left_semi,    ///< Those that have one, each once.
    left_single,  ///< As `left`, but a second partner is an error: a scalar subquery.
    /// Each left row once, with `mark`: the OR of the condition over the rows with its keys, so TRUE, FALSE or NULL.
    mark,
  };

  struct Key {
    enum class Nulls {
      differ,
      match,
      /// A NULL on either side counts as a condition that is NULL. Only for a mark join's one key, with no condition.
      unknown,
    };

    ColumnId left = 0;
    ColumnId right = 0;
    Nulls nulls = Nulls::differ;
  };

  enum class Method {
    undecided,  ///< Runs as `hash`, or without keys as `nested_loop`.
    hash,
    /// Both inputs ascend by the keys, NULLs first, and so does the result by the left ones. The right input is held.
    /// For inner, left, semi and anti joins.
    merge,
    nested_loop,  ///< It has no keys.
    /// It has no keys, and an index finds the pairs for the first part of its condition, which means `covers_point` or
    /// `within_distance` and whose arguments are columns and constants.
    spatial,
  };

  /// Leaves a left row only its nearest partners, the nearest first, and of equally near ones the first. The join is
  /// inner, its whole condition means `within_distance`, and no rule may change which rows its right input has.
  struct Nearest {
    std::uint32_t count = 1;
    /// An Integer, from 1.
    Column rank;
  };

  Kind kind = Kind::inner;
  std::vector<Key> keys;
  /// May be null. It is evaluated only for pairs whose keys match.
  ExprPtr condition;
  std::optional<Column> mark;
  std::optional<Nearest> nearest;
  /// Whether expressions in the right input read columns of the left, so that it runs anew for each left row. Such a
  /// join has no keys, and is not `right` or `full`.
  bool is_lateral = false;
  Method method = Method::undecided;
  /// Which input is held, while the other streams past it.
  bool builds_left = false;
  /// For TDL, where the order of rows decides how they are dealt: no rule and no lack of memory may change it.
  bool keeps_order = false;
  /// Of a scalar subquery, for its error.
  Span span;

  bool gives_right() const { return kind <= Kind::full || kind == Kind::left_single; }
  bool keeps_unmatched_left() const { return kind != Kind::inner && kind != Kind::right && kind != Kind::left_semi; }
  bool keeps_unmatched_right() const { return kind == Kind::right || kind == Kind::full; }
};

/// A row for each different combination of the keys, or without keys always one row. Only the keys and the results come
/// out. Keys are the same if their cells are, and NULL is the same as NULL.
struct Aggregate {
  struct Call {
    Column column;
    AggregatePtr function;
    std::vector<ColumnId> arguments;
    /// A Boolean. Only the rows for which it is TRUE count.
    std::optional<ColumnId> filter;
  };

  enum class Step {
    whole,
    partial,  ///< Each call gives its state.
    final,    ///< Each call's one argument is a state.
  };

  enum class Method {
    undecided,  ///< Runs as `hash`.
    hash,
    streaming,  ///< The rows of a group are adjacent, and the groups come out in their order.
  };

  std::vector<ColumnId> keys;
  std::vector<Call> calls;
  Step step = Step::whole;
  Method method = Method::undecided;
  /// As for a join.
  bool keeps_order = false;
};

/// Each row once for every variant, in no definite order: grouping sets, and DISTINCT in several aggregates.
struct Expand {
  struct Output {
    Column column;
    /// For each variant a column of the input, or a constant.
    std::vector<ExprPtr> values;
  };

  std::vector<Output> outputs;
  std::size_t variants = 1;
};

/// Rows that the order cannot tell apart stay as they were.
struct Sort {
  Order order;
  /// Only so many of the first rows come out.
  std::optional<std::uint64_t> limit;
};

struct Limit {
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> count;
};

/// Adds to each row what functions make of the rows around it.
struct Window {
  struct Bound {
    enum class Form {
      unbounded,
      rows,   ///< `offset` rows on, or back if it is negative.
      peers,  ///< The first or the last of the row's peers.
      /// The first or the last row whose one order key is not before or after `value`, a column of the key's kind. If
      /// the row's own key is NULL it is as `peers`.
      value,
    };

    Form form = Form::unbounded;
    std::int64_t offset = 0;
    ColumnId value = 0;
  };

  struct Call {
    Column column;
    std::variant<WindowPtr, AggregatePtr> function;
    std::vector<ColumnId> arguments;
    Bound begin, end;
    /// As for an aggregate.
    std::optional<ColumnId> filter;
  };

  std::vector<ColumnId> partition;
  Order order;
  std::vector<Call> calls;
  /// Whether the rows of a partition come adjacent and in `order`, and stay so. Otherwise it sorts them itself.
  bool is_sorted = false;
};

/// Each row once for every row that a table function makes of it.
struct Generate {
  TableFunctionPtr function;
  std::vector<ColumnId> arguments;
  /// One for each of the function's columns.
  std::vector<Column> outputs;
  /// Whether a row of which it makes none comes once, with NULLs.
  bool is_outer = false;
  Span span;
};

/// Moves rows between the workers of a cluster.
struct Exchange {
  Distribution distribution;
  /// That of the input, if it is to be kept by merging.
  Order order;
  /// An estimate of what it moves.
  double bytes = 0;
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
  std::int32_t partitions = 1;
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
  /// In a task of a cluster, the first partition that it runs for. Its last is the one before `partitions`.
  std::int32_t first_partition = 0;
};

/// Marks a named data set, which several plans may come to share.
struct Named {
  std::string name;
};

/// The rows of a `Named` node, computed once and kept. It has no input, so that no rule reaches into it.
struct Kept {
  Rel named;
};

/// A plug-in's node.
struct Extension {
  std::shared_ptr<const ExtensionNode> node;
  /// What it needs of its inputs.
  std::vector<ColumnId> reads;
  std::vector<Column> outputs;
};

}  // namespace op

using Operator =
    std::variant<op::Scan, op::Values, op::Filter, op::Project, op::Unpack, op::Deal, op::Union, op::Join,
                 op::Aggregate, op::Repeat, op::Sample, op::Cluster, op::Transform, op::Named, op::Kept, op::Sorted,
                 op::Expand, op::Sort, op::Limit, op::Window, op::Generate, op::Exchange, op::Extension>;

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

/// The operator with each of its expressions through `change`.
Operator with_expressions(Operator op, const std::function<ExprPtr(const ExprPtr&)>& change);

/// The columns that a plan reads and does not have: those of the left input of a lateral join around it. Only
/// expressions of Filter, Project and Join can read such columns.
ColumnSet outer_columns(const Node& plan);

ColumnSet ids_of(const std::vector<Column>& columns);
std::vector<ColumnId> ids_in_order(std::span<const Column> columns);

/// Where each of `wanted` is among `columns`.
std::vector<std::size_t> places_of(const std::vector<Column>& wanted, const std::vector<Column>& columns);
std::size_t place_of(ColumnId id, const std::vector<Column>& columns);
/// With the type that it has at this node, which must have it.
const Column& column_at(const Node& node, ColumnId id);

}  // namespace galley
