#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/memory_budget.h"

namespace galley {

/// Keeps blocks as they came: in memory while the budget allows, and then in a temporary file.
class BlockStore {
 public:
  explicit BlockStore(MemoryBudget& budget) : budget_(budget), memory_(budget) {}

  /// Gives its number, from 0.
  std::size_t add(std::string block);
  /// Several threads may call it at once.
  std::shared_ptr<const std::string> get(std::size_t number) const;

 private:
  struct Entry {
    std::shared_ptr<const std::string> bytes;
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  const MemoryBudget& budget_;
  Reservation memory_;
  std::optional<File> file_;
  std::uint64_t file_bytes_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace galley
