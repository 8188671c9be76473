#pragma once

#include <memory>

#include "data/batch.h"

namespace galley {

/// A copy of a batch that waits in little memory: a text or an origin takes a byte or two in place of a cell of 16.
class PackedBatch {
 public:
  /// The batch is not empty.
  explicit PackedBatch(const Batch& batch);

  /// Its texts point into the packed bytes, and keep them alive.
  Batch unpacked() const;

 private:
  /// It has only the boxed columns, which are quicker to share than to serialize. The other vectors are empty.
  Batch boxed_;
  std::shared_ptr<std::string> bytes_ = std::make_shared<std::string>();
  /// What the origins point at. It is apart from the bytes, as a spill file keeps it for good.
  std::shared_ptr<std::vector<Backing>> locators_ = std::make_shared<std::vector<Backing>>();
};

}  // namespace galley
