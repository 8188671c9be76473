#include "connectors/parquet_encoding.h"

#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include <bitset>

#include "base/unicode.h"
#include "connectors/parquet_geo_notes.h"
#include "connectors/parquet_part.h"
#include "connectors/parquet_values.h"
#include "formats/csv_index.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Physical = parquet::Type;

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
