// The hash join. Without keys all rows are partners, which makes it the nested-loop join too.
#include "exec/coalescing.h"
#include "exec/join_table.h"
#include "exec/key_filters.h"
#include "exec/operators.h"
#include "exec/spilled_join.h"
#include "exec/step.h"

namespace galley {
namespace {

class ProbeStep final : public Step {
 public:
  ProbeStep(const Job& job, JoinShape& shape, JoinTable& table) : shape_(shape), prober_(job, table) {}

  void start(std::uint64_t label) override { prober_.start(label); }

  void process(Batch batch, Inlet& out) override {
    shape_.observe(shape_.probe, batch);
    prober_.probe(batch, out);
  }

 private:
  JoinShape& shape_;
  Prober prober_;
};

/// There is a morsel for each of the probe side, and then, if its rows can come out alone, for each of the build side.
std::size_t run_in_memory(Job& job, JoinShape& shape, BuildRows& build, const Outlet& out) {
  JoinTable table(&job, shape, build.take_all(job));
  const std::size_t probed =
      run_through(job, shape.probe.node, [&] { return std::make_unique<ProbeStep>(job, shape, table); }, out);
  if (shape.build.alone == JoinShape::Alone::none) return probed;

  const std::vector<BuildRows::Morsel>& morsels = build.morsels();
  std::vector<std::size_t> starts{0};
  for (const BuildRows::Morsel& morsel : morsels) starts.push_back(starts.back() + morsel.rows);
  const auto fill = [&](std::size_t morsel, Inlet& inlet) {
    table.emit_alone(job, starts[morsel], starts[morsel + 1], label_alone(morsels[morsel].label, probed), inlet);
  };
  job.make_morsels(out, morsels.size(), fill, probed);
  return probed + morsels.size();
}

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Join& join, const Outlet& out) {
  JoinShape shape(node, join);
  Workspace memory = Workspace::at_first(job);
  BuildRows build(job, shape, memory);
  // A script can tell whether its steps ran.
  if (build.rows() == 0 && !shape.probe.keeps_unmatched() && !join.keeps_order) return 0;
  const KeyFilters filters(job, shape, build);
  const Outlet coalesced = [&](std::size_t morsel) { return coalescing(job, out(morsel)); };
  return build.fits() ? run_in_memory(job, shape, build, coalesced)
                      : run_spilled_join(job, shape, build, memory, coalesced);
}

}  // namespace galley
