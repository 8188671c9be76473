#include "connectors/parquet_fields.h"

#include <parquet/exception.h>

#include "connectors/parquet_geometries.h"

namespace galley {
namespace {

using RowGroup = ParquetTable::RowGroup;

class AbsentField final : public ParquetFieldReader {
 public:
  explicit AbsentField(Kind kind) : kind_(kind) {}

  std::size_t seek(std::size_t) override { return SIZE_MAX; }
  Vector read(Selection rows) override { return Vector::repeating(kind_, {}, rows.count); }

 private:
  Kind kind_;
};

class FlatField final : public ParquetFieldReader {
 public:
  FlatField(const RowGroup& group, const std::shared_ptr<const File>& file, int leaf, SqlType type)
      : chunk_(file, group.part->file->size(), *group.chunk(leaf), group.descriptor(leaf), type) {
    if (std::cmp_not_equal(group.chunk(leaf)->num_values(), group.rows)) {
      throw parquet::ParquetException("a column does not have a value for each row");
    }
  }

  std::size_t seek(std::size_t row) override { return chunk_.seek(row); }
  void load() override { chunk_.load(); }
  Vector read(Selection rows) override { return chunk_.read(rows); }
  ParquetChunkReader* chunk() override { return &chunk_; }

 private:
  ParquetChunkReader chunk_;
};

class SqlLeaf final : public ParquetLeaf {
 public:
  SqlLeaf(const RowGroup& group, const std::shared_ptr<const File>& file, int leaf)
      : ParquetLeaf(group.descriptor(leaf).max_definition_level()),
        chunk_(file, group.part->file->size(), *group.chunk(leaf), group.descriptor(leaf)),
        end_(group.chunk(leaf)->num_values()) {}

  Value take() override {
    pass(true);
    // A run with a bad value is read entry by entry, so that the error comes with its own row.
    const Vector one = values_ ? Vector() : chunk_.read({next_ - entries_ + entry_ - 1, 1});
    Value value = values_ ? values_->borrow(entry_ - 1) : one.borrow(0);
    return value.is_borrowing() ? Value(value.as_string()) : std::move(value);
  }

 private:
  bool refill() override {
    if (next_ == end_) return false;
    entry_ = 0;
    entries_ = std::min(run_length, chunk_.seek(next_) - next_);
    chunk_.copy_levels(next_, entries_, definitions_.data(), repetitions_.data());
    try {
      values_ = chunk_.read({next_, entries_});
    } catch (const Error& error) {
      if (!error.row()) throw;
      values_.reset();
    }
    next_ += entries_;
    return true;
  }

  ParquetChunkReader chunk_;
  std::size_t next_ = 0;
  std::size_t end_;
  std::optional<Vector> values_;
};

class NestedField final : public ParquetFieldReader {
 public:
  NestedField(const RowGroup& group, const std::shared_ptr<const File>& file, const ParquetTable::Column& column,
              SqlType type)
      : assembler_(shape_of(*group.part->root().field(column.field), true), ParquetAssembler::Groups::arrays,
                   [&](const ParquetShape& leaf) {
                     return std::make_unique<SqlLeaf>(group, file, column.leaf + static_cast<int>(leaf.first_leaf));
                   }),
        own_(column.type),
        wanted_(type),
        rows_(group.rows) {}

  std::size_t seek(std::size_t row) override {
    begin_ = row / default_batch_rows * default_batch_rows;
    return std::min(rows_, begin_ + default_batch_rows);
  }

  void load() override {
    if (next_ > begin_) return;
    values_.clear();
    try {
      while (next_ < begin_) assembler_.next(), ++next_;
      for (const std::size_t end = seek(begin_); next_ < end; ++next_) values_.push_back(assembler_.next());
    } catch (Error& error) {
      error.on_row(next_);
      throw;
    }
  }

  Vector read(Selection rows) override {
    load();
    VectorWriter<Value> out(rows.count);
    for (std::size_t i = 0; i < rows.count; ++i) out[i] = values_[rows[i] - begin_];
    return widened(out.finish(), own_, wanted_);
  }

 private:
  ParquetAssembler assembler_;
  SqlType own_;
  SqlType wanted_;
  std::size_t rows_;
  std::size_t begin_ = 0;
  std::size_t next_ = 0;
  std::vector<Value> values_;
};

}  // namespace

std::unique_ptr<ParquetFieldReader> open_field(const RowGroup& group, const std::shared_ptr<const File>& file,
                                               std::size_t field, SqlType type) {
  const ParquetTable::Column& column = group.part->columns[field];
  if (column.is_absent() || column.type.is(SqlType::Id::null)) return std::make_unique<AbsentField>(type.kind());
  if (type.is(SqlType::Id::geometry)) return geometry_field(open_field(group, file, field, column.type), column);
  if (type.is_nested()) return std::make_unique<NestedField>(group, file, column, type);
  return std::make_unique<FlatField>(group, file, column.leaf, type);
}

}  // namespace galley
