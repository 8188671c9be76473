#include "connectors/parquet_columns.h"

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/parquet_values.h"
#include "data/value_text.h"

namespace galley {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;

/// A cursor over the entries of one stored column. An entry is a definition level, which says how much of the way to
/// the value is there, a repetition level, which says which list goes on, and the value if all of the way is there.
class Leaf : public ParquetColumn {
 public:
  int definition() {
    require_entry();
    return definitions_[entry_];
  }

  bool repeats_at(int level) { return (entry_ < entries_ || refill()) && repetitions_[entry_] == level; }

  /// Moves past an entry without a value.
  void skip() {
    if (definition() == defined_) throw parquet::ParquetException("the columns of a nested value disagree");
    ++entry_;
  }

  /// Moves past an entry, and gives its value, which owns its text.
  virtual Value take() = 0;

 protected:
  static constexpr std::size_t run_length = default_batch_rows;

  explicit Leaf(const parquet::ColumnDescriptor& column) : defined_(column.max_definition_level()) {}

  /// Decodes the next run of entries. False at the end.
  virtual bool refill() = 0;

  void require_entry() {
    if (entry_ == entries_ && !refill()) throw parquet::ParquetException("a column has too few values");
  }

  std::array<std::int16_t, run_length> definitions_{};
  std::array<std::int16_t, run_length> repetitions_{};
  std::size_t entry_ = 0;
  std::size_t entries_ = 0;
  const int defined_;
};

template <class Physical>
class TypedLeaf final : public Leaf {
 public:
  TypedLeaf(std::shared_ptr<parquet::ColumnReader> reader, RecordType type)
      : Leaf(*reader->descr()),
        reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(std::move(reader))),
        meaning_(*reader_->descr(), type),
        type_(type) {}

  Vector read(std::size_t rows) override {
    return type_ == RecordType::structured ? read_as<Value>(rows) : read_as<std::string_view>(rows);
  }

  Value take() override {
    if (definition() != defined_) throw parquet::ParquetException("the columns of a nested value disagree");
    ++entry_;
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

std::unique_ptr<Leaf> open_leaf(parquet::RowGroupReader& group, const Node& node, RecordType type) {
  auto reader = group.Column(group.metadata()->schema()->ColumnIndex(node));
  const auto open = [&]<class Physical>(Physical) -> std::unique_ptr<Leaf> {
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

/// The only field of a group, if it has just one.
const Node* only_field(const Node& node) {
  if (!node.is_group()) return nullptr;
  const auto& group = static_cast<const GroupNode&>(node);
  return group.field_count() == 1 ? group.field(0).get() : nullptr;
}

bool is_list(const Node& node) {
  const Node* const items = only_field(node);
  return items && items->is_repeated() && node.logical_type()->is_list();
}

bool is_map(const Node& node) {
  const Node* const entries = only_field(node);
  return entries && entries->is_repeated() && entries->is_group() && node.logical_type()->is_map() &&
         static_cast<const GroupNode*>(entries)->field_count() <= 2;
}

/// Whether this is the middle of a list's three levels. In the older layouts it is the item itself.
bool wraps_list_item(const Node& node) {
  const Node* const item = only_field(node);
  return item && !item->is_repeated() && is_list(*node.parent()) && node.name() != "array" &&
         node.name() != node.parent()->name() + "_tuple";
}

/// Puts groups, lists and maps together again from the columns of their leaves.
class NestedColumn final : public ParquetColumn {
 public:
  NestedColumn(parquet::RowGroupReader& group, const Node& node, RecordType type) : type_(type) {
    root_ = shape_of(group, node, {});
  }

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
  struct Levels {
    int depth = 0;
    int definition = 0;
    int repetition = 0;
  };

  struct Shape {
    enum class Form { scalar, object, wrapper, map };

    std::string name;
    Form form = Form::scalar;
    bool repeated = false;
    Levels levels;
    std::size_t first_leaf = 0;
    std::size_t end_leaf = 0;
    std::vector<Shape> fields;
  };

  Shape shape_of(parquet::RowGroupReader& group, const Node& node, Levels outer) {
    Shape shape{
        .name = from_utf8_lossy(node.name()),
        .repeated = node.is_repeated(),
        .levels = {deeper(outer.depth), outer.definition + !node.is_required(), outer.repetition + node.is_repeated()},
        .first_leaf = leaves_.size(),
    };
    if (node.is_primitive()) {
      leaves_.push_back(open_leaf(group, node, type_));
    } else {
      const bool unwrapped = is_list(node) || (type_ == RecordType::columnar && wraps_list_item(node));
      shape.form = unwrapped ? Shape::Form::wrapper : is_map(node) ? Shape::Form::map : Shape::Form::object;
      const auto& fields = static_cast<const GroupNode&>(node);
      if (fields.field_count() == 0) throw parquet::ParquetException("the group ", shown(shape.name), " is empty");
      for (int i = 0; i < fields.field_count(); ++i) {
        shape.fields.push_back(shape_of(group, *fields.field(i), shape.levels));
      }
    }
    shape.end_leaf = leaves_.size();
    return shape;
  }

  Value next_row(std::size_t row) {
    try {
      return next_field(root_);
    } catch (Error& error) {
      error.on_row(row);
      throw;
    }
  }

  /// Calls `action` for each time that the field occurs: never if it is NULL or an empty list.
  void for_each_occurrence(const Shape& shape, auto action) {
    Leaf& first = *leaves_[shape.first_leaf];
    if (first.definition() < shape.levels.definition) {
      for (std::size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) leaves_[leaf]->skip();
      return;
    }
    do {
      action();
    } while (shape.repeated && first.repeats_at(shape.levels.repetition));
  }

  Value next_field(const Shape& shape) {
    Value value = shape.repeated ? Value::array({}) : Value();
    for_each_occurrence(shape, [&] { (shape.repeated ? value.items().emplace_back() : value) = next_value(shape); });
    return value;
  }

  Value next_value(const Shape& shape) {
    if (shape.form == Shape::Form::scalar) return leaves_[shape.first_leaf]->take();
    if (shape.form == Shape::Form::wrapper) return next_field(shape.fields[0]);
    Record members;
    if (shape.form == Shape::Form::object) {
      for (const Shape& field : shape.fields) members.put(field.name, next_field(field));
    } else {
      const Shape& entry = shape.fields[0];
      for_each_occurrence(entry, [&] {
        const std::string key = text_of(next_field(entry.fields[0]));
        members.put(key, entry.fields.size() > 1 ? next_field(entry.fields[1]) : Value());
      });
    }
    return Value::record(Value::Tag::map, std::move(members));
  }

  RecordType type_;
  std::vector<std::unique_ptr<Leaf>> leaves_;
  Shape root_;
};

}  // namespace

std::unique_ptr<ParquetColumn> open_parquet_column(parquet::RowGroupReader& group, int field, RecordType type) {
  const Node& node = *group.metadata()->schema()->group_node()->field(field);
  if (node.is_primitive() && !node.is_repeated()) return open_leaf(group, node, type);
  return std::make_unique<NestedColumn>(group, node, type);
}

}  // namespace galley
