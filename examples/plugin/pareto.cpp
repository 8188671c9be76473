// A relational node, with a rule, a second implementation, costs and metadata. This alone uses the unstable header.
//
// The Pareto front of some points (x, y) are those than which no other is less in one and at most as great in both.
#include <galley/unstable/internals.h>

#include <cmath>
#include <map>
#include <numbers>

#include "example.h"

using namespace galley;

namespace {

Batch batch_of(const std::map<double, double>& points) {
  VectorWriter<double> xs(points.size());
  VectorWriter<double> ys(points.size());
  for (std::size_t row = 0; const auto& [x, y] : points) {
    xs[row] = x;
    ys[row++] = y;
  }
  return {.rows = points.size(), .columns = {xs.finish(), ys.finish()}};
}

/// For points in any order. It holds the front so far, on which y falls as x rises.
class Staircase final : public ExtensionNode::Run {
 public:
  void add(std::size_t /*input*/, const Batch& points, const ExtensionNode::Emit& /*emit*/) override {
    for (std::size_t row = 0; row < points.rows; ++row)
      add_point(points.columns[0].cells<double>()[row], points.columns[1].cells<double>()[row]);
  }

  void finish(const ExtensionNode::Emit& emit) override { emit(batch_of(front_)); }
  std::size_t bytes() const override { return 48 * front_.size(); }

 private:
  void add_point(double x, double y) {
    auto next = front_.upper_bound(x);
    if (next != front_.begin() && std::prev(next)->second <= y) return;
    while (next != front_.end() && next->second >= y) next = front_.erase(next);
    front_[x] = y;
  }

  std::map<double, double> front_;
};

/// For points that ascend by x and then y. It holds one number.
class Sweep final : public ExtensionNode::Run {
 public:
  void add(std::size_t /*input*/, const Batch& points, const ExtensionNode::Emit& emit) override {
    std::vector<std::uint32_t> front;
    for (std::uint32_t row = 0; row < points.rows; ++row) {
      const double y = points.columns[1].cells<double>()[row];
      if (least_ && *least_ <= y) continue;
      least_ = y;
      front.push_back(row);
    }
    emit(take(points, front));
  }

 private:
  std::optional<double> least_;
};

/// Both ways give the front by ascending x.
struct ParetoFront final : ExtensionNode {
  explicit ParetoFront(bool input_is_sorted) : sweeps(input_is_sorted) {}

  std::string description() const override { return sweeps ? "ParetoFront by a sweep" : "ParetoFront by a staircase"; }

  std::unique_ptr<Run> start() const override {
    if (sweeps) return std::make_unique<Sweep>();
    return std::make_unique<Staircase>();
  }

  /// How an executor makes the same node.
  Portable<std::shared_ptr<const ExtensionNode>()> recipe() const override {
    const auto make = +[](bool input_is_sorted) { return std::make_shared<ParetoFront>(input_is_sorted); };
    return portable<std::shared_ptr<const ExtensionNode>()>(make, sweeps);
  }

  bool sweeps;
};

void apply_front(Stream& stream, const Operation::Call& call) {
  // NULL and NaN are neither better nor worse than a number.
  static const FunctionPtr is_number = scalar({.name = "is a number"}, [](double x) { return !std::isnan(x); });
  std::vector<Column> point;
  for (const std::string& name : {call.options.text("x"), call.options.text("y")}) {
    const ExprPtr number = cast_number(as_number(stream.attribute(name, call.span)), Kind::float64);
    point.push_back(stream.define(name, number));
    stream.apply(op::Filter{galley::call(is_number, {reference(point.back())})});
  }
  op::Extension front{.node = std::make_shared<ParetoFront>(false), .reads = {point[0].id, point[1].id}};
  for (const Column& column : point) front.outputs.push_back(new_column(column.name, column.type));
  stream = stream_of_query(extension_over(std::move(front), {stream.plan}));
}

/// A rule: a point that is alone is its own front.
Rel drop_front_of_one_point(const Match& match, const op::Extension& front) {
  if (!extension_in<ParetoFront>(match.node->op) || !match.metadata.facts(match.input()).has_at_most(1)) return nullptr;
  const std::vector<Column>& input = match.input()->columns;
  op::Project renamed;
  for (const std::size_t axis : {0, 1})
    renamed.definitions.push_back({front.outputs[axis], reference(input[place_of(front.reads[axis], input)])});
  return extend(match.input(), std::move(renamed));
}

/// An implementation. Galley itself offers the node as it is, and puts a Sort below this one if it needs any.
void offer_sweep(const Demand& demand, std::vector<Candidate>& candidates) {
  if (!extension_in<ParetoFront>(demand.node->op)) return;
  op::Extension sweep = *demand.node->as<op::Extension>();
  sweep.node = std::make_shared<ParetoFront>(true);
  const Traits wanted{.order = {{sweep.reads[0]}, {sweep.reads[1]}},
                      .distribution = {demand.is_for_cluster() ? Distribution::Form::single : Distribution::Form::any}};
  candidates.push_back({sweep, {{demand.input(), wanted}}});
}

/// In nanoseconds, roughly.
std::optional<double> cost_of_front(const Operator& op, std::span<const Volume> inputs, Volume output) {
  const auto* const front = extension_in<ParetoFront>(op);
  if (!front) return std::nullopt;
  return inputs[0].rows * (front->sweeps ? 1 : 5 + 2 * std::log2(output.rows));
}

class FrontMetadata final : public MetadataProvider {
 public:
  /// That is how many of n independent points are on the front, on average.
  std::optional<double> rows(const Rel& node, Metadata& metadata) const override {
    if (!extension_in<ParetoFront>(node->op)) return std::nullopt;
    return std::log(metadata.rows(node->input())) + std::numbers::egamma;
  }

  /// No two points of a front have the same x, or the same y.
  std::optional<Facts> facts(const Rel& node, Metadata& /*metadata*/) const override {
    if (!extension_in<ParetoFront>(node->op)) return std::nullopt;
    Facts facts;
    for (const Column& column : node->columns) facts.unique_keys.push_back({column.id});
    return facts;
  }
};

}  // namespace

void add_pareto_front(plugin::Plugin& plugin) {
  unstable::Internals& internals = unstable::internals_of(plugin);
  internals.add_operation({.name = "paretoFront",
                           .doc = "The pairs of two numbers that no other pair beats, where less is better in both.",
                           .options = {{.name = "x", .doc = "The attribute with one number.", .mandatory = true},
                                       {.name = "y", .doc = "The attribute with the other.", .mandatory = true}},
                           .apply = apply_front});
  internals.add_rule(rule("DropFrontOfOnePoint", drop_front_of_one_point));
  internals.add_implementation({"SweepFront", offer_sweep});
  internals.add_cost_model(cost_of_front);
  internals.add_metadata(std::make_shared<FrontMetadata>());
}
