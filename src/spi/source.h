#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/console.h"
#include "data/batch.h"
#include "data/value_set.h"
#include "spi/options.h"

// The reading side of a connector: an adapter makes a `Source` from a `SourceHandle`; the source tells what it holds,
// and starts a `Scan`, whose splits are read in parallel.
namespace galley {

enum class RecordType { plain_text, columnar, structured, point, polygon, track };

constexpr bool is_spatial(RecordType type) { return type >= RecordType::point; }

/// `PlainText`, `Columnar`, `Structured`, `Point`, `Polygon` or `Track`.
std::string_view type_name(RecordType type);
/// The tag of such a record when it is boxed.
Value::Tag tag_of(RecordType type);

/// All that the script says about an input. It is plain data, so another process can open the same source from it.
struct SourceHandle {
  std::string path;
  /// Whether `path` is one folder, to be taken as it is spelt, and not a list of patterns.
  bool literal_path = false;
  Options options;
  /// The list of attributes.
  std::optional<std::vector<std::string>> columns;
  /// Set if that list is a POINT, POLYGON or TRACK list, and so says what the records are to be.
  std::optional<RecordType> listed_type;
  std::int32_t partitions = 1;
  /// BY SOURCE: a source that has partitions of its own keeps them.
  bool by_source = false;

  /// A column, and the text of a literal that it is compared with.
  struct Comparison {
    enum class Is { equal, less, at_most, greater, at_least };

    std::string column;
    std::string text;
    Is is = Is::equal;
  };
  /// What the query that opens it is going to ask for. It tells only which part of the input to take the schema from.
  std::vector<Comparison> sought;
};

struct Field {
  std::string name;
  Type type;
};

struct SortedField {
  std::size_t field = 0;
  bool descending = false;
  bool nulls_first = true;
};

struct SourceMetadata {
  /// The attributes that every record has, each name once. PlainText has the one String `_value`.
  std::vector<Field> fields;
  /// The data set's declared list, which may repeat a name or hold `_`.
  std::vector<std::string> declared;
  /// Set if each split says which partition it belongs to. Otherwise the engine deals the records.
  std::optional<std::int32_t> own_partitions;
  /// An estimate of the size, for choosing between plans.
  std::uint64_t bytes = 0;
  /// For `galley explain`: `8 files, 402 MB`.
  std::string summary;
  /// The order that the records are said to have, over all splits. The engine checks it.
  std::vector<SortedField> order;
  /// Whether its scans apply `ScanRequest::filters`. Otherwise they are given none.
  bool applies_filters = false;
  /// Whether every scan gives the rows in the same order. A database's does not.
  bool has_definite_order = true;

  struct Spatial {
    /// A field of the type GEOMETRY.
    std::size_t field = 0;
    RecordType type = RecordType::point;
  };
  /// Set if TDL is to make geometries of the records, whatever the adapter's type. SQL sees only the fields.
  std::optional<Spatial> spatial;
};

/// Estimates, for choosing between plans. No result depends on them.
struct FieldStatistics {
  /// Of values other than NULL.
  std::optional<double> distinct;
  double null_share = 0;
  /// NULL if it is not known.
  Value least, greatest;
  /// Of a text.
  double average_bytes = 16;
};

/// A piece of the input that one thread reads. It is plain data too.
struct Split {
  /// The input's URI, whose hash is the key under BY SOURCE.
  std::string uri;
  /// What these count is up to the connector: bytes, row groups.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Only with `own_partitions`.
  std::int32_t partition = 0;
  /// The machines that have its data, if it is better read there.
  std::vector<std::string> hosts;
};

class BatchReader {
 public:
  virtual ~BatchReader() = default;
  /// The next rows, in order, with their origins. The engine cuts up a large batch. Nothing at the end.
  virtual std::optional<Batch> next() = 0;
  /// Whether `next` does the work on a split that may be long, as a whole compressed file is. Then a spare thread may
  /// call it.
  virtual bool is_stream() const { return false; }
};

/// One pass over a source.
class Scan {
 public:
  virtual ~Scan() = default;

  /// In the order of the records. They depend on the data and the ranges, never on the columns or the threads.
  virtual const std::vector<Split>& splits() const = 0;

  /// Several threads open splits at once. They take them in order, and a split that was taken is always opened, so
  /// `open` may wait for the `open` of the split before it.
  virtual std::unique_ptr<BatchReader> open(std::size_t split) = 0;

  /// Called after the last record, for warnings that count over the whole input.
  virtual void finish() {}

  /// After `finish`, for EXPLAIN ANALYZE: `46 of 49 row groups skipped`.
  virtual std::string report() const { return {}; }
};

/// Decides for rows. One thread uses it at a time.
class RowTest {
 public:
  virtual ~RowTest() = default;
  /// A Boolean for each row, from a vector for each field of the filter. Its cell is false for a row to drop.
  virtual Vector test(std::span<const Vector> fields, std::size_t rows) = 0;
};

/// A test that goes by nothing but the values, and never fails. So it can be put to a dictionary in place of the rows.
struct ScanFilter {
  /// Places in `SourceMetadata::fields`, ascending, and at least one.
  std::vector<std::size_t> fields;
  std::function<std::unique_ptr<RowTest>()> make_test;
};

/// Rows are wanted only if the field has one of these values.
struct FieldRanges {
  std::size_t field = 0;
  ValueSet values;
};

/// Rows are wanted only if the field, a GEOMETRY, touches this box.
struct FieldBox {
  std::size_t field = 0;
  double west = 0, south = 0, east = 0, north = 0;
};

/// What a plan needs from a source.
struct ScanRequest {
  /// Places in `SourceMetadata::fields`, ascending. The batches have just these columns, which may be none.
  std::vector<std::size_t> fields;
  /// Only rows that pass them all may come. They can read fields that the batches do not have.
  std::vector<ScanFilter> filters;
  /// For skipping parts of the input. Rows outside them may come, unless the source `enforces` them. A field may have
  /// several entries, which all hold.
  std::vector<FieldRanges> ranges;
  /// Likewise.
  std::vector<FieldBox> boxes;
  /// Empty, or the start of one of `Source::ordered_scans`. It holds over all splits.
  std::vector<SortedField> order;
  /// Only so many of the first rows are read. More may come. It is set only if the source enforces all the ranges.
  std::optional<std::uint64_t> limit;
  /// If false, batches may come without their origins.
  bool wants_origins = true;
  /// Throws if the run is to stop. A reader that waits for a server calls it now and then.
  std::function<void()> check = [] {};
};

/// Some adjacent splits of a scan, for one task of a cluster.
struct ScanPart {
  /// The number of its first split in the whole scan, from which dealing and chance start.
  std::uint64_t first_split = 0;
  /// A scan of just these splits, in any process and any number of times. The request is the one that was divided, but
  /// it may have fewer fields, and more filters and ranges, which must not change the splits.
  Portable<std::unique_ptr<Scan>(const ScanRequest&)> start;
  /// The machines that have its data, if it is better read there.
  std::vector<std::string> hosts;
};

struct DividedScan {
  /// In the order of the records. There may be none.
  std::vector<ScanPart> parts;
  /// How many the whole scan has.
  std::uint64_t splits = 0;
  /// What must last while the parts are read, such as a database's snapshot.
  std::shared_ptr<const void> held;
};

/// How large the parts of a scan should be.
struct PartSizes {
  std::size_t workers = 1;
  std::uint64_t least_bytes = 1;
  std::uint64_t most_bytes = 1;

  /// For an input of so many bytes: a number that keeps all workers equally busy.
  std::size_t parts_for(std::uint64_t bytes) const;
};

/// An order, SQL's own (data/ordering.h), in which a source can give its rows.
struct OrderedScan {
  std::vector<SortedField> order;
  /// For each row, beyond that of a plain scan, in nanoseconds on one core.
  double cost_of_row = 0;
};

/// An aggregation that a source may start, for the engine to complete.
struct PartialAggregation {
  struct Total {
    enum class Of { count, sum, least, greatest };

    Of of = Of::count;
    /// Nothing for a count of rows.
    std::optional<std::size_t> field;
    /// It is an error if a total does not fit.
    Type result;
  };

  /// Of the rows that count. The source enforces them all.
  std::vector<FieldRanges> ranges;
  std::vector<std::size_t> keys;
  std::vector<Total> totals;
};

class Source {
 public:
  virtual ~Source() = default;

  virtual const SourceMetadata& metadata() const = 0;
  virtual std::unique_ptr<Scan> scan(const ScanRequest& request) const = 0;

  /// The same scan for a cluster. Nothing if only this process can read it, which then sends the rows to the tasks.
  virtual std::optional<DividedScan> divide(const ScanRequest& /*request*/, const PartSizes& /*sizes*/) const {
    return std::nullopt;
  }

  /// Whether a scan with these ranges gives no row outside them, so that the engine need not check.
  virtual bool enforces(const FieldRanges& /*ranges*/) const { return false; }
  virtual std::vector<OrderedScan> ordered_scans() const { return {}; }
  /// A source whose fields are the keys and then the totals. A group may come in several rows, each with the totals of
  /// some of its own. Null if it cannot give exactly what SQL would.
  virtual std::shared_ptr<const Source> grouped(const PartialAggregation& /*aggregation*/) const { return nullptr; }
  /// Lines for EXPLAIN, on what a scan would send and skip: `1 of 3 shards`.
  virtual std::vector<std::string> describe(const ScanRequest& /*request*/) const { return {}; }

  /// Set if its scans pass over bad records, where they would otherwise fail. It has a row for every record that is
  /// read, with the fields of spi/rejects.h.
  virtual std::shared_ptr<const Source> verdicts() const { return nullptr; }

  // These two may read a little of the input. They are asked only where there is a choice of plans.
  virtual double estimated_rows() const;
  virtual FieldStatistics statistics(std::size_t /*field*/) const { return {}; }

  /// The files in `folder`, a URI or an absolute path without links, are about to be replaced. A source that reads any
  /// of them must go on giving the old records.
  virtual void hold_files_in(const std::string& /*folder*/) const {}
  /// If they are known, and local: `hold_files_in` matters only for these folders and those above them. Each is an
  /// absolute path without links that ends in a slash.
  virtual std::optional<std::vector<std::string>> folders() const { return std::nullopt; }
};

struct InputAdapter {
  std::string name;
  std::string doc;
  RecordType type;
  std::vector<OptionSpec> options;
  /// Finds the input at once, so that a missing one fails at CREATE. The console outlives the source.
  std::function<std::shared_ptr<const Source>(const SourceHandle&, Console&)> open;

  struct Part {
    std::string name;
    std::string path;
  };
  /// For `CREATE name *`: the data sets under a path, in order, each to be opened as a literal path.
  std::function<std::vector<Part>(const std::string& path, const Options& options)> list_data_sets;

  /// If false, SQL needs no option `path` for it, as other options say where the records are.
  bool needs_path = true;
};

}  // namespace galley
