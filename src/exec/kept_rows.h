#pragma once

#include "exec/job.h"

namespace galley {

/// The rows of a plan, to be read again and again. They come back in the same morsels, so they are dealt and sampled as
/// if they had been computed anew.
class KeptRows {
 public:
  explicit KeptRows(std::vector<Column> columns) : columns_(std::move(columns)) {}
  virtual ~KeptRows() = default;

  const std::vector<Column>& columns() const { return columns_; }

  virtual std::size_t replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const = 0;

 private:
  std::vector<Column> columns_;
};

/// In memory as far as the budget allows, and beyond that in a temporary file.
std::unique_ptr<KeptRows> keep_here(Job& job, const Node& plan);

}  // namespace galley
