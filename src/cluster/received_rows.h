#pragma once

#include "cluster/block.h"
#include "cluster/block_store.h"
#include "exec/kept_rows.h"

namespace galley {

/// The blocks that have come for one input. Their rows are given by sender, and for each as it sent them, so the order
/// in which blocks arrive never shows.
class ReceivedRows final : public KeptRows {
 public:
  /// `first_label` is that of the settings.
  ReceivedRows(std::vector<Column> columns, MemoryBudget& budget, const Host& host, std::uint64_t first_label = 0)
      : KeptRows(std::move(columns)), host_(host), first_label_(first_label), store_(budget) {}

  void add(std::string block);
  /// Comes after the last `add`.
  void finish();

  std::size_t replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const override;

 private:
  struct Slice {
    std::size_t block = 0;
    std::size_t offset = 0;
    std::size_t rows = 0;
  };
  struct Morsel {
    std::uint64_t label = 0;
    std::size_t rows = 0;
    std::vector<Slice> slices;
  };

  Host host_;
  std::uint64_t first_label_;
  BlockStore store_;
  /// By their numbers in the store.
  std::vector<BlockHeader> headers_;
  std::vector<Morsel> morsels_;
};

}  // namespace galley
