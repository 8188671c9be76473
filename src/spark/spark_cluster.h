#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/console.h"
#include "spark/call.h"

namespace galley {
class Cluster;
}

namespace galley::spark {

struct Application {
  /// Unless Spark has been given one.
  std::string name;
  /// They win over those of spark-submit.
  std::vector<std::pair<std::string, std::string>> settings;
  /// The paths of those that the executors are to load.
  std::vector<std::string> plugins;
  /// What the driver may use, which tasks share if they run in its process.
  std::size_t memory = 0;
};

/// Spark, as the driver's Java side offers it through `call`. It is started when a plan first needs it.
std::unique_ptr<Cluster> make_cluster(Call& call, Application application, Console& console);

}  // namespace galley::spark
