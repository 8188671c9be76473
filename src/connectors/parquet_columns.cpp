#include "connectors/parquet_columns.h"

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/parquet_nesting.h"
#include "connectors/parquet_values.h"
#include "data/value_text.h"

namespace galley {
namespace {

template <class Physical>
class TypedLeaf final : public ParquetLeaf, public ParquetColumn {
 public:
  TypedLeaf(std::shared_ptr<parquet::ColumnReader> reader, RecordType type)
      : ParquetLeaf(reader->descr()->max_definition_level()),
        reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(std::move(reader))),
        meaning_(*reader_->descr(), type),
        type_(type) {}

  Vector read(std::size_t rows) override {
    return type_ == RecordType::structured ? read_as<Value>(rows) : read_as<std::string_view>(rows);
  }

  Value take() override {
    pass(true);
    scratch_.clear();
    const Value value = next_value(scratch_);
    return value.is_borrowing() ? Value(value.as_string()) : value;
  }

 private:
  using Stored = Physical::c_type;
  static constexpr bool is_binary = std::is_same_v<Stored, parquet::ByteArray> || std::is_same_v<Stored, parquet::FLBA>;

  template <class Cell>
  Vector read_as(std::size_t rows) {
    VectorWriter<Cell> out(rows);
    Cell* const cells = out.cells();
    std::size_t row = 0;
    try {
      while (row < rows) {
        require_entry();
        if (bytes_) out.keep(bytes_);
        for (const std::size_t end = std::min(rows, row + entries_ - entry_); row < end; ++row) {
          if (definitions_[entry_++] != defined_) {
            out.set_null(row);
          } else if constexpr (std::is_same_v<Cell, Value>) {
            cells[row] = next_value(out.arena());
          } else {
            cells[row] = next_text(out.arena());
          }
        }
      }
    } catch (Error& error) {
      error.on_row(row);
      throw;
    }
    return out.finish();
  }

  Value next_value(TextArena& arena) {
    if constexpr (is_binary) {
      const std::string_view bytes = bytes_of(values_[value_++]);
      return is_ascii_text_ ? Value::borrowing(bytes) : meaning_.of(bytes, arena);
    } else {
      return meaning_.of(values_[value_++], arena);
    }
  }

  std::string_view next_text(TextArena& arena) {
    if constexpr (std::is_floating_point_v<Stored>) {
      return ParquetValues::text_in(arena, values_[value_++]);
    } else if constexpr (std::is_same_v<Stored, bool>) {
      return values_[value_++] ? "true" : "false";
    } else {
      if constexpr (is_binary) {
        if (is_ascii_text_) return bytes_of(values_[value_++]);
      }
      const Value value = next_value(arena);
      return value.is_string() ? value.as_string() : ParquetValues::text_in(arena, value.as_number());
    }
  }

  bool refill() override {
    std::int64_t count = 0;
    entries_ = reader_->ReadBatch(run_length, definitions_.data(), repetitions_.data(), values_.data(), &count);
    entry_ = value_ = 0;
    if (std::count(definitions_.begin(), definitions_.begin() + entries_, defined_) != count) {
      throw parquet::ParquetException("a page has too few values");
    }
    if constexpr (is_binary) keep_bytes(std::span(values_).first(count));
    return entries_ > 0;
  }

  /// Arrow uses a page's memory again for the next one. Side by side, the texts can also be checked in one sweep.
  void keep_bytes(std::span<Stored> values) {
    std::size_t size = 0;
    for (const Stored& value : values) size += bytes_of(value).size();
    auto bytes = std::make_shared_for_overwrite<char[]>(size + 1);
    char* out = bytes.get();
    for (Stored& value : values) {
      char* const begin = std::exchange(out, copy_text(out, bytes_of(value)));
      value.ptr = reinterpret_cast<const std::uint8_t*>(begin);
    }
    is_ascii_text_ = meaning_.is_textual() && is_ascii({bytes.get(), size});
    bytes_ = std::move(bytes);
  }

  static std::string_view bytes_of(const parquet::ByteArray& value) {
    return {reinterpret_cast<const char*>(value.ptr), value.len};
  }
  std::string_view bytes_of(const parquet::FLBA& value) const {
    return {reinterpret_cast<const char*>(value.ptr), fixed_length_};
  }

  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
  ParquetValues meaning_;
  RecordType type_;
  std::size_t fixed_length_ = reader_->descr()->type_length();
  std::array<Stored, run_length> values_;
  std::size_t value_ = 0;
  Backing bytes_;
  bool is_ascii_text_ = false;
  TextArena scratch_;
};

template <class Interface>
std::unique_ptr<Interface> open_leaf(parquet::RowGroupReader& group, const parquet::schema::Node& node,
                                     RecordType type) {
  auto reader = group.Column(group.metadata()->schema()->ColumnIndex(node));
  const auto open = [&]<class Physical>(Physical) -> std::unique_ptr<Interface> {
    return std::make_unique<TypedLeaf<Physical>>(std::move(reader), type);
  };
  switch (reader->type()) {
    case parquet::Type::BOOLEAN:
      return open(parquet::BooleanType());
    case parquet::Type::INT32:
      return open(parquet::Int32Type());
    case parquet::Type::INT64:
      return open(parquet::Int64Type());
    case parquet::Type::INT96:
      return open(parquet::Int96Type());
    case parquet::Type::FLOAT:
      return open(parquet::FloatType());
    case parquet::Type::DOUBLE:
      return open(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY:
      return open(parquet::ByteArrayType());
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return open(parquet::FLBAType());
    default:
      throw parquet::ParquetException("a column has an unknown type");
  }
}

class NestedColumn final : public ParquetColumn {
 public:
  NestedColumn(parquet::RowGroupReader& group, const parquet::schema::Node& node, RecordType type)
      : type_(type),
        assembler_(shape_of(node, type == RecordType::columnar), ParquetAssembler::Groups::records,
                   [&](const ParquetShape& leaf) { return open_leaf<ParquetLeaf>(group, *leaf.node, type); }) {}

  Vector read(std::size_t rows) override {
    if (type_ == RecordType::structured) {
      VectorWriter<Value> out(rows);
      for (std::size_t row = 0; row < rows; ++row) out[row] = next_row(row);
      return out.finish();
    }
    VectorWriter<std::string_view> out(rows);
    std::string json;
    for (std::size_t row = 0; row < rows; ++row) {
      if (const Value value = next_row(row); value.is_null()) {
        out.set_null(row);
      } else {
        json.clear();
        append_json(json, value);
        out[row] = out.arena().copy(json);
      }
    }
    return out.finish();
  }

 private:
  Value next_row(std::size_t row) {
    try {
      return assembler_.next();
    } catch (Error& error) {
      error.on_row(row);
      throw;
    }
  }

  RecordType type_;
  ParquetAssembler assembler_;
};

}  // namespace

std::unique_ptr<ParquetColumn> open_parquet_column(parquet::RowGroupReader& group, int field, RecordType type) {
  const auto& node = *group.metadata()->schema()->group_node()->field(field);
  if (node.is_primitive() && !node.is_repeated()) return open_leaf<ParquetColumn>(group, node, type);
  return std::make_unique<NestedColumn>(group, node, type);
}

}  // namespace galley
