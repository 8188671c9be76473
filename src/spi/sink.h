#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "data/batch.h"
#include "spi/options.h"
#include "spi/source.h"

// The writing side of a connector. Any thread encodes rows into a `Chunk`; the chunks of a partition are then appended
// to its `PartWriter` in order. Writers work inside a `Transaction`, which the engine commits or throws away.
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
  /// Whether the one part itself takes the place of the data set's folder.
  bool is_one_file = false;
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

/// Where the files of a data set go, and what they replace there.
struct Destination {
  enum class Replaces {
    parts,               ///< Those directly in the folder.
    all_partitions,      ///< Those too in the folders named `column=value` below it.
    written_partitions,  ///< Only those in the folders that get a new part.
  };

  std::string folder;
  /// Whether a file of this name is a part of the kind that is being written.
  std::function<bool(std::string_view)> is_part;
  /// If false, it is an error to find parts that would be replaced.
  bool overwrite = true;
  /// Whether `folder` is a file, for which the only part is renamed.
  bool is_one_file = false;
  Replaces replaces = Replaces::parts;
};

class WriteAttempt;
struct WriteContext;

/// Output that nobody sees yet. Destroying it before `commit` leaves things as they were.
class Transaction {
 public:
  virtual ~Transaction() = default;

  /// A file of the output, by its path below the destination, with the folders on the way. It may be closed and opened
  /// again, and `File::sync` completes it. Any thread may call this.
  virtual File append_to(const std::string& name);

  /// All writers have finished. It does what can still fail without a visible change. Every transaction of a statement
  /// is prepared before any is committed.
  virtual void prepare() {}
  virtual void commit() = 0;

  /// Lets the tasks of a cluster write, each under a name that no other attempt has. If it is empty, they send their
  /// rows to this process.
  using Delegation = Portable<std::unique_ptr<WriteAttempt>(const WriteContext&, const std::string& name)>;
  virtual Delegation delegate() { return {}; }
  /// Takes in what one attempt has handed over. That of the others, which may still be running, is thrown away.
  virtual void adopt(const std::string& /*receipt*/) {}
};

/// What one task of a cluster writes for a transaction of the driver's. Destroying it before `hand_over` aborts it.
class WriteAttempt : public Transaction {
 public:
  /// All writers have finished. Gives the receipt for `adopt`.
  virtual std::string hand_over() = 0;

 private:
  void commit() final {}
};

struct WriteContext {
  Console& console;
  /// Throws if the run is to stop.
  std::function<void()> check;
  /// That of the whole run, in bytes.
  std::size_t memory_limit = 0;
  /// That of the data set before this one in the same COPY, and so from the same adapter. It may be null.
  std::shared_ptr<Transaction> earlier;
};

class Sink {
 public:
  virtual ~Sink() = default;

  /// For a sink that writes files.
  virtual Destination destination() const { return {}; }
  /// Null for a destination that is a local folder, whose transaction is the engine's. It may return the earlier one.
  virtual std::shared_ptr<Transaction> begin(const WriteContext& /*context*/) const { return nullptr; }

  virtual std::unique_ptr<Chunk> make_chunk() const = 0;
  /// Called once for every partition, empty ones too. All of them, possibly thousands, can be open at once.
  virtual std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t partition) const = 0;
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
  /// If true, the path is a table or the like, and its extension says nothing of a format.
  bool writes_table = false;
};

}  // namespace galley
