#include "cluster/arrow_block.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/compression.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "data/serialization.h"

namespace galley {
namespace {

using Buffer = std::shared_ptr<arrow::Buffer>;

template <class T>
T or_throw(arrow::Result<T> result) {
  if (result.status().IsOutOfMemory() || result.status().message().contains("allocation_failed"))
    throw std::bad_alloc();
  if (!result.ok()) throw Error(Code::io, "a block of rows is damaged: {}", result.status().message());
  return std::move(result).ValueUnsafe();
}

/// Each cell's own bytes, or for a text or a boxed value a Binary.
std::shared_ptr<arrow::DataType> type_for(Kind kind) {
  if (kind >= Kind::string) return arrow::binary();
  return visit_kind(kind, []<class Cell>() { return arrow::fixed_size_binary(sizeof(Cell)); });
}

std::shared_ptr<arrow::Schema> schema_for(std::span<const Kind> kinds) {
  arrow::FieldVector fields;
  fields.reserve(kinds.size());
  for (const Kind kind : kinds) fields.push_back(arrow::field("", type_for(kind)));
  return arrow::schema(std::move(fields));
}

std::int32_t checked_offset(std::size_t bytes) {
  if (bytes >= std::size_t{1} << 31) throw Error(Code::limit, "the rows of one block have more than 2 GiB in a column");
  return static_cast<std::int32_t>(bytes);
}

std::array<Buffer, 2> binary_buffers(const Vector& vector) {
  std::vector<std::int32_t> offsets(vector.size() + 1);
  std::string bytes;
  if (vector.kind() == Kind::any) {
    for (std::size_t row = 0; row < vector.size(); ++row) {
      append_serialized(bytes, vector.cells<Value>()[row]);
      offsets[row + 1] = checked_offset(bytes.size());
    }
  } else {
    const auto* const texts = vector.cells<std::string_view>();
    std::size_t size = 0;
    for (std::size_t row = 0; row < vector.size(); ++row) offsets[row + 1] = checked_offset(size += texts[row].size());
    bytes.resize_and_overwrite(size, [&](char* into, std::size_t) {
      for (std::size_t row = 0; row < vector.size(); ++row) std::ranges::copy(texts[row], into + offsets[row]);
      return size;
    });
  }
  return {arrow::Buffer::FromVector(std::move(offsets)), arrow::Buffer::FromString(std::move(bytes))};
}

std::shared_ptr<arrow::ArrayData> array_of(const Vector& vector) {
  const auto rows = static_cast<std::int64_t>(vector.size());
  arrow::BufferVector buffers(1);
  const bool* const valid = vector.validity();
  const std::int64_t nulls = valid ? std::count(valid, valid + rows, false) : 0;
  if (nulls > 0) {
    std::vector<std::uint8_t> bits((rows + 7) / 8);
    for (std::int64_t row = 0; row < rows; ++row) bits[row / 8] |= valid[row] << row % 8;
    buffers[0] = arrow::Buffer::FromVector(std::move(bits));
  }
  std::shared_ptr<arrow::DataType> type = type_for(vector.kind());
  if (vector.kind() >= Kind::string) {
    buffers.append_range(binary_buffers(vector));
  } else {
    buffers.push_back(arrow::Buffer::Wrap(vector.cells<char>(), rows * type->byte_width()));
  }
  return arrow::ArrayData::Make(std::move(type), rows, std::move(buffers), nulls);
}

template <class Cell>
Vector vector_of(const arrow::ArrayData& array) {
  const auto rows = static_cast<std::size_t>(array.length);
  VectorWriter<Cell> out(rows);
  if constexpr (cell_kind<Cell> >= Kind::string) {
    const auto* const offsets = array.GetValues<std::int32_t>(1);
    const char* const bytes = array.GetValues<char>(2);
    for (std::size_t row = 0; row < rows; ++row) {
      std::string_view cell(bytes + offsets[row], bytes + offsets[row + 1]);
      if constexpr (std::is_same_v<Cell, Value>) {
        out[row] = read_serialized_value(cell);
      } else {
        out[row] = cell;
      }
    }
    if (std::is_same_v<Cell, std::string_view>) out.keep(array.buffers[2]);
  } else {
    std::memcpy(out.untyped_cells(), array.buffers[1]->data(), rows * sizeof(Cell));
  }
  if (array.GetNullCount() > 0) {
    bool* const valid = out.validity();
    for (std::size_t row = 0; row < rows; ++row) valid[row] = arrow::bit_util::GetBit(array.buffers[0]->data(), row);
  }
  return out.finish();
}

}  // namespace

void append_arrow_batch(std::string& out, std::span<const Vector> vectors, std::size_t rows) {
  std::vector<Kind> kinds;
  arrow::ArrayDataVector arrays;
  for (const Vector& vector : vectors) {
    kinds.push_back(vector.kind());
    arrays.push_back(array_of(vector));
  }
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.codec = or_throw(arrow::util::Codec::Create(arrow::Compression::LZ4_FRAME));
  options.use_threads = false;
  const auto batch = arrow::RecordBatch::Make(schema_for(kinds), static_cast<std::int64_t>(rows), std::move(arrays));
  out += std::string_view(*or_throw(arrow::ipc::SerializeRecordBatch(*batch, options)));
}

std::vector<Vector> read_arrow_batch(std::string_view bytes, std::span<const Kind> kinds,
                                     std::span<const std::size_t> places) {
  if (places.empty()) return {};
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  std::vector<int>& fields = options.included_fields;
  fields.assign(places.begin(), places.end());
  std::ranges::sort(fields);
  fields.erase(std::ranges::unique(fields).begin(), fields.end());
  // Decompressing copies every buffer, so nothing goes on pointing into the bytes.
  arrow::io::BufferReader reader(std::make_shared<arrow::Buffer>(bytes));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  const auto batch = or_throw(arrow::ipc::ReadRecordBatch(schema_for(kinds), &no_dictionaries, options, &reader));
  std::vector<Vector> vectors;
  vectors.reserve(places.size());
  for (const std::size_t place : places) {
    const auto array = batch->column_data(
        static_cast<int>(std::ranges::lower_bound(fields, static_cast<int>(place)) - fields.begin()));
    vectors.push_back(visit_kind(kinds[place], [&]<class Cell>() { return vector_of<Cell>(*array); }));
  }
  return vectors;
}

}  // namespace galley
