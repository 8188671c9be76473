#pragma once

#include <functional>
#include <istream>
#include <ostream>

#include "galley/values.h"

// Adapters that read and write data sets. TDL names one in CREATE and COPY, and SQL after USING and FORMAT.
namespace galley::plugin {

/// What a script says of an input. It lasts as long as the table that is made from it.
class Input : public Options {
 public:
  virtual const std::string& path() const = 0;
  /// The files that the path stands for, as for Galley's own adapters. Finding none is an error.
  virtual std::vector<std::string> files() const = 0;

 protected:
  ~Input() = default;
};

/// The values between two. Texts go by their bytes, and NaN is the greatest float64.
struct Range {
  /// NULL for no bound.
  Value low{}, high{};
  bool has_low = true, has_high = true;
};

/// A piece of an input that one thread is to read, and what the query needs of it. It lasts as long as its reader.
/// Galley checks every row itself, so a reader may ignore all that is wanted.
class Split {
 public:
  /// Its place in `Table::splits`, and its name there.
  virtual std::size_t index() const = 0;
  virtual const std::string& name() const = 0;
  /// The bytes of the file of that name, which is one of `Input::files`. A failure to read throws.
  virtual std::istream& file() const = 0;

  /// False for a column that nothing reads, so that NULL will do for it.
  virtual bool reads(std::size_t column) const = 0;
  /// A row is wanted only if the column is in one of these, which ascend, or is NULL and that is wanted.
  virtual std::vector<Range> ranges(std::size_t column) const = 0;
  virtual bool wants_null(std::size_t column) const = 0;
  /// Whether any value of this range is wanted.
  virtual bool wants(std::size_t column, const Range& range) const = 0;

 protected:
  ~Split() = default;
};

/// Adds the next row, or the next few, and says whether there may be more.
using Reader = std::function<bool(Rows&)>;

struct Table {
  std::vector<Column> columns{};
  /// The names of its pieces, in the order of the rows. Errors show them. With none it has no rows.
  std::vector<std::string> splits{};
  /// Several threads call it at once, and a split may be read more than once. A null reader skips the split.
  std::function<Reader(const Split&)> read{};
  /// Whether a split gives its rows in the same order each time.
  bool has_definite_order = true;
  /// For choosing between plans. Without it Galley goes by the size of the files.
  std::optional<double> estimated_rows{};
};

struct InputAdapter {
  std::string name{};
  std::string doc{};
  std::vector<Option> options{};
  /// It should fail at once if the input is not there.
  std::function<Table(const Input&)> open{};
  /// If false, SQL needs no option `path` for it. Otherwise Galley adds the options for object stores.
  bool needs_path = true;
};

/// What a script says of an output. It lasts as long as the writers.
class Output : public Options {
 public:
  virtual const std::string& path() const = 0;
  /// Empty in SQL.
  virtual const std::string& data_set() const = 0;
  /// A column whose type a plug-in does not have comes as a string, and a geometry as a binary of WKB.
  virtual const std::vector<Column>& columns() const = 0;
  virtual std::size_t partitions() const = 0;

 protected:
  ~Output() = default;
};

/// Takes the rows of one partition, in their order. One thread calls it at a time, but writers run side by side.
struct Writer {
  std::function<void(Row)> write{};
  /// After the last row. It may be null, and is not called if the run fails.
  std::function<void()> finish{};
};

/// Writes a file for each partition. Galley names and stages the files, and commits all of them or none.
struct FileOutputAdapter {
  std::string name{};
  std::string doc{};
  /// Galley adds `overwrite`, and those for object stores.
  std::vector<Option> options{};
  /// With its dot. Only parts with this extension are replaced.
  std::string extension{};
  /// The stream lasts as long as the writer.
  std::function<Writer(const Output&, std::ostream& file)> open{};
};

/// The writing of one data set. All but `open` may be null.
struct Transaction {
  /// Called once for each partition, empty ones too, and from any thread.
  std::function<Writer(std::size_t partition)> open{};
  /// After all writers have finished, and before any data set of the statement is committed.
  std::function<void()> prepare{};
  std::function<void()> commit{};
  /// Called unless `commit` has returned.
  std::function<void()> abort{};
};

/// Writes to anything but files.
struct OutputAdapter {
  std::string name{};
  std::string doc{};
  std::vector<Option> options{};
  /// `galley explain` does not call it.
  std::function<Transaction(const Output&)> begin{};
};

}  // namespace galley::plugin
