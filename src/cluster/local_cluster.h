#pragma once

#include "cluster/driver.h"
#include "exec/settings.h"
#include "spi/registry.h"

namespace galley {

/// Runs one task after the other, on the calling thread.
std::unique_ptr<Scheduler> make_local_scheduler(std::size_t workers, const Settings& settings, Registry registry,
                                                const Cancellation& cancellation);

/// A cluster played by this process. Plans and rows go through the same bytes as on Spark,
/// and even the smallest input is spread over the workers.
class LocalCluster {
 public:
  LocalCluster(std::size_t workers, const Settings& settings, Registry registry, const Cancellation& cancellation);

  Cluster* get() const { return driver_.get(); }

 private:
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<Cluster> driver_;
};

}  // namespace galley
