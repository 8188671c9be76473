#pragma once

#include <algorithm>

#include "data/vector.h"

namespace galley {

/// Deals the rows of one morsel to partitions, by nothing but the morsel's label and each row's place in it.
class Dealer {
 public:
  /// Where there are `many_morsels`, long runs even out among them, and spare the writers from sorting rows.
  Dealer(std::int32_t partitions, std::uint64_t label, bool many_morsels = false)
      : partitions_(static_cast<std::size_t>(std::max(partitions, 1))),
        first_(label % partitions_),
        run_(many_morsels ? 1 << 16 : 1 << 10),
        single_rows_(many_morsels || partitions == 1 ? 0 : run_ * partitions_) {}

  /// The partitions of the next rows.
  Vector deal(std::size_t rows) {
    VectorWriter<std::int32_t> out(rows);
    for (std::size_t done = 0; done < rows;) {
      // The first rows go one by one, so that a small input is spread too.
      const std::size_t run = row_ < single_rows_ ? 1 : run_;
      const std::size_t count = std::min(rows - done, run - row_ % run);
      std::fill_n(out.cells() + done, count, static_cast<std::int32_t>((first_ + row_ / run) % partitions_));
      done += count;
      row_ += count;
    }
    return out.finish();
  }

 private:
  std::size_t partitions_;
  std::size_t first_;
  std::size_t run_;
  std::size_t single_rows_;
  std::size_t row_ = 0;
};

}  // namespace galley
