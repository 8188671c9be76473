#include <algorithm>
#include <ranges>

#include "optimizer/memo.h"
#include "optimizer/same_order.h"
#include "optimizer/source_rules.h"
#include "plan/body.h"
#include "plan/extension.h"

namespace galley {
namespace {

using enum Distribution::Form;

/// Whether rows that are the same in these columns are on one worker.
bool keeps_together(const Distribution& distribution, const std::vector<ColumnId>& columns) {
  const auto is_among = [&](ColumnId id) { return std::ranges::contains(columns, id); };
  return distribution.form == single || ((distribution.form == hashed || distribution.form == partitioned) &&
                                         std::ranges::all_of(distribution.columns, is_among));
}

/// The traits under other names for their columns, if those are what is wanted.
Traits renamed_for(const Traits& wanted, Traits traits, const std::function<bool(ColumnId, ColumnId)>& are_equal) {
  const auto rename = [&](ColumnId& id, ColumnId other) { id = are_equal(id, other) ? other : id; };
  for (auto&& [key, other] : std::views::zip(traits.order, wanted.order)) rename(key.column, other.column);
  for (auto&& [id, other] : std::views::zip(traits.distribution.columns, wanted.distribution.columns))
    rename(id, other);
  return traits;
}

std::optional<Distribution> distribution_of_join(const op::Join& join, const Distribution& left,
                                                 const Distribution& right) {
  if (left.form == single && right.form == single) return left;
  // Each worker would take a broadcast row for unmatched, or match it again.
  if (right.form == broadcast)
    return left.form != broadcast && !join.keeps_unmatched_right() ? std::optional(left) : std::nullopt;
  if (left.form == broadcast)
    return join.gives_right() && !join.keeps_unmatched_left() && !join.nearest ? std::optional(right) : std::nullopt;
  const auto are_key = [&](ColumnId a, ColumnId b) {
    return std::ranges::any_of(join.keys, [&](const op::Join::Key& key) {
      return key.left == a && key.right == b && key.nulls != op::Join::Key::Nulls::unknown;
    });
  };
  if (left.form != hashed || right.form != hashed || !std::ranges::equal(left.columns, right.columns, are_key))
    return std::nullopt;
  return !join.keeps_unmatched_right() ? left : !join.keeps_unmatched_left() ? right : Distribution();
}

class Deliverer {
 public:
  Deliverer(const Group& group, std::span<const Traits> inputs, const Traits& wanted, std::size_t workers)
      : group_(group), inputs_(inputs), wanted_(wanted), is_local_(workers == 1) {}

  using Result = std::optional<Traits>;

  Result operator()(const op::Scan& scan) const { return Traits{order_of(scan)}; }
  Result operator()(const op::Values& /*values*/) const { return Traits{{}, on_one()}; }
  Result operator()(const op::Kept& /*kept*/) const { return Traits{}; }
  Result operator()(const op::Sorted& sorted) const { return Traits{sorted.order, input().distribution}; }
  Result operator()(const op::Expand& /*expand*/) const { return Traits{{}, input().distribution}; }
  Result operator()(const op::Exchange& exchange) const { return Traits{exchange.order, exchange.distribution}; }

  Result operator()(const op::Project& project) const {
    const auto renamed = [&](bool is_for_order) {
      return renamed_for(wanted_, input(), [&](ColumnId source, ColumnId id) {
        return std::ranges::any_of(project.definitions, [&](const op::Definition& made) {
          const Expr& value = is_for_order ? *with_same_order(*made.expr) : *made.expr;
          return made.column.id == id && value.is_column() && value.column == source;
        });
      });
    };
    return Traits{renamed(true).order, renamed(false).distribution};
  }

  Result operator()(const op::Union& /*both*/) const { return Traits{{}, are_single() ? on_one() : Distribution()}; }

  Result operator()(const op::Extension& extension) const {
    if (is_local_ || are_single()) return Traits{{}, on_one()};
    const bool repeats_rows =
        std::ranges::any_of(inputs_, [](const Traits& traits) { return traits.distribution.form == broadcast; });
    return repeats_rows || extension.node->needs_all_rows() ? std::nullopt : Result(Traits{});
  }

  Result operator()(const op::Join& join) const {
    const std::optional<Distribution> distribution =
        is_local_ || join.is_lateral ? input().distribution
                                     : distribution_of_join(join, input().distribution, inputs_[1].distribution);
    if (!distribution) return std::nullopt;
    const Traits traits{join.method == op::Join::Method::merge ? input().order : Order(), *distribution};
    return renamed_for(wanted_, traits, [&](ColumnId a, ColumnId b) {
      return join.kind == op::Join::Kind::inner && std::ranges::any_of(join.keys, [&](const op::Join::Key& key) {
               return std::minmax(key.left, key.right) == std::minmax(a, b);
             });
    });
  }

  Result operator()(const op::Aggregate& aggregate) const {
    if (!group_.is_partial && !has_together(aggregate.keys)) return std::nullopt;
    if (aggregate.method != op::Aggregate::Method::streaming) return Traits{{}, input().distribution};
    return Traits{input().order | std::views::take(aggregate.keys.size()) | std::ranges::to<Order>(),
                  input().distribution};
  }

  Result operator()(const op::Sort& sort) const {
    if (sort.limit && !group_.is_partial && !has_together({})) return std::nullopt;
    return Traits{sort.order, input().distribution};
  }

  Result operator()(const op::Limit& /*limit*/) const {
    return group_.is_partial || has_together({}) ? Result(input()) : std::nullopt;
  }
  Result operator()(const op::Window& window) const {
    return has_together(window.partition) ? Result(input()) : std::nullopt;
  }

  Result operator()(const op::Sample& /*sample*/) const { return unordered_if(group_.is_partial || has_together({})); }
  Result operator()(const op::Cluster& cluster) const { return by_partition(cluster); }
  Result operator()(const op::Transform& transform) const { return by_partition(transform); }

  /// The others take each row by itself.
  Result operator()(const auto& /*op*/) const { return input(); }

 private:
  const Traits& input() const { return inputs_.front(); }
  Distribution on_one() const { return {is_local_ ? any : single}; }
  bool are_single() const {
    return std::ranges::all_of(inputs_, [](const Traits& traits) { return traits.distribution.form == single; });
  }
  bool has_together(const std::vector<ColumnId>& columns) const {
    return is_local_ || keeps_together(input().distribution, columns);
  }
  Result unordered_if(bool can_run) const { return can_run ? Result(Traits{{}, input().distribution}) : std::nullopt; }
  Result by_partition(const Operator& op) const {
    const std::optional<Distribution> needed = placement_by_partition(op);
    return unordered_if(!needed || has_together({}) || input().distribution == *needed);
  }

  const Group& group_;
  std::span<const Traits> inputs_;
  const Traits& wanted_;
  bool is_local_;
};

}  // namespace

std::optional<Distribution> placement_by_partition(const Operator& op) {
  if (const auto* cluster = std::get_if<op::Cluster>(&op))
    return Distribution::by_partition(cluster->partition, cluster->partitions);
  const auto* transform = std::get_if<op::Transform>(&op);
  if (!transform || !transform->body->not_parallel) return std::nullopt;
  return Distribution::by_partition(transform->partition.id, transform->partitions);
}

std::optional<Traits> delivered_by(const Operator& op, const Group& group, std::span<const Traits> inputs,
                                   const Traits& wanted, std::size_t workers) {
  std::optional<Traits> traits = std::visit(Deliverer(group, inputs, wanted, workers), op);
  if (!traits) return std::nullopt;
  const auto is_gone = [&](ColumnId id) { return !has_column(*group.representative(), id); };
  traits->order.erase(std::ranges::find_if(traits->order, is_gone, &SortKey::column), traits->order.end());
  if (std::ranges::any_of(traits->distribution.columns, is_gone)) traits->distribution = {};
  return traits;
}

}  // namespace galley
