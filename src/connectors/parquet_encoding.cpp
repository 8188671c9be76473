#include "connectors/parquet_encoding.h"

#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include <bitset>
#include <unordered_set>

#include "base/unicode.h"
#include "connectors/column_names.h"
#include "connectors/parquet_geo_notes.h"
#include "connectors/parquet_part.h"
#include "connectors/parquet_types.h"
#include "connectors/parquet_values.h"
#include "data/value_text.h"
#include "formats/csv_index.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using Physical = parquet::Type;

NodePtr node_of(const std::string& name, SqlType type, Repetition::type repetition = Repetition::OPTIONAL);

parquet::schema::NodeVector nodes_of(std::span<const SqlType::Member> members, std::string_view what) {
  parquet::schema::NodeVector nodes;
  std::unordered_set<std::string> seen;
  for (const SqlType::Member& member : members) {
    if (!seen.insert(in_lower_case(member.name)).second) {
      throw Error(Code::script, "a Parquet file cannot have two {} named {}", what, shown(member.name))
          .hint("give one of them another name");
    }
    nodes.push_back(node_of(member.name, member.type));
  }
  if (nodes.empty()) throw Error(Code::script, "a Parquet file cannot have a list of {} that is empty", what);
  return nodes;
}

NodePtr node_of(const std::string& name, SqlType type, Repetition::type repetition) {
  const auto leaf = [&](Physical::type physical, std::shared_ptr<const LogicalType> logical = LogicalType::None(),
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, std::move(logical), physical, length);
  };
  switch (type.id()) {
    case Id::null:
      return leaf(Physical::INT32, LogicalType::Null());
    case Id::boolean:
      return leaf(Physical::BOOLEAN);
    case Id::tinyint:
      return leaf(Physical::INT32, LogicalType::Int(8, true));
    case Id::smallint:
      return leaf(Physical::INT32, LogicalType::Int(16, true));
    case Id::integer:
    case Id::year_month_interval:
      return leaf(Physical::INT32);
    case Id::bigint:
    case Id::day_time_interval:
      return leaf(Physical::INT64);
    case Id::real:
      return leaf(Physical::FLOAT);
    case Id::double_precision:
      return leaf(Physical::DOUBLE);
    case Id::string:
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case Id::binary:
    case Id::geometry:
      return leaf(Physical::BYTE_ARRAY);
    case Id::date:
      return leaf(Physical::INT32, LogicalType::Date());
    case Id::timestamp:
    case Id::timestamp_ntz:
      return leaf(Physical::INT64, LogicalType::Timestamp(type.is(Id::timestamp), LogicalType::TimeUnit::MICROS));
    case Id::decimal: {
      constexpr int max_int32_precision = 9;
      const auto logical = LogicalType::Decimal(type.precision(), type.scale());
      if (type.kind() == Kind::int128) return leaf(Physical::FIXED_LEN_BYTE_ARRAY, logical, sizeof(Int128));
      return leaf(type.precision() <= max_int32_precision ? Physical::INT32 : Physical::INT64, logical);
    }
    case Id::array: {
      const NodePtr items = GroupNode::Make("list", Repetition::REPEATED, {node_of("element", type.element())});
      return GroupNode::Make(name, repetition, {items}, LogicalType::List());
    }
    case Id::map: {
      const NodePtr entries =
          GroupNode::Make("key_value", Repetition::REPEATED,
                          {node_of("key", type.key(), Repetition::REQUIRED), node_of("value", type.value())});
      return GroupNode::Make(name, repetition, {entries}, LogicalType::Map());
    }
    case Id::structure:
      return GroupNode::Make(name, repetition, nodes_of(type.members(), "fields of a STRUCT"));
  }
  std::unreachable();
}

bool has_interval(SqlType type) {
  return type.is_interval() ||
         (type.is_nested() && std::ranges::any_of(type.members(), has_interval, &SqlType::Member::type));
}

/// A type as Spark's schema has it, in JSON.
std::string spark_type(SqlType type) {
  switch (type.id()) {
    case Id::tinyint:
      return R"("byte")";
    case Id::smallint:
      return R"("short")";
    case Id::null:
    case Id::integer:
      return R"("integer")";
    case Id::bigint:
      return R"("long")";
    case Id::geometry:
      return R"("binary")";
    case Id::array:
      return formatted(R"({{"type":"array","elementType":{},"containsNull":true}})", spark_type(type.element()));
    case Id::map:
      return formatted(R"({{"type":"map","keyType":{},"valueType":{},"valueContainsNull":true}})",
                       spark_type(type.key()), spark_type(type.value()));
    case Id::structure: {
      std::string fields;
      for (const SqlType::Member& member : type.members()) {
        append_json_escaped(fields += fields.empty() ? R"({"name":")" : R"(,{"name":")", member.name);
        fields += formatted(R"(","type":{},"nullable":true,"metadata":{{}}}})", spark_type(member.type));
      }
      return formatted(R"({{"type":"struct","fields":[{}]}})", fields);
    }
    default:
      return '"' + in_lower_case(type.name()) + '"';
  }
}

/// Judged by the first rows, and by the bits that their hashes set.
bool dictionary_pays(const Vector& column) {
  constexpr int hash_bits = 16;
  std::bitset<1 << hash_bits> seen;
  std::size_t values = 0;
  for (std::size_t row = 0; row < column.size(); ++row) {
    const Value value = column.borrow(row);
    if (value.is_null()) continue;
    const std::uint64_t bits = value.is_string() ? std::hash<std::string_view>()(value.as_string()) : value.as_long();
    seen.set((bits ^ bits >> 32) * 0x9E3779B97F4A7C15 >> (64 - hash_bits));
    ++values;
  }
  return seen.count() * 5 <= values * 4;
}

/// Writes one leaf of a column.
class LeafWriter {
 public:
  /// `path` has the place among the members for each nested type on the way to the leaf.
  LeafWriter(parquet::ColumnWriter& writer, SqlType column_type, std::span<const std::size_t> path)
      : writer_(writer), column_type_(column_type), type_(column_type), path_(path) {
    for (const std::size_t member : path) type_ = type_.members()[member].type;
  }

  void write(const Vector& column) {
    definitions_.clear();
    if (path_.empty()) {
      definitions_.assign(column.size(), 1);
      if (column.validity()) std::copy_n(column.validity(), column.size(), definitions_.begin());
      return write_entries(column);
    }
    repetitions_.clear();
    values_.clear();
    for (const Value& value : std::span(column.cells<Value>(), column.size())) shred(value, column_type_, {});
    write_entries(vector_of(type_.kind(), values_));
  }

 private:
  struct Place {
    std::size_t depth = 0;
    int definition = 0;
    int repetition = 0;
    /// The lists and maps around it.
    int lists = 0;
    bool is_key = false;
  };

  void shred(const Value& value, SqlType type, Place at) {
    at.definition += !value.is_null() && !at.is_key;
    if (value.is_null() || at.depth == path_.size()) return add_entry(value, at);
    const std::vector<Value>& items = value.items();
    if (items.empty()) return add_entry({}, at);
    const std::size_t member = path_[at.depth++];
    const SqlType inner = type.members()[member].type;
    at.is_key = type.is(Id::map) && member == 0;
    if (type.is(Id::structure)) return shred(items[member], inner, at);
    ++at.definition;
    ++at.lists;
    for (std::size_t i = member; i < items.size(); i += type.members().size()) {
      shred(items[i], inner, at);
      at.repetition = at.lists;
    }
  }

  void add_entry(const Value& value, const Place& at) {
    definitions_.push_back(static_cast<std::int16_t>(at.definition));
    repetitions_.push_back(static_cast<std::int16_t>(at.repetition));
    values_.push_back(value.borrowed());
  }

  void write_entries(const Vector& entries) {
    const auto same = [](auto cell) { return cell; };
    switch (writer_.type()) {
      case Physical::BOOLEAN:
        return write_as<parquet::BooleanType, bool>(entries, same);
      case Physical::INT64:
        return write_as<parquet::Int64Type, std::int64_t>(entries, same);
      case Physical::FLOAT:
        return write_as<parquet::FloatType, double>(entries, same);
      case Physical::DOUBLE:
        return write_as<parquet::DoubleType, double>(entries, same);
      case Physical::INT32:
        if (type_.is(Id::null)) return write_as<parquet::Int32Type, bool>(entries, same);
        return type_.is(Id::decimal) ? write_as<parquet::Int32Type, std::int64_t>(entries, same)
                                     : write_as<parquet::Int32Type, std::int32_t>(entries, same);
      case Physical::BYTE_ARRAY:
        return write_as<parquet::ByteArrayType, std::string_view>(
            entries, [&, is_text = type_.is(Id::string)](std::string_view bytes) {
              return !is_text || is_ascii(bytes) || is_valid_utf8(bytes) ? bytes : mended(bytes);
            });
      default:
        write_as<parquet::FLBAType, Int128>(entries, [&](Int128 cell) {
          const auto bytes = std::bit_cast<std::array<char, sizeof cell>>(std::byteswap(cell));
          return reinterpret_cast<const std::uint8_t*>(arena_.copy(std::string_view(bytes)).data());
        });
    }
  }

  /// TDL's texts can hold halves of surrogate pairs.
  std::string_view mended(std::string_view text) {
    const std::string whole = well_formed(text);
    if (!is_valid_utf8(whole)) throw invalid_text(text, writer_.descr()->path()->ToDotString());
    return arena_.copy(whole);
  }

  template <class Type, class Cell>
  void write_as(const Vector& entries, auto convert) {
    using Stored = Type::c_type;
    arena_.clear();
    const auto stored = std::make_unique_for_overwrite<Stored[]>(entries.size());
    const Cell* const cells = entries.cells<Cell>();
    const bool* const valid = entries.validity();
    std::size_t count = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (!valid || valid[i]) stored[count++] = static_cast<Stored>(convert(cells[i]));
    }
    static_cast<parquet::TypedColumnWriter<Type>&>(writer_).WriteBatch(
        std::ssize(definitions_), definitions_.data(), path_.empty() ? nullptr : repetitions_.data(), stored.get());
  }

  parquet::ColumnWriter& writer_;
  SqlType column_type_;
  SqlType type_;
  std::span<const std::size_t> path_;
  std::vector<std::int16_t> definitions_, repetitions_;
  std::vector<Value> values_;
  TextArena arena_;
};

void for_each_leaf(SqlType type, std::vector<std::size_t>& path, const std::function<void()>& action) {
  if (!type.is_nested()) return action();
  for (std::size_t member = 0; member < type.members().size(); ++member) {
    path.push_back(member);
    for_each_leaf(type.members()[member].type, path, action);
    path.pop_back();
  }
}

}  // namespace

ParquetLayout::ParquetLayout(std::vector<SqlType::Member> columns, parquet::Compression::type compression,
                             bool last_is_primary)
    : columns(std::move(columns)),
      geometries(geometries_among(this->columns, last_is_primary)),
      compression(compression) {
  parquet::schema::NodeVector nodes = nodes_of(this->columns, "columns");
  for (const WrittenGeometry& geometry : geometries) nodes.push_back(box_node(geometry));
  root = std::static_pointer_cast<GroupNode>(GroupNode::Make("schema", Repetition::REQUIRED, nodes));
}

std::shared_ptr<const arrow::KeyValueMetadata> ParquetLayout::notes(std::span<const GeometrySummary> summaries) const {
  auto notes = std::make_shared<arrow::KeyValueMetadata>();
  // Spark refuses times before 1900 unless this tells it that they are in the Gregorian calendar, as in its version 3.
  notes->Append("org.apache.spark.version", "3.5.0");
  if (std::ranges::any_of(columns, has_interval, &SqlType::Member::type)) {
    notes->Append(std::string(spark_schema_key), spark_type(SqlType::structure(columns)));
  }
  if (!geometries.empty()) {
    notes->Append(std::string(geo_key), geo_note(geometries, summaries));
    notes->Append(std::string(added_boxes_key), "true");
  }
  return notes;
}

EncodedRowGroup::EncodedRowGroup(const ParquetLayout& layout, std::span<const Batch> batches) {
  parquet::WriterProperties::Builder settings = writer_settings(layout.compression);
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    if (layout.columns[i].type.is_nested()) continue;
    std::vector<Vector> first;
    for (std::size_t rows = 0; rows < default_batch_rows && first.size() < batches.size();
         rows += first.back().size()) {
      const Batch& batch = batches[first.size()];
      first.push_back(batch.columns[i].slice(0, std::min(batch.rows, default_batch_rows - rows)));
    }
    if (!dictionary_pays(concatenate(first))) settings.disable_dictionary(layout.columns[i].name);
  }

  for (const WrittenGeometry& geometry : layout.geometries) {
    settings.disable_statistics(geometry.name);
    for (const std::string_view field : box_fields)
      settings.disable_dictionary(formatted("{}.{}", geometry.box_column, field));
  }

  // Arrow's own allocator keeps tens of megabytes of freed buffers for each thread that has been here.
  static ThrowingPool pool(arrow::system_memory_pool());
  settings.memory_pool(&pool);
  constexpr std::int64_t first_capacity = 4096;
  PARQUET_ASSIGN_OR_THROW(const auto out, arrow::io::BufferOutputStream::Create(first_capacity, &pool));
  auto writer = parquet::ParquetFileWriter::Open(out, layout.root, settings.build());
  using_writer(writer, [&] {
    parquet::RowGroupWriter& group = *writer->AppendRowGroup();
    std::vector<std::size_t> path;
    for (std::size_t i = 0; i < layout.columns.size(); ++i) {
      for_each_leaf(layout.columns[i].type, path, [&] {
        LeafWriter leaf(*group.NextColumn(), layout.columns[i].type, path);
        for (const Batch& batch : batches) leaf.write(batch.columns[i]);
      });
    }
    for (const WrittenGeometry& geometry : layout.geometries)
      summaries.push_back(write_boxes(group, geometry, batches));
    writer->Close();
  });
  footer = writer->metadata();
  PARQUET_ASSIGN_OR_THROW(file, out->Finish());
}

void EncodedRowGroup::append_to(arrow::io::OutputStream& out, parquet::FileMetaDataBuilder& metadata) const {
  const auto group = footer->RowGroup(0);
  parquet::RowGroupMetaDataBuilder& described = *metadata.AppendRowGroup();
  described.set_num_rows(group->num_rows());
  for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
    const auto chunk = group->ColumnChunk(leaf);
    const bool has_dictionary = chunk->has_dictionary_page();
    const std::int64_t start = has_dictionary ? chunk->dictionary_page_offset() : chunk->data_page_offset();
    const std::int64_t place = *out.Tell();
    PARQUET_THROW_NOT_OK(out.Write(file->data() + start, chunk->total_compressed_size()));

    std::map<parquet::Encoding::type, std::int32_t> dictionary_pages, data_pages;
    for (const parquet::PageEncodingStats& pages : chunk->encoding_stats()) {
      (pages.page_type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[pages.encoding] =
          pages.count;
    }
    parquet::ColumnChunkMetaDataBuilder& column = *described.NextColumnChunk();
    if (const auto statistics = chunk->encoded_statistics()) {
      statistics->set_is_signed(column.descr()->sort_order() == parquet::SortOrder::SIGNED);
      column.SetStatistics(*statistics);
    }
    column.Finish(chunk->num_values(), has_dictionary ? place : 0, -1, place + chunk->data_page_offset() - start,
                  chunk->total_compressed_size(), chunk->total_uncompressed_size(), has_dictionary,
                  has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages, data_pages);
  }
  described.Finish(group->total_byte_size());
}

}  // namespace galley
