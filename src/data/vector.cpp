#include "data/vector.h"

#include <algorithm>

#include "base/error.h"

namespace galley {
namespace {

/// A cell for a vector that keeps the texts of the cell's own vector.
template <class Cell>
Cell shared_cell(const Cell& cell) {
  if constexpr (std::is_same_v<Cell, Value>) {
    return cell.borrowed();
  } else {
    return cell;
  }
}

}  // namespace

Vector Vector::repeating(Kind kind, const Value& value, std::size_t rows) {
  return visit_cells(kind, [&]<class Cell>() {
    VectorWriter<Cell> out(rows);
    if (value.is_null()) {
      for (std::size_t row = 0; row < rows; ++row) out.set_null(row);
    } else if constexpr (!std::is_same_v<Cell, Origin>) {
      const Value kept = value.is_string() ? Value::borrowing(out.arena().copy(value.as_string())) : value;
      for (std::size_t row = 0; row < rows; ++row) out[row] = shared_cell<Cell>(unboxed<Cell>(kept));
    }
    return out.finish();
  });
}

Value Vector::borrow(std::size_t row) const {
  if (validity_ && !validity_[row]) return {};
  return visit_kind(kind_, [&]<class Cell>() { return boxed(cells<Cell>()[row]); });
}

Vector Vector::slice(std::size_t offset, std::size_t rows) const {
  Vector result = *this;
  result.cells_ = visit_cells(kind_, [&]<class Cell>() -> const void* { return cells<Cell>() + offset; });
  if (validity_) result.validity_ += offset;
  result.size_ = static_cast<std::uint32_t>(rows);
  return result;
}

UntypedVectorWriter::UntypedVectorWriter(Kind kind, std::size_t capacity) : capacity_(capacity), kind_(kind) {
  if (capacity >= no_row) throw Error(Code::limit, "more than {} records are held in one place", no_row - 1);
  if (kind == Kind::any) {
    storage_.cells = std::make_shared<Value[]>(capacity);
    return;
  }
  const std::size_t width = visit_cells(kind, []<class Cell>() { return sizeof(Cell); });
  storage_.cells = std::make_shared_for_overwrite<Int128[]>((capacity * width + sizeof(Int128) - 1) / sizeof(Int128));
}

void UntypedVectorWriter::keep(Backing backing) { storage_.backing.push_back(std::move(backing)); }

void UntypedVectorWriter::keep_texts_of(const Vector& vector) {
  if (vector.kind() < Kind::string || kind_ < Kind::string) return;
  // A value may own its text, so there the cells must stay too. And a long list is cheaper to hold than to copy.
  if (vector.kind() == Kind::any || vector.backing().size() > 4) return keep(vector.storage_);
  storage_.backing.append_range(vector.backing());
}

Vector UntypedVectorWriter::finish(std::size_t rows) {
  if (!arena_.empty()) keep(std::make_shared<TextArena>(std::move(arena_)));
  std::ranges::sort(storage_.backing);
  storage_.backing.erase(std::ranges::unique(storage_.backing).begin(), storage_.backing.end());
  Vector vector;
  vector.cells_ = storage_.cells.get();
  vector.validity_ = storage_.validity.get();
  if (vector.validity_ && !std::memchr(vector.validity_, 0, rows)) vector.validity_ = nullptr;
  vector.size_ = static_cast<std::uint32_t>(rows);
  vector.kind_ = kind_;
  vector.storage_ = std::make_shared<Vector::Storage>(std::move(storage_));
  return vector;
}

bool* UntypedVectorWriter::make_validity() {
  storage_.validity = std::make_unique_for_overwrite<bool[]>(capacity_);
  std::fill_n(storage_.validity.get(), capacity_, true);
  return storage_.validity.get();
}

Vector take(const Vector& vector, Rows rows) {
  return visit_cells(vector.kind(), [&]<class Cell>() {
    VectorWriter<Cell> out(rows.size());
    Cell* const to = out.cells();
    const Cell* const from = vector.cells<Cell>();
    for (std::size_t i = 0; i < rows.size(); ++i) to[i] = shared_cell(from[rows[i]]);
    if (const bool* const valid = vector.validity()) {
      std::ranges::transform(rows, out.validity(), [valid](std::uint32_t row) { return valid[row]; });
    }
    out.keep_texts_of(vector);
    return out.finish();
  });
}

Vector take_or_null(const Vector& vector, Rows rows) {
  return visit_cells(vector.kind(), [&]<class Cell>() {
    VectorWriter<Cell> out(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == no_row || vector.is_null(rows[i])) {
        out.set_null(i);
      } else {
        out[i] = shared_cell(vector.cells<Cell>()[rows[i]]);
      }
    }
    out.keep_texts_of(vector);
    return out.finish();
  });
}

Vector concatenate(std::span<const Vector> vectors) {
  if (vectors.size() == 1) return vectors.front();
  std::size_t rows = 0;
  for (const Vector& vector : vectors) rows += vector.size();
  return visit_cells(vectors.front().kind(), [&]<class Cell>() {
    VectorWriter<Cell> out(rows);
    std::size_t at = 0;
    for (const Vector& vector : vectors) {
      std::transform(vector.cells<Cell>(), vector.cells<Cell>() + vector.size(), out.cells() + at, shared_cell<Cell>);
      if (vector.validity()) std::copy_n(vector.validity(), vector.size(), out.validity() + at);
      out.keep_texts_of(vector);
      at += vector.size();
    }
    return out.finish();
  });
}

Vector detached(const Vector& vector) {
  return visit_cells(vector.kind(), [&]<class Cell>() {
    const std::span from(vector.cells<Cell>(), vector.size());
    VectorWriter<Cell> out(from.size());
    if constexpr (std::is_same_v<Cell, std::string_view>) {
      std::size_t bytes = 0;
      for (const std::string_view text : from) bytes += text.size();
      const auto block = std::make_shared_for_overwrite<char[]>(bytes);
      char* at = block.get();
      for (std::size_t row = 0; row < from.size(); ++row) {
        out[row] = {at, from[row].size()};
        at = copy_text(at, from[row]);
      }
      out.keep(block);
    } else {
      std::ranges::copy(from, out.cells());
      if constexpr (std::is_same_v<Cell, Origin>) out.keep_texts_of(vector);
    }
    if (vector.validity()) std::copy_n(vector.validity(), from.size(), out.validity());
    return out.finish();
  });
}

Vector vector_of(Kind kind, std::span<const Value> values) {
  return visit_kind(kind, [&]<class Cell>() {
    VectorWriter<Cell> out(values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values[row].is_null()) {
        out.set_null(row);
      } else if constexpr (std::is_same_v<Cell, std::string_view>) {
        out[row] = out.arena().copy(values[row].as_string());
      } else {
        out[row] = unboxed<Cell>(values[row]);
      }
    }
    return out.finish();
  });
}

std::size_t bytes_of(const Vector& vector) {
  return visit_cells(vector.kind(), [&]<class Cell>() {
    std::size_t bytes = vector.size() * sizeof(Cell);
    for (const Cell& cell : std::span(vector.cells<Cell>(), vector.size())) {
      if constexpr (std::is_same_v<Cell, std::string_view>) bytes += cell.size();
      if constexpr (std::is_same_v<Cell, Value>) bytes += heap_bytes(cell);
    }
    return bytes;
  });
}

}  // namespace galley
