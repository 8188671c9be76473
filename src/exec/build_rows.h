#pragma once

#include <variant>

#include "exec/join_index.h"
#include "exec/join_shape.h"
#include "exec/spill_file.h"
#include "exec/workspace.h"

namespace galley {

/// All the rows of a join's build side: in memory as far as the budget allows, and beyond that on disk.
class BuildRows {
 public:
  using Chunk = std::variant<Batch, SpillFile::Entry>;

  struct Morsel {
    std::uint64_t label = 0;
    std::size_t rows = 0;
    std::vector<Chunk> chunks;
  };

  BuildRows(Job& job, JoinShape& shape, Workspace& memory);

  std::size_t rows() const { return rows_; }
  /// Those that have rows.
  const std::vector<Morsel>& morsels() const { return morsels_; }
  const KeyRange& range(std::size_t key) const { return ranges_[key]; }

  /// Whether all are in memory, and there is room for a table of them.
  bool fits() const { return fits_; }

  /// Visits all values of a key, in no order.
  void for_each_key(std::size_t key, const std::function<void(const Vector&)>& visit) const;

  // Each of these gives up the chunks.
  Batch take_all(Job& job);
  void take_morsel(std::size_t morsel, const std::function<void(const Batch&)>& visit);

 private:
  const JoinShape::Side& side_;
  std::vector<Morsel> morsels_;
  std::vector<KeyRange> ranges_;
  std::size_t rows_ = 0;
  bool fits_ = true;
  SpillFile file_;
};

}  // namespace galley
