#include <map>
#include <ranges>

#include "functions/operators.h"
#include "functions/sql_geometry.h"
#include "optimizer/conditions.h"
#include "optimizer/optimizer.h"
#include "optimizer/ranges_wanted.h"
#include "optimizer/spatial_calls.h"
#include "plan/number_uses.h"

namespace galley {

// An error of arithmetic shows its numbers, and to carry origins for it would slow every query.
bool needs_origins(const Node& node) {
  bool reads_input = false;
  with_expressions(node.op, [&](const ExprPtr& expr) {
    rewrite(expr, [&](const ExprPtr& part) {
      const auto is_text = [](const ExprPtr& argument) {
        return argument->type.kind >= Kind::string && !argument->is_constant();
      };
      const bool fails_itself = part->is_call() && part->function->effect == Effect::may_fail;
      // Points and H3 cells are strings too.
      const bool checks_place = part->type.kind == Kind::string || part->calls(kernels::checked_latitude());
      reads_input |= fails_itself && (!part->type.sql || checks_place || std::ranges::any_of(part->arguments, is_text));
      reads_input |= is_number_use(*part);
      return part;
    });
    return expr;
  });
  // TDL's table functions read records, while SQL's only take values apart.
  const auto* generate = node.as<op::Generate>();
  reads_input |= generate && generate->span && !generate->outputs.empty() && !generate->outputs.front().type.sql;
  return reads_input || node.as<op::Sorted>() || node.as<op::Unpack>() || node.as<op::Transform>() ||
         node.as<op::Extension>();
}

namespace {

/// Whether the expression is NULL wherever one of its uses as a number is.
bool passes_null_on(const Expr& expr) {
  return std::ranges::all_of(std::views::iota(0UZ, expr.arguments.size()), [&](std::size_t at) {
    const Expr& argument = *expr.arguments[at];
    return !has_number_use(argument) || (!expr.function->parameter(at).takes_null && passes_null_on(argument));
  });
}

/// Takes the tests that the scan can do. Those of the same fields become one, for a reader to put to a dictionary.
void take_tests(op::Scan& scan, Conditions& tests) {
  ColumnSet fields;
  for (const op::Scan::Field& field : scan.fields) fields.insert(field.column.id);
  const auto fits = [&](const ExprPtr& test) {
    return is_safe(test) && reads_only(*test, fields) && reads_any(*test, fields);
  };
  Conditions taken = take_if(tests, [&](const ExprPtr& test) { return fits(test) && !has_number_use(*test); });
  // The rows whose values are not numbers must come out of the scan, to be counted where the test is put again.
  for (const ExprPtr& test : tests) {
    if (fits(test) && passes_null_on(*test))
      taken.push_back(never_null(call(kernels::otherwise(Kind::boolean), {test, constant(Value(true))})));
  }
  std::map<std::vector<ColumnId>, Conditions> by_fields;
  for (const ExprPtr& test : taken) {
    ColumnSet read;
    add_columns_of(*test, read);
    std::vector<ColumnId> sorted(std::from_range, read);
    std::ranges::sort(sorted);
    by_fields[sorted].push_back(test);
  }
  for (const Conditions& same : by_fields | std::views::values) scan.conditions.push_back(all_of(same));
}

/// Gives a scan the ranges of its fields. Returns the columns whose ranges its source enforces.
ColumnSet give_ranges(op::Scan& scan, Ranges ranges) {
  if (ranges.is_empty && !scan.fields.empty()) {
    const auto is_empty = [&](const op::Scan::Field& field) {
      const auto found = ranges.columns.find(field.column.id);
      return found != ranges.columns.end() && found->second.is_empty();
    };
    if (std::ranges::none_of(scan.fields, is_empty)) ranges.columns[scan.fields.front().column.id] = {};
  }
  ColumnSet enforced;
  for (const op::Scan::Field& field : scan.fields) {
    const auto found = ranges.columns.find(field.column.id);
    if (found == ranges.columns.end()) continue;
    scan.ranges.push_back({field.place, std::move(found->second)});
    if (scan.source->enforces(scan.ranges.back())) enforced.insert(field.column.id);
  }
  return enforced;
}

Rel filter_in_turn(Rel input, Conditions tests) {
  // A few tests on all rows cost less than a copy of the survivors after each.
  constexpr std::size_t tests_at_once = 4;
  const Conditions safe = take_if(tests, is_safe);
  for (const auto& some : safe | std::views::chunk(tests_at_once)) input = filter(input, {std::from_range, some});
  for (const ExprPtr& test : tests) input = filter(input, {test});
  return input;
}

class Placer {
 public:
  explicit Placer(const OptimizerOptions& options) : options_(options) {}

  /// The node's rows outside `wanted` will be dropped above it.
  Rel place(const Rel& node, bool wants_origins, const Ranges& wanted) const {
    // Only TDL's groups have origins: those of their first rows.
    const auto* groups = node->as<op::Aggregate>();
    wants_origins = (wants_origins && (!groups || groups->keeps_order)) || needs_origins(*node);
    if (node->as<op::Scan>()) return place_in_scan(*node, wants_origins, wanted, {}, node->columns);
    const auto* tested = node->as<op::Filter>();
    const bool has_tests = tested && !tested->condition->is_random;
    if (has_tests && node->input()->as<op::Scan>()) {
      return place_in_scan(*node->input(), wants_origins, passing_through(*tested, wanted), tests_of(*tested),
                           node->columns);
    }
    std::vector<Rel> inputs = node->inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = place(inputs[i], wants_origins, options_.pushes_down ? wanted_of_input(*node, i, wanted) : Ranges());
    }
    if (has_tests) return select(filter_in_turn(inputs[0], tests_of(*tested)), node->columns);
    Operator op = node->op;
    if (auto* join = std::get_if<op::Join>(&op); join && join->condition && join->condition->may_fail && !join->mark) {
      // AND goes on after a NULL.
      Conditions tests = conjuncts_of(join->condition);
      std::transform(tests.begin(), tests.end() - 1, tests.begin(), two_valued);
      join->condition = all_of(tests);
    }
    return make_node(std::move(op), std::move(inputs), node->columns);
  }

 private:
  /// A scan with these tests in it or over it.
  Rel place_in_scan(const Node& node, bool wants_origins, const Ranges& wanted, Conditions tests,
                    const std::vector<Column>& columns) const {
    op::Scan scan = *node.as<op::Scan>();
    scan.wants_origins = wants_origins;
    const SourceMetadata& metadata = scan.source->metadata();
    const bool deals = has_column(node, scan.partition.id) && scan.partitions > 1;
    const bool is_pinned = deals && !metadata.own_partitions && options_.pinned_dealings.contains(scan.partition.id);
    if (options_.pushes_down && !is_pinned) {
      if (metadata.applies_filters && !deals) scan.boxes.append_range(boxes_of(tests, scan));
      push_ranges(scan, wanted, tests);
    }
    if (metadata.applies_filters && !deals) take_tests(scan, tests);
    if (tests.empty()) return make_node(std::move(scan), {}, columns);
    return select(filter_in_turn(make_node(std::move(scan), {}, node.columns), std::move(tests)), columns);
  }

  /// Takes out the tests that the source's ranges then stand for.
  static void push_ranges(op::Scan& scan, const Ranges& wanted, Conditions& tests) {
    std::vector<Ranges> parts(std::from_range, tests | std::views::transform(ranges_of));
    parts.push_back(wanted);
    const ColumnSet enforced = give_ranges(scan, Ranges::in_all(parts));
    const auto is_enforced = [&](ColumnId column) { return enforced.contains(column); };
    Conditions left;
    for (const auto& [test, ranges] : std::views::zip(tests, parts)) {
      const bool is_done =
          ranges.is_exact && !ranges.is_empty && std::ranges::all_of(ranges.columns | std::views::keys, is_enforced);
      if (!is_done) left.push_back(test);
    }
    tests = std::move(left);
  }

  const OptimizerOptions& options_;
};

}  // namespace

Rel place_tests(const Rel& plan, const OptimizerOptions& options) {
  return Placer(options).place(plan, options.wants_origins, {});
}

}  // namespace galley
