#pragma once

#include "exec/job.h"
#include "spi/sink.h"

namespace galley {

struct Output;

/// Runs plans that were made for several workers, somewhere else than on a job's own threads.
class Cluster {
 public:
  virtual ~Cluster() = default;

  /// How many plans should be made for: at least two.
  virtual std::size_t workers() = 0;
  /// Names the statement that the next plans belong to.
  virtual void describe(const std::string& statement) = 0;

  /// As `Job::run`. No row comes before all tasks have succeeded.
  virtual std::size_t run(Job& job, const Node& plan, const Outlet& out) = 0;
  /// The rows stay with the workers. `level` is one of Spark's storage levels.
  virtual std::unique_ptr<KeptRows> keep(Job& job, const Node& plan, const std::string& level) = 0;
  /// As `write_parts`.
  virtual void write(Job& job, const Output& output, Transaction& transaction) = 0;
};

}  // namespace galley
