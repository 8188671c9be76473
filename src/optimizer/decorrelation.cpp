#include "optimizer/decorrelation.h"

#include <ranges>

#include "functions/sql_logic.h"
#include "functions/sql_windows.h"
#include "optimizer/conditions.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

using enum op::Join::Kind;

std::optional<Pulled> pull_through_join(const Rel& node, op::Join pairs, const ColumnSet& outer) {
  if (pairs.is_lateral || pairs.keeps_unmatched_right() || pairs.kind == left_single) return std::nullopt;
  if (pairs.condition && !is_safe(pairs.condition)) return std::nullopt;
  std::optional<Pulled> first = pull_tests(node->inputs[0], outer);
  const std::optional<Pulled> second = pull_tests(node->inputs[1], outer);
  if (!first || !second) return std::nullopt;
  Conditions own = conjuncts_of(pairs.condition);
  Conditions of_pairs = second->tests;
  of_pairs.append_range(take_if(own, [&](const ExprPtr& test) { return reads_any(*test, outer); }));
  if (pairs.kind != inner && !of_pairs.empty()) return std::nullopt;
  first->tests.append_range(of_pairs);
  pairs.condition = as_join_condition(own);
  return Pulled{join(std::move(pairs), first->plan, second->plan), std::move(first->tests)};
}

std::vector<op::Join::Key> same_values(const std::vector<Column>& first, const std::vector<Column>& second) {
  std::vector<op::Join::Key> keys;
  for (const auto& [a, b] : std::views::zip(first, second)) keys.push_back({a.id, b.id, op::Join::Key::Nulls::match});
  return keys;
}

class Unnester {
 public:
  explicit Unnester(const Rel& domain) : domain_(domain), outer_(ids_of(domain->columns)) {}

  std::optional<Unnested> of(const Rel& node) const {
    if (!is_correlated(*node, outer_)) {
      Unnested values = fresh_domain();
      return Unnested{join({}, node, values.plan), std::move(values.values)};
    }
    if (node->as<op::Extension>()) return std::nullopt;
    if (const auto* pairs = node->as<op::Join>()) return of_join(node, *pairs);
    if (const auto* both = node->as<op::Union>()) return of_union(node, *both);
    if (const auto* limit = node->as<op::Limit>()) return of_limit(node->input(), *limit);
    const auto* sort = node->as<op::Sort>();
    if (sort && sort->limit) return of_limit(extend(node->input(), op::Sort{sort->order}), {0, sort->limit});
    std::optional<Unnested> input = of(node->input());
    if (!input) return std::nullopt;
    Operator op = localized(node->op, input->values);
    if (auto* groups = std::get_if<op::Aggregate>(&op)) return of_aggregate(std::move(*groups), *std::move(input));
    if (auto* window = std::get_if<op::Window>(&op)) window->partition.append_range(ids_in_order(input->values));
    return Unnested{extend(input->plan, std::move(op)), std::move(input->values)};
  }

 private:
  /// Each use has columns of its own, as the inputs of a join may share none.
  Unnested fresh_domain() const {
    op::Project renamed;
    for (const Column& column : domain_->columns) {
      renamed.definitions.push_back({new_column(column.name, column.type), reference(column)});
    }
    std::vector<Column> values = defined_columns(renamed);
    return {make_node(std::move(renamed), {domain_}, values), values};
  }

  Operator localized(const Operator& op, const std::vector<Column>& values) const {
    Replacements local;
    for (const auto& [outer, value] : std::views::zip(domain_->columns, values)) local[outer.id] = reference(value);
    return with_expressions(op, [&](const ExprPtr& expr) { return substituted(expr, local); });
  }

  Unnested of_aggregate(op::Aggregate groups, Unnested input) const {
    const bool had_keys = !groups.keys.empty();
    groups.keys.append_range(ids_in_order(input.values));
    const Rel grouped = aggregate(std::move(groups), input.plan);
    if (had_keys) return {grouped, std::move(input.values)};
    Unnested all = fresh_domain();
    return {join_with_results({.keys = same_values(all.values, input.values)}, all.plan, grouped), all.values};
  }

  std::optional<Unnested> of_join(const Rel& node, op::Join pairs) const {
    if (pairs.is_lateral || pairs.keeps_unmatched_right()) return std::nullopt;
    const bool needs_right = is_correlated(*node->inputs[1], outer_);
    const bool needs_left = pairs.kind != inner || !needs_right || is_correlated(*node->inputs[0], outer_);
    const std::optional<Unnested> first = needs_left ? of(node->inputs[0]) : Unnested{node->inputs[0]};
    const std::optional<Unnested> second = needs_right ? of(node->inputs[1]) : Unnested{node->inputs[1]};
    if (!first || !second) return std::nullopt;
    if (needs_left && needs_right) {
      // Such a key must be its join's only one.
      if (std::ranges::contains(pairs.keys, op::Join::Key::Nulls::unknown, &op::Join::Key::nulls)) {
        pairs.condition = compare(Meaning::equal, reference(column_at(*first->plan, pairs.keys[0].left)),
                                  reference(column_at(*second->plan, pairs.keys[0].right)));
        pairs.keys.clear();
      }
      pairs.keys.append_range(same_values(first->values, second->values));
    }
    const std::vector<Column>& values = needs_left ? first->values : second->values;
    return Unnested{rebuilt(localized(pairs, values), {first->plan, second->plan}), values};
  }

  std::optional<Unnested> of_union(const Rel& node, op::Union both) const {
    const std::size_t own = both.outputs.size();
    std::vector<Column> values;
    for (const Column& column : domain_->columns) {
      values.push_back(new_column(column.name, column.type));
      both.outputs.push_back({values.back(), {}});
    }
    std::vector<Rel> members;
    for (const Rel& input : node->inputs) {
      const std::optional<Unnested> member = of(input);
      if (!member) return std::nullopt;
      members.push_back(member->plan);
      for (std::size_t i = 0; i < values.size(); ++i) both.outputs[own + i].sources.push_back(member->values[i].id);
    }
    return Unnested{rebuilt(std::move(both), std::move(members)), std::move(values)};
  }

  std::optional<Unnested> of_limit(Rel sorted, const op::Limit& limit) const {
    const Order order = take_order(sorted);
    std::optional<Unnested> input = of(sorted);
    if (!input) return std::nullopt;
    const WindowPtr& function = kernels::row_number();
    const Column number = new_column("row_number", function->result);
    const auto at = [&](std::uint64_t row) {
      const auto most = static_cast<std::uint64_t>(std::numeric_limits<std::int32_t>::max());
      return constant(Value(static_cast<std::int32_t>(std::min(row, most))), number.type);
    };
    Conditions tests{compare(Meaning::greater, reference(number), at(limit.offset))};
    if (limit.count)
      tests.push_back(compare(Meaning::less_or_equal, reference(number), at(limit.offset + *limit.count)));
    const op::Window numbered{.partition = ids_in_order(input->values), .order = order, .calls = {{number, function}}};
    return Unnested{filter(extend(input->plan, numbered), tests), std::move(input->values)};
  }

  Rel domain_;
  ColumnSet outer_;
};

}  // namespace

bool is_correlated(const Node& plan, const ColumnSet& outer) {
  return std::ranges::any_of(outer_columns(plan), [&](ColumnId id) { return outer.contains(id); });
}

std::optional<Pulled> pull_tests(const Rel& plan, const ColumnSet& outer) {
  if (!is_correlated(*plan, outer)) return Pulled{plan, {}};
  if (is_random(plan->op)) return std::nullopt;
  if (const auto* pairs = plan->as<op::Join>()) return pull_through_join(plan, *pairs, outer);
  std::optional<Pulled> input = plan->inputs.size() == 1 ? pull_tests(plan->input(), outer) : std::nullopt;
  if (!input) return std::nullopt;
  if (const auto* tested = plan->as<op::Filter>()) {
    Conditions tests = tests_of(*tested);
    input->plan = filter(
        input->plan, take_if(tests, [&](const ExprPtr& test) { return is_safe(test) && !reads_any(*test, outer); }));
    input->tests.append_range(tests);
    return input;
  }
  if (const auto* project = plan->as<op::Project>()) {
    const auto can_go_first = [&](const op::Definition& made) {
      return is_safe(made.expr) && !reads_any(*made.expr, outer);
    };
    if (!std::ranges::all_of(project->definitions, can_go_first)) return std::nullopt;
    input->plan = extend(input->plan, *project);
    return input;
  }
  const auto* groups = plan->as<op::Aggregate>();
  return groups && !groups->keys.empty() ? pull_through_aggregate(*groups, *std::move(input), outer) : std::nullopt;
}

std::optional<Pulled> pull_through_aggregate(op::Aggregate groups, Pulled input, const ColumnSet& outer) {
  const ColumnSet own = ids_of(input.plan->columns);
  ColumnSet available = outer;
  available.insert_range(groups.keys);
  for (ExprPtr& test : input.tests) {
    if (reads_only(*test, available)) continue;
    const std::optional<Equality> equality = as_equality(*test, own, outer);
    if (!equality || !is_safe(equality->left)) return std::nullopt;
    const Column key = column_for(input.plan, as_key(equality->left), "key");
    if (!std::ranges::contains(groups.keys, key.id)) groups.keys.push_back(key.id);
    test = compare(test->meaning(), reference(key), equality->right);
  }
  return Pulled{aggregate(std::move(groups), input.plan), std::move(input.tests)};
}

std::optional<Unnested> unnest(const Rel& plan, const Rel& domain) { return Unnester(domain).of(plan); }

// Only an aggregate that is never NULL has a value for no rows, so a NULL shows that the partner is missing.
Rel join_with_results(op::Join pairs, const Rel& left_input, const Rel& grouped) {
  op::Aggregate groups = *grouped->as<op::Aggregate>();
  op::Project filled;
  for (op::Aggregate::Call& result : groups.calls) {
    const Value of_none = result_for_no_rows(*result.function);
    if (of_none.is_null()) continue;
    const Column wanted = std::exchange(result.column, new_column(result.column.name, result.column.type));
    const ExprPtr found = reference({result.column.id, "", Type::of(wanted.type.sql)});
    filled.definitions.push_back(
        {wanted, call(kernels::sql_coalesce(wanted.type.sql), {found, constant(of_none, wanted.type)})});
  }
  pairs.kind = left;
  return extend(join(std::move(pairs), left_input, aggregate(std::move(groups), grouped->input())), std::move(filled));
}

}  // namespace galley
