#pragma once

#include "cluster/driver.h"
#include "exec/settings.h"
#include "spi/registry.h"

namespace galley {

/// A cluster played by this process, one task after the other. Plans and rows go through the same bytes as on Spark,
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
