#include "optimizer/conditions.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

Rel decide_limit(const Match& match, const op::Limit& limit) {
  if (limit.count == 0) return no_rows(match.node->columns);
  const bool cuts_nothing = !limit.count || match.metadata.facts(match.input()).has_at_most(*limit.count);
  return limit.offset == 0 && cuts_nothing ? match.input() : nullptr;
}

Rel limit_before_project(const Match& match, const op::Limit& limit, const op::Project& project) {
  return is_random(project) ? nullptr : with_inputs(match.input(), {extend(match.below(), limit)});
}

Rel limit_into_sort(const Match& match, const op::Limit& limit, const op::Sort& sort) {
  const std::optional<std::uint64_t> wanted = rows_read(limit);
  if (!wanted || (sort.limit && *sort.limit <= *wanted)) return nullptr;
  return extend(extend(match.below(), op::Sort{sort.order, wanted}), limit);
}

/// The Limit over its input, of which the first `count` inputs are limited too.
Rel limit_inputs(const Match& match, const op::Limit& limit, std::size_t count) {
  const std::optional<std::uint64_t> wanted = rows_read(limit);
  std::vector<Rel> inputs = match.input()->inputs;
  for (Rel& input : std::span(inputs).first(count)) {
    if (wanted && !match.metadata.facts(input).has_at_most(*wanted)) input = extend(input, op::Limit{0, wanted});
  }
  return inputs == match.input()->inputs ? nullptr : extend(with_inputs(match.input(), std::move(inputs)), limit);
}

Rel limit_into_union(const Match& match, const op::Limit& limit, const op::Union& /*both*/) {
  return limit_inputs(match, limit, match.input()->inputs.size());
}

// Each left row gives at least one row. Unsound for a join that can drop some. A subquery is made a join first, as that
// may need its outer rows twice.
Rel limit_into_left_join(const Match& match, const op::Limit& limit, const op::Join& join) {
  using enum op::Join::Kind;
  const bool keeps_all = join.kind == left || join.kind == left_single || join.kind == mark;
  return keeps_all && !join.keeps_order && !join.is_lateral ? limit_inputs(match, limit, 1) : nullptr;
}

}  // namespace

Rules limit_rules() {
  return {
      rule("DecideLimit", decide_limit),
      rule("LimitBeforeProject", limit_before_project),
      rule("LimitIntoSort", limit_into_sort),
      rule("LimitIntoUnion", limit_into_union),
      rule("LimitIntoLeftJoin", limit_into_left_join),
  };
}

}  // namespace galley
