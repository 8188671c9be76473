#pragma once

#include "exec/build_rows.h"

namespace galley {

/// While it lives, the scans under a join's probe side drop rows whose keys the build side does not have.
class KeyFilters {
 public:
  KeyFilters(Job& job, const JoinShape& shape, const BuildRows& build);
  KeyFilters(const KeyFilters&) = delete;
  ~KeyFilters();

 private:
  Job& job_;
  /// One for each filter.
  std::vector<const Node*> scans_;
};

}  // namespace galley
