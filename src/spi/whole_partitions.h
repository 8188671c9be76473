#pragma once

namespace galley {

/// A further base for a `Source` with partitions of its own. Where no two of its splits share one, as with compressed
/// files, their parts are written side by side however long the splits are.
class MayReadWholePartitions {
 public:
  virtual bool reads_whole_partitions() const = 0;

 protected:
  ~MayReadWholePartitions() = default;
};

}  // namespace galley
