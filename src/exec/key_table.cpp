#include "exec/key_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "base/java_hash.h"

namespace galley {
namespace {

/// No UTF-8 text, Boolean or number is this one byte.
constexpr std::string_view null_key = "\xFF";

void append_plain(std::string& key, const auto& plain) {
  key.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

/// Follows a part of varying length, so that parts cannot run into each other.
void end_part(std::string& key, std::size_t start) {
  append_plain(key, static_cast<std::uint32_t>(key.size() - start));
}

void append_value(std::string& key, const Value& value, int depth) {
  const std::size_t start = key.size();
  if (value.is_string()) {
    key += value.as_string();
  } else if (value.tag() == Value::Tag::plain_text) {
    key += value.plain_text();
  } else if (value.is_array()) {
    for (const Value& item : value.items()) append_value(key, item, deeper(depth));
  } else if (value.has_members()) {
    std::vector<const Record::Member*> members;
    for (const Record::Member& member : value.members()) members.push_back(&member);
    std::ranges::sort(members, {}, &Record::Member::name);
    for (const Record::Member* member : members) {
      append_value(key, Value::borrowing(member->name), depth);
      append_value(key, member->value, deeper(depth));
    }
  } else if (value.tag() == Value::Tag::float64) {
    append_plain(key, canonical_bits(value.as_double()));
  } else if (!value.is_null()) {
    append_plain(key, value.as_long());
  }
  append_plain(key, value.tag());
  end_part(key, start);
}

/// The keys of one column. Texts and integers are their own bytes.
Vector encoded(const Vector& column) {
  if (column.kind() == Kind::string && !column.validity()) return column;
  VectorWriter<std::string_view> out(column.size());
  out.keep_texts_of(column);
  visit_kind(column.kind(), [&]<class Cell>() {
    const Cell* const cells = column.cells<Cell>();
    std::string key;
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (column.validity() && !column.validity()[row]) {
        out[row] = null_key;
      } else if constexpr (std::is_same_v<Cell, std::string_view>) {
        out[row] = cells[row];
      } else if constexpr (std::is_integral_v<Cell>) {
        out[row] = out.arena().copy({reinterpret_cast<const char*>(cells + row), sizeof(Cell)});
      } else {
        key.clear();
        append_value(key, boxed(cells[row]), 0);
        out[row] = out.arena().copy(key);
      }
    }
  });
  return out.finish();
}

Vector joined(std::span<const Vector> parts) {
  VectorWriter<std::string_view> out(parts.front().size());
  for (std::size_t row = 0; row < parts.front().size(); ++row) {
    std::size_t size = 0;
    for (const Vector& part : parts) size += part.cells<std::string_view>()[row].size() + sizeof(std::uint32_t);
    char* at = out.arena().begin(size);
    for (const Vector& part : parts) {
      const std::string_view bytes = part.cells<std::string_view>()[row];
      const auto length = static_cast<std::uint32_t>(bytes.size());
      at = copy_text(copy_text(at, bytes), {reinterpret_cast<const char*>(&length), sizeof length});
    }
    out[row] = out.arena().finish(at);
  }
  return out.finish();
}

}  // namespace

Keys Keys::of(std::span<const Vector> columns) {
  std::vector<Vector> parts(columns.size());
  std::ranges::transform(columns, parts.begin(), encoded);
  Keys keys{.bytes = parts.size() == 1 ? parts.front() : joined(parts)};
  VectorWriter<std::int64_t> hashes(keys.bytes.size());
  for (std::size_t row = 0; row < keys.bytes.size(); ++row) {
    hashes[row] = static_cast<std::int64_t>(XXH3_64bits(keys.key(row).data(), keys.key(row).size()));
  }
  keys.hashes = hashes.finish();
  return keys;
}

std::vector<std::uint32_t> KeyTable::number(const Keys& keys, std::vector<std::uint32_t>& first_rows) {
  std::vector<std::uint32_t> numbers(keys.bytes.size());
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    if (row + lookahead < numbers.size()) {
      prefetch_slot(keys.hash(row + lookahead));
      prefetch_entry(keys.hash(row + lookahead / 2));
    }
    std::uint32_t& number = at(keys.key(row), keys.hash(row));
    if (number == no_row) {
      number = static_cast<std::uint32_t>(size_ - 1);
      first_rows.push_back(row);
    }
    numbers[row] = number;
  }
  return numbers;
}

KeyTable::Slot KeyTable::add(std::string_view key, std::uint64_t hash) {
  // Whole multiples of the alignment keep the next entry aligned too.
  const std::size_t size = (sizeof(Entry) + key.size() + alignof(Entry) - 1) & ~(alignof(Entry) - 1);
  char* const room = entries_.begin(size);
  entries_.finish(room + size);
  const Entry* const entry = new (room) Entry{hash, no_row, static_cast<std::uint32_t>(key.size())};
  copy_text(room + sizeof(Entry), key);
  ++size_;
  return tag_of(hash) | std::bit_cast<Slot>(entry);
}

void KeyTable::grow() {
  const std::vector<Slot> old =
      std::exchange(slots_, std::vector<Slot>(slots_.size() * (slots_.size() < 1 << 14 ? 4 : 2)));
  for (const Slot slot : old) {
    if (slot) slots_[locate(entry_in(slot)->hash, [](const Entry&) { return false; })] = slot;
  }
}

}  // namespace galley
