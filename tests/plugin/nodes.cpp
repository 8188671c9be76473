// A rule that puts a node into plans of SQL, where the optimizer does far more with it than in TDL's.
#include <galley/unstable/internals.h>

using namespace galley;

namespace {

/// Gives each row twice.
class TwiceRun final : public ExtensionNode::Run {
 public:
  void add(std::size_t /*input*/, const Batch& rows, const ExtensionNode::Emit& emit) override {
    std::vector<std::uint32_t> places(2 * rows.rows);
    for (std::uint32_t place = 0; place < places.size(); ++place) places[place] = place / 2;
    emit(take(rows, places));
  }
};

struct Twice final : ExtensionNode {
  explicit Twice(std::string function) : name(std::move(function)) {}

  std::string description() const override { return "Twice"; }
  bool needs_all_rows() const override { return name == "twice_at_once"; }
  std::unique_ptr<Run> start() const override { return std::make_unique<TwiceRun>(); }

  Portable<std::shared_ptr<const ExtensionNode>()> recipe() const override {
    if (name == "twice_on_the_driver") return {};
    const auto make = +[](const std::string& function) { return std::make_shared<Twice>(function); };
    return portable<std::shared_ptr<const ExtensionNode>()>(make, name);
  }

  std::string name;
};

Rel use_node(const Match& match, const op::Generate& generate) {
  const std::string& name = generate.function->name;
  if (name == "twice_failing") throw 7;
  if (!name.starts_with("twice")) return nullptr;
  op::Extension step{std::make_shared<Twice>(name)};
  op::Project renamed;
  for (const Column& column : match.input()->columns) {
    step.reads.push_back(column.id);
    step.outputs.push_back(new_column(column.name, column.type));
    renamed.definitions.push_back({column, reference(step.outputs.back())});
  }
  step.reads.push_back(generate.arguments[0]);
  step.outputs.push_back(generate.outputs[0]);
  return extend(extension_over(std::move(step), {match.input()}), std::move(renamed));
}

}  // namespace

GALLEY_PLUGIN(plugin) {
  for (const char* name : {"twice", "twice_at_once", "twice_on_the_driver", "twice_failing"}) {
    plugin.add_table_function({.name = name, .columns = {{"again", plugin::Type::int64}}},
                              [](plugin::Rows& rows, std::optional<std::int64_t> x) {
                                rows.add(x);
                                rows.add(x);
                              });
  }
  unstable::internals_of(plugin).add_rule(rule("UseNode", use_node));
}
