// Searches the memo from the top down. A group is asked for its cheapest plan with some traits and under a bound, so an
// alternative is given up as soon as its inputs so far cost more than the best plan that is known.
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/random.h"
#include "optimizer/optimizer.h"

namespace galley {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

class CostPlanner {
 public:
  CostPlanner(const OptimizerOptions& options, const Knowledge& knowledge)
      : options_(options),
        knowledge_(knowledge),
        metadata_(providers_of(options, knowledge)),
        memo_(metadata_),
        planning_{memo_,
                  metadata_,
                  options.workers,
                  options.pushes_down,
                  [this](double cost, std::uint64_t salt) { return shaken(cost, salt); },
                  [this](const Rel& plan) -> Group& { return insert(plan); }} {}

  Optimized run(const Rel& plan) {
    Group& root = insert(plan);
    const Traits wanted{{}, options_.workers > 1 ? options_.placement : Distribution()};
    require(best(root, wanted, unbounded) != nullptr, "a plan has no way to run");
    result_.plan = extract(root, wanted, plan->columns);
    if (options_.prints_memo) result_.memo = print_memo(memo_);
    return std::move(result_);
  }

 private:
  Group& insert(const Rel& plan) {
    for (const Exploration& exploration : knowledge_.explorations) {
      Group* const group = exploration.insert(plan, planning_);
      if (!group) continue;
      if (options_.on_rule) options_.on_rule(exploration.name);
      return *group;
    }
    const auto* join = plan->as<op::Join>();
    std::vector<Rel> inputs = plan->inputs;
    for (Rel& input : std::span(inputs).first(join && join->is_lateral ? 1 : inputs.size()))
      input = insert(input).representative();
    return memo_.add(make_node(plan->op, std::move(inputs), plan->columns));
  }

  double shaken(double cost, std::uint64_t salt) const {
    if (options_.shaken_costs == 0) return cost;
    constexpr std::uint32_t steps = 13;
    return std::ldexp(cost, static_cast<int>(Random(options_.shaken_costs, salt).below(steps)) - 6);
  }

  /// Null if no plan costs less than the bound.
  const Attempt* best(Group& group, const Traits& wanted, double bound) {
    Group::Search& search = group.searches[wanted];
    if (!search.winner && search.floor < bound) {
      // A search that failed is likely to be asked again with a little more room, so the second has no bound.
      search.floor = search.floor > 0 ? unbounded : bound;
      look_for_best(group, wanted, search);
    }
    return search.winner && search.attempts[*search.winner].cost < bound ? &search.attempts[*search.winner] : nullptr;
  }

  void look_for_best(Group& group, const Traits& wanted, Group::Search& search) {
    std::vector<Candidate> candidates;
    for (const Rel& node : group.expressions) {
      for (const Implementation& rule : knowledge_.implementations)
        rule.offer({group, node, wanted, planning_}, candidates);
    }
    search.attempts.clear();
    double bound = search.floor;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      Attempt attempt{std::move(candidates[index])};
      if (!try_out(attempt, group, wanted, bound, scrambled(group.number) + index)) continue;
      if (attempt.is_complete && attempt.cost < bound) {
        bound = attempt.cost;
        if (!options_.prints_memo) search.attempts.clear();
        search.winner = search.attempts.size();
      } else if (!options_.prints_memo) {
        continue;
      }
      search.attempts.push_back(std::move(attempt));
    }
  }

  /// False if it cannot give what is wanted.
  bool try_out(Attempt& attempt, const Group& group, const Traits& wanted, double bound, std::uint64_t salt) {
    const Candidate& candidate = attempt.candidate;
    const auto workers = static_cast<double>(options_.workers);
    std::vector<Volume> volumes;
    volumes.reserve(candidate.inputs.size());
    for (const Candidate::Input& input : candidate.inputs) volumes.push_back(input.group->volume);
    // No way to spread the work costs less than this.
    attempt.cost = shaken(own_cost(candidate.op, volumes, group.volume), salt) / workers;

    std::vector<Traits> traits;
    double of_inputs = 0;
    for (const Candidate::Input& input : candidate.inputs) {
      const Attempt* const below = best(*input.group, input.wanted, bound - attempt.cost);
      if (!below) return bound < unbounded;
      attempt.cost += below->cost;
      of_inputs += below->cost;
      traits.push_back(below->delivered);
    }
    const std::optional<Traits> delivered = delivered_by(candidate.op, group, traits, wanted, options_.workers);
    if (!delivered || !delivered->satisfies(wanted)) return false;

    // What counts is the time of the busiest worker.
    const auto share_of = [&](Volume volume, const Traits& placed) {
      const Distribution::Form form = placed.distribution.form;
      if (form == Distribution::Form::any || form == Distribution::Form::hashed) volume.rows /= workers;
      if (form == Distribution::Form::partitioned)
        volume.rows /= std::min<double>(workers, placed.distribution.partitions);
      return volume;
    };
    const bool is_exchange = std::holds_alternative<op::Exchange>(candidate.op);
    for (std::size_t i = 0; i < volumes.size(); ++i)
      volumes[i] = share_of(volumes[i], is_exchange ? *delivered : traits[i]);
    const double own = own_cost(candidate.op, volumes, share_of(group.volume, *delivered));
    attempt.cost =
        of_inputs + shaken(candidate.inputs.empty() ? own_cost(candidate.op, {}, group.volume) / workers : own, salt);
    attempt.delivered = *delivered;
    attempt.is_complete = true;
    return true;
  }

  double own_cost(const Operator& op, std::span<const Volume> inputs, Volume output) const {
    for (const CostModel& model : knowledge_.cost_models) {
      if (const std::optional<double> cost = model(op, inputs, output)) return *cost;
    }
    throw Error(Code::internal, "internal error: a step of the plan has no cost");
  }

  Rel extract(const Group& group, const Traits& wanted, const std::vector<Column>& columns) {
    const Group::Search& search = group.searches.at(wanted);
    const auto& [candidate, cost, is_complete, delivered] = search.attempts[*search.winner];
    const auto* project = std::get_if<op::Project>(&candidate.op);
    if (project && project->definitions.empty())
      return extract(*candidate.inputs[0].group, candidate.inputs[0].wanted, columns);
    std::vector<Rel> inputs;
    inputs.reserve(candidate.inputs.size());
    for (const auto& [below, traits] : candidate.inputs)
      inputs.push_back(extract(*below, traits, below->representative()->columns));
    const auto* join = std::get_if<op::Join>(&candidate.op);
    if (join && join->is_lateral) inputs.push_back(group.representative()->inputs[1]);
    Operator op = candidate.op;
    if (auto* exchange = std::get_if<op::Exchange>(&op)) exchange->bytes = group.volume.rows * group.volume.bytes;
    Rel node = make_node(std::move(op), std::move(inputs), columns);
    result_.forecasts[node.get()] = {group.volume.rows, cost, delivered};
    return node;
  }

  const OptimizerOptions& options_;
  const Knowledge& knowledge_;
  Metadata metadata_;
  Memo memo_;
  Planning planning_;
  Optimized result_;
};

}  // namespace

Optimized plan_by_cost(const Rel& plan, const OptimizerOptions& options, const Knowledge& knowledge) {
  return CostPlanner(options, knowledge).run(plan);
}

}  // namespace galley
