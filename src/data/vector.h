#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/text_arena.h"
#include "data/type.h"

namespace galley {

/// Keeps alive something that cells point into: a read buffer, an arena, a locator.
using Backing = std::shared_ptr<const void>;

/// Row numbers within a vector or a batch.
using Rows = std::span<const std::uint32_t>;

/// In a list of rows for `take_or_null`, a row that is NULL.
inline constexpr std::uint32_t no_row = ~std::uint32_t{0};

/// A column of cells of one kind. It never changes, and copies and slices share its memory.
///
/// The cell of a NULL row holds zero, an empty text or a NULL value, so a loop may read it. A vector of kind `any`
/// has no validity: its NULLs are values.
class Vector {
 public:
  Vector() = default;

  /// `rows` times the same value, which must be NULL or fit the kind.
  static Vector repeating(Kind kind, const Value& value, std::size_t rows);

  Kind kind() const { return kind_; }
  std::size_t size() const { return size_; }

  template <class Cell>
  const Cell* cells() const {
    return static_cast<const Cell*>(cells_);
  }

  /// False for each NULL row. Null if there is none.
  const bool* validity() const { return validity_; }

  bool is_null(std::size_t row) const {
    return kind_ == Kind::any ? cells<Value>()[row].is_null() : validity_ && !validity_[row];
  }

  /// A row as a value. A String points into the vector until the value is copied.
  Value borrow(std::size_t row) const;

  Vector slice(std::size_t offset, std::size_t rows) const;

  std::span<const Backing> backing() const { return storage_ ? storage_->backing : std::span<const Backing>(); }

 private:
  friend class UntypedVectorWriter;

  struct Storage {
    std::shared_ptr<void> cells;
    std::unique_ptr<bool[]> validity;
    std::vector<Backing> backing;
  };

  std::shared_ptr<const Storage> storage_;
  const void* cells_ = nullptr;
  const bool* validity_ = nullptr;
  std::uint32_t size_ = 0;
  Kind kind_ = Kind::any;
};

/// The part of `VectorWriter` that does not depend on the cells.
class UntypedVectorWriter {
 public:
  UntypedVectorWriter(Kind kind, std::size_t capacity);

  void* untyped_cells() const { return storage_.cells.get(); }

  /// For the bytes of texts that live nowhere else.
  TextArena& arena() { return arena_; }

  /// Keeps alive what the cells point into.
  void keep(Backing backing);
  /// Keeps alive the texts of another vector, for cells that point at them.
  void keep_texts_of(const Vector& vector);

  /// The validity, made on first use with every row valid.
  bool* validity() { return storage_.validity ? storage_.validity.get() : make_validity(); }

  /// The first `rows` rows, each of which must have been set. The writer is spent.
  Vector finish(std::size_t rows);
  Vector finish() { return finish(capacity_); }

 private:
  bool* make_validity();

  Vector::Storage storage_;
  TextArena arena_;
  std::size_t capacity_;
  Kind kind_;
};

/// Fills a new vector, in any order. Cells start unset, except that values start as NULL.
template <class Cell>
class VectorWriter : public UntypedVectorWriter {
 public:
  explicit VectorWriter(std::size_t capacity) : UntypedVectorWriter(cell_kind<Cell>, capacity) {}

  Cell* cells() const { return static_cast<Cell*>(untyped_cells()); }
  Cell& operator[](std::size_t row) { return cells()[row]; }

  void set_null(std::size_t row) {
    cells()[row] = Cell{};
    if constexpr (!std::is_same_v<Cell, Value>) validity()[row] = false;
  }
};

/// The given rows, in that order.
Vector take(const Vector& vector, Rows rows);
/// The same, with NULL for `no_row`.
Vector take_or_null(const Vector& vector, Rows rows);

/// One after the other. There is at least one, and all are of one kind.
Vector concatenate(std::span<const Vector> vectors);

/// The same rows in memory of their own, so that holding them does not hold the buffers that they were read from.
Vector detached(const Vector& vector);

/// Values as a vector of `kind`, which must hold them all.
Vector vector_of(Kind kind, std::span<const Value> values);

/// Roughly the bytes of the vector's rows, texts included.
std::size_t bytes_of(const Vector& vector);
/// What a vector that is held weighs besides, even if it has just one row.
inline constexpr std::size_t vector_bytes = 256;

}  // namespace galley
