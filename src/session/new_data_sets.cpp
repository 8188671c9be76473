#include "session/new_data_sets.h"

namespace galley {

void NewDataSets::publish(DataSets& data_sets, Histories& histories) {
  for (auto& [step, stream, span] : results_) {
    data_sets.check_is_new(step.name, span);
    data_sets.put(step.name, std::move(stream));
    histories.derive(std::move(step));
  }
}

}  // namespace galley
