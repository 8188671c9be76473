#pragma once

#include <mutex>
#include <variant>

#include "exec/job.h"
#include "exec/spill_file.h"

namespace galley {

/// The rows of a plan, to be read again and again: in memory as far as the budget allows, and beyond that in a
/// temporary file. They come back in the same morsels, so they are dealt and sampled as if they had been computed anew.
class KeptRows {
 public:
  KeptRows(Job& job, const Node& plan);

  const std::vector<Column>& columns() const { return columns_; }

  std::size_t replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const;

 private:
  using Chunk = std::variant<Batch, SpillFile::Entry>;

  std::vector<Column> columns_;
  Reservation memory_;
  std::mutex mutex_;
  std::vector<std::vector<Chunk>> morsels_;
  SpillFile file_;
};

}  // namespace galley
