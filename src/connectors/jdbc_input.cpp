#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/joined.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/column_names.h"
#include "connectors/jdbc_driver.h"
#include "connectors/scan_parts.h"
#include "data/recipes.h"
#include "formats/field_names.h"
#include "spi/without_uris.h"

namespace galley {
namespace {

/// Nothing tells the size of a result, so plans take it for a large one.
constexpr std::uint64_t supposed_bytes = std::uint64_t{64} << 20;

/// What a source shares with its scans.
struct Reading {
  /// The database's.
  std::string name;
  decltype(JdbcDatabase::Shared::prepare) prepare;
  std::vector<Field> columns;
  /// For each field of the source, its place among the columns.
  std::vector<std::size_t> places;
};

std::string place_in_result(const std::string& result, std::uint64_t row) {
  return formatted("{}, row {}", result, row);
}

class RowLocator final : public Locator {
 public:
  explicit RowLocator(std::string result) : result_(std::move(result)) {}

  std::string locate(std::uint64_t position) const override { return place_in_result(result_, position); }
  Portable<std::string(std::uint64_t)> locate_elsewhere() const override {
    return portable<std::string(std::uint64_t)>(place_in_result, result_);
  }

 private:
  std::string result_;
};

/// A String's bytes are copied.
void store(UntypedVectorWriter& out, Kind kind, std::size_t row, const Value& value) {
  visit_shared_kind(kind, [&]<class Cell> {
    Cell& cell = static_cast<Cell*>(out.untyped_cells())[row];
    if constexpr (std::is_same_v<Cell, Value>) {
      cell = value.is_string() ? Value::borrowing(out.arena().copy(value.as_string())) : value;
    } else if (value.is_null()) {
      cell = {};
      out.validity()[row] = false;
    } else if constexpr (std::is_same_v<Cell, std::string_view>) {
      cell = out.arena().copy(value.as_string());
    } else {
      cell = unboxed<Cell>(value);
    }
  });
}

class ResultReader final : public BatchReader {
 public:
  ResultReader(std::shared_ptr<const Reading> reading, const Split& split, const ScanRequest& request)
      : reading_(std::move(reading)),
        bounds_{static_cast<std::int64_t>(split.begin), static_cast<std::int64_t>(split.end)},
        locator_(std::make_shared<RowLocator>(split.uri)),
        check_(request.check) {
    for (const std::size_t field : request.fields) picks_.push_back(reading_->places[field]);
    wanted_ = picks_;
    std::ranges::sort(wanted_);
    wanted_.erase(std::ranges::unique(wanted_).begin(), wanted_.end());
    for (std::size_t& pick : picks_) pick = std::ranges::lower_bound(wanted_, pick) - wanted_.begin();
  }

  std::optional<Batch> next() override {
    if (is_done_) return std::nullopt;
    if (!query_) start();
    std::vector<UntypedVectorWriter> writers;
    writers.reserve(wanted_.size());
    for (const std::size_t place : wanted_)
      writers.emplace_back(reading_->columns[place].type.kind, default_batch_rows);
    VectorWriter<Origin> origins(default_batch_rows);
    origins.keep(locator_);

    Batch batch;
    for (std::size_t bytes = 0; batch.rows < default_batch_rows && bytes < jdbc_batch_bytes; ++batch.rows) {
      is_done_ = !query_->next_row();
      if (is_done_) break;
      origins[batch.rows] = {locator_.get(), ++rows_read_};
      bytes += read_row(writers, batch.rows);
    }
    if (is_done_) query_.reset();
    if (batch.rows == 0) return std::nullopt;

    std::vector<Vector> columns;
    columns.reserve(writers.size());
    for (UntypedVectorWriter& writer : writers) columns.push_back(writer.finish(batch.rows));
    for (const std::size_t pick : picks_) batch.columns.push_back(columns[pick]);
    batch.origins.push_back(origins.finish(batch.rows));
    return batch;
  }

 private:
  void start() {
    query_ = reading_->prepare(check_);
    const auto is_same = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
    if (!std::ranges::equal(query_->columns(), reading_->columns, is_same)) {
      throw Error(Code::data, "{}: the query's columns have changed since it was opened", reading_->name);
    }
    query_->start(bounds_);
  }

  /// Gives the bytes of its texts.
  std::size_t read_row(std::vector<UntypedVectorWriter>& writers, std::size_t row) {
    std::size_t bytes = 0;
    for (const auto& [place, writer] : std::views::zip(wanted_, writers)) {
      const Field& column = reading_->columns[place];
      const Value value = query_->value(place);
      if (value.is_string()) {
        bytes += value.as_string().size();
        if (find_invalid_utf8(value.as_string()) != std::string_view::npos) {
          throw Error(Code::data, "the column {} is not valid UTF-8", column.name).in(locator_->locate(rows_read_));
        }
      }
      store(writer, column.type.kind, row, value);
    }
    return bytes;
  }

  std::shared_ptr<const Reading> reading_;
  JdbcQuery::Bounds bounds_;
  std::shared_ptr<const Locator> locator_;
  std::function<void()> check_;
  /// The columns that are read, ascending, and for each requested field which of those it is.
  std::vector<std::size_t> wanted_, picks_;
  std::unique_ptr<JdbcQuery> query_;
  std::uint64_t rows_read_ = 0;
  bool is_done_ = false;
};

std::vector<Split> splits_of(const std::string& name, std::int32_t count) {
  std::vector<Split> splits;
  for (std::int32_t partition = 0; partition < count; ++partition) {
    const auto low = static_cast<std::uint64_t>(partition);
    splits.push_back({.uri = count == 1 ? name : formatted("{}, partition {}", name, partition),
                      .begin = low,
                      .end = partition == count - 1 ? low + 1 : low,
                      .partition = partition});
  }
  return splits;
}

class QueryScan final : public Scan {
 public:
  QueryScan(std::shared_ptr<const Reading> reading, std::vector<Split> splits, ScanRequest request)
      : reading_(std::move(reading)), request_(std::move(request)), splits_(std::move(splits)) {}

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    return std::make_unique<ResultReader>(reading_, splits_[split], request_);
  }

 private:
  std::shared_ptr<const Reading> reading_;
  ScanRequest request_;
  std::vector<Split> splits_;
};

std::unique_ptr<Scan> start_query(const std::shared_ptr<const Reading>& reading, const Split& split,
                                  const ScanRequest& request) {
  return std::make_unique<QueryScan>(reading, std::vector{split}, request);
}

std::size_t place_of_label(const std::vector<std::string>& labels, const std::string& name) {
  if (const auto place = place_of_name(labels, name)) return *place;
  throw Error(Code::script, "the query has no column {}, only {}", shown(name), joined(labels))
      .hint(suggestion(name, labels));
}

class QuerySource final : public Source, public HasNoUris {
 public:
  QuerySource(const SourceHandle& handle, Console& console)
      : database_(jdbc_database(handle.options)), query_(well_formed(handle.path)) {
    database_->warn_of_ignored_parameters(console);
    if (handle.path.contains('\0')) throw Error(Code::script, "the query holds a NUL");
    reading_->name = database_->name();
    reading_->prepare =
        [database = database_, query = query_, by_declared_types = handle.options.flag("declared_types")](
            const std::function<void()>& check) { return database->prepare(query, by_declared_types, check); };
    const auto query = reading_->prepare([] {});
    reading_->columns = query->columns();
    if (reading_->columns.empty()) {
      throw Error(Code::script, "{} is no query that gives rows", shown(handle.path));
    }
    if (const std::size_t count = query->placeholders(); count == 2) {
      metadata_.own_partitions = handle.partitions;
    } else if (count != 0) {
      throw Error(Code::script, "the query must have two ? or none, but has {}", count)
          .hint("they stand for the first and the last number of a partition: WHERE part BETWEEN ? AND ?");
    }
    choose_fields(handle);
    metadata_.bytes = supposed_bytes;
    metadata_.summary = reading_->name;
    metadata_.has_definite_order = false;
  }

  const SourceMetadata& metadata() const override { return metadata_; }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return std::make_unique<QueryScan>(reading_, splits_of(reading_->name, metadata_.own_partitions.value_or(1)),
                                       request);
  }

  std::optional<DividedScan> divide(const ScanRequest& request, const PartSizes& /*sizes*/) const override {
    const auto shared = metadata_.own_partitions ? database_->share(query_, request.check) : std::nullopt;
    if (!shared) return std::nullopt;
    const auto reading = std::make_shared<Reading>(*reading_);
    reading->prepare = shared->prepare;
    DividedScan divided{.held = shared->held};
    for (const Split& split : splits_of(reading->name, *metadata_.own_partitions)) {
      divided.parts.push_back(
          {divided.splits++, portable<StartScan>(start_query, std::shared_ptr<const Reading>(reading), split)});
    }
    return divided;
  }

 private:
  void choose_fields(const SourceHandle& handle) {
    const auto labels = reading_->columns | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
    const bool is_listed = handle.columns && !handle.columns->empty();
    metadata_.declared = is_listed ? *handle.columns : FieldNames::distinct(labels).list();
    for (std::string& name : is_listed ? attribute_names(metadata_.declared) : metadata_.declared) {
      const std::size_t place = is_listed ? place_of_label(labels, name) : metadata_.fields.size();
      reading_->places.push_back(place);
      metadata_.fields.push_back({std::move(name), reading_->columns[place].type});
    }
  }

  std::shared_ptr<const JdbcDatabase> database_;
  std::string query_;
  std::shared_ptr<Reading> reading_ = std::make_shared<Reading>();
  SourceMetadata metadata_;
};

}  // namespace

void add_jdbc_input(Registry& registry) {
  registry.add(InputAdapter{
      .name = "jdbcColumnar",
      .doc =
          "Reads the result of an SQL query, which is the path, from PostgreSQL, SQLite or any database with an ODBC "
          "driver. A query with two `?` runs once for each partition, and one without any runs once.",
      .type = RecordType::columnar,
      .options = jdbc_options({.name = "declared_types",
                               .takes = OptionSpec::Takes::boolean,
                               .doc = "Whether a column of SQLite has the type that it is declared with, so that a "
                                      "value of another type is an error. SQL's default is TRUE.",
                               .fallback = Value(false)}),
      .open = [](const SourceHandle& handle,
                 Console& console) { return std::make_shared<QuerySource>(handle, console); },
  });
}

}  // namespace galley
