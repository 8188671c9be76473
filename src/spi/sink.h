#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/batch.h"
#include "spi/options.h"
#include "spi/source.h"

// The writing side of a connector. Any thread encodes rows into a `Chunk`; the chunks of a partition are then appended
// to its `PartWriter` in order. Writers see only a staging folder, which the engine publishes or throws away.
namespace galley {

/// All that the script says about an output, as plain data.
struct SinkHandle {
  std::string path;
  std::string data_set;
  Options options;
  RecordType type;
  /// The columns of the batches. A name may repeat. PlainText has one String column, without NULLs.
  /// The last column of a spatial type is its GEOMETRY.
  std::vector<Field> columns;
  std::int32_t partitions = 1;
};

/// Rows of one partition, encoded as far as can be done without the rows before them.
class Chunk {
 public:
  virtual ~Chunk() = default;

  virtual void add(const Batch& batch) = 0;
  /// Roughly the memory that it holds.
  virtual std::size_t bytes() const = 0;
  /// No more rows will come. The last chance for work in parallel, such as compression.
  virtual void seal() {}
};

/// One partition's output. One thread calls it at a time. Destroying it before `finish` aborts it.
class PartWriter {
 public:
  virtual ~PartWriter() = default;

  /// A sealed chunk from the same sink, with at least one row.
  virtual void append(Chunk& chunk) = 0;
  /// Completes the file and makes it durable. `data_set_is_empty` says that no partition had a row.
  virtual void finish(bool data_set_is_empty) = 0;
};

/// Where a data set goes, and what it replaces there.
struct Destination {
  std::string folder;
  /// Whether a file of this name, directly in the folder, is a part of the kind that is being written.
  std::function<bool(std::string_view)> is_part;
  /// If false, it is an error to find such parts.
  bool overwrite = true;
};

class Sink {
 public:
  virtual ~Sink() = default;

  virtual Destination destination() const = 0;
  virtual std::unique_ptr<Chunk> make_chunk() const = 0;
  /// Called once for every partition, empty ones too. All of them, possibly thousands, can be open at once.
  virtual std::unique_ptr<PartWriter> open_part(const std::string& staging_folder, std::int32_t partition) const = 0;
};

struct OutputAdapter {
  std::string name;
  std::string doc;
  std::vector<RecordType> takes;
  std::vector<OptionSpec> options;
  /// Checks the handle, and touches no file.
  std::function<std::unique_ptr<const Sink>(const SinkHandle&)> open;

  enum class Values {
    of_tdl,   ///< A column of an SQL type comes as what TDL sees in it.
    of_sql,   ///< Every column has an SQL type: that of its values if it is proved, and else STRING.
    of_both,  ///< Each column comes as it is, so its type may differ from row to row.
  };
  Values values = Values::of_tdl;
};

}  // namespace galley
