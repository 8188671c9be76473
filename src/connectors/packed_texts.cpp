#include "connectors/packed_texts.h"

#include <algorithm>

#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"

namespace galley {
namespace {

constexpr std::size_t packed_length_bytes = sizeof packed_null;

std::size_t room_for(std::string_view text) { return text.size(); }
std::size_t room_for(const Value& value) { return value.is_string() ? value.as_string().size() : number_text_room; }
std::size_t room_for(const auto&) { return number_text_room; }

char* write_cell(char* out, std::string_view text) { return copy_text(out, text); }
char* write_cell(char* out, bool value) { return copy_text(out, value ? "true" : "false"); }
char* write_cell(char* out, const auto& number) { return write_number(out, number); }
char* write_cell(char* out, const Value& scalar) {
  if (scalar.is_string()) return write_cell(out, scalar.as_string());
  return scalar.is_number() ? write_number(out, scalar.as_number()) : write_cell(out, scalar.as_bool());
}

template <class Cell>
void pack_scalars(std::string& packed, const Vector& vector) {
  const std::span cells(vector.cells<Cell>(), vector.size());
  const bool* const valid = vector.validity();
  const std::size_t start = packed.size();
  std::size_t room = start;
  for (const Cell& cell : cells) room += packed_length_bytes + room_for(cell);

  packed.resize_and_overwrite(room, [=](char* const bytes, std::size_t) {
    char* out = bytes + start;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      bool is_null = valid && !valid[row];
      if constexpr (std::is_same_v<Cell, Value>) is_null = cells[row].is_null();
      char* const text = out + packed_length_bytes;
      char* const end = is_null ? text : write_cell(text, cells[row]);
      const auto length = is_null ? packed_null : static_cast<std::uint32_t>(end - text);
      std::memcpy(out, &length, packed_length_bytes);
      out = end;
    }
    return out - bytes;
  });
}

/// The same rows as Strings of valid UTF-8.
Vector well_formed_texts(const Vector& vector) {
  VectorWriter<std::string_view> out(vector.size());
  for (std::size_t row = 0; row < vector.size(); ++row) {
    if (vector.is_null(row)) {
      out.set_null(row);
    } else {
      out[row] = out.arena().copy(well_formed(text_of(vector.borrow(row))));
    }
  }
  return out.finish();
}

bool any_may_hold_surrogate(std::string_view packed) {
  // One sweep over all the bytes mostly settles it, but a length can raise a false alarm.
  if (!may_hold_surrogate(packed)) return false;
  while (!packed.empty()) {
    if (may_hold_surrogate(unpack_text(packed).value_or(""))) return true;
  }
  return false;
}

bool holds_objects(const Vector& vector) {
  return vector.kind() == Kind::any &&
         std::ranges::any_of(std::span(vector.cells<Value>(), vector.size()), &Value::is_object);
}

}  // namespace

void pack_texts(std::string& packed, const Vector& vector) {
  if (!holds_objects(vector)) {
    const std::size_t start = packed.size();
    visit_tdl_kind(vector.kind(), [&]<class Cell>() { pack_scalars<Cell>(packed, vector); });
    if (!any_may_hold_surrogate(std::string_view(packed).substr(start))) return;
    packed.resize(start);
  }
  pack_scalars<std::string_view>(packed, well_formed_texts(vector));
}

}  // namespace galley
