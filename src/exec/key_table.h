#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "data/vector.h"

namespace galley {

/// Rows of any kinds as bytes that are equal exactly if the rows are the same values, so one table serves all keys.
struct Keys {
  /// The columns must have the same kinds for every `Keys` that goes to one table.
  static Keys of(std::span<const Vector> columns);

  std::string_view key(std::size_t row) const { return bytes.cells<std::string_view>()[row]; }
  std::uint64_t hash(std::size_t row) const { return static_cast<std::uint64_t>(hashes.cells<std::int64_t>()[row]); }

  Vector bytes;
  Vector hashes;
};

/// A large table is split into shards by the top bits of the hash, so that threads can fill it side by side.
inline constexpr std::size_t shard_count = 32;
constexpr std::size_t shard_of(std::uint64_t hash) { return hash >> 59; }

/// A hash table from keys to 32-bit numbers. It holds copies of its keys.
class KeyTable {
 public:
  /// How many rows ahead a loop should ask for the slot; for the entry it should ask half as far.
  static constexpr std::size_t lookahead = 16;

  KeyTable() : slots_(16) {}

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return slots_.size() * sizeof(Slot) + entries_.bytes(); }

  void prefetch_slot(std::uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }
  void prefetch_entry(std::uint64_t hash) const {
    const Slot slot = slots_[locate(hash, [](const Entry&) { return true; })];
    __builtin_prefetch(entry_in(slot));
  }

  /// `no_row` if the key is not there.
  std::uint32_t find(std::string_view key, std::uint64_t hash) const {
    const Slot slot = slots_[locate(key, hash)];
    return slot ? entry_in(slot)->number : no_row;
  }

  /// The key's number, to be read or set. That of a new key is `no_row`.
  std::uint32_t& at(std::string_view key, std::uint64_t hash) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[locate(key, hash)];
    if (!slot) slot = add(key, hash);
    return entry_in(slot)->number;
  }

  /// Numbers different keys from 0 as they first come, and gives each row's number. The rows that brought a new key are
  /// added to `first_rows`.
  std::vector<std::uint32_t> number(const Keys& keys, std::vector<std::uint32_t>& first_rows);

 private:
  /// The key's bytes follow it.
  struct Entry {
    std::uint64_t hash;
    std::uint32_t number;
    std::uint32_t size;

    std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), size}; }
  };

  /// An entry's address, under 16 bits of its hash that spare most visits to a wrong one. 0 is empty.
  using Slot = std::uint64_t;
  static constexpr Slot address_bits = (Slot{1} << 48) - 1;

  static Slot tag_of(std::uint64_t hash) { return hash << 8 & ~address_bits; }
  static Entry* entry_in(Slot slot) { return std::bit_cast<Entry*>(slot & address_bits); }

  /// The place of the first entry with this hash that `accepts`, or of the empty slot where the search ends.
  std::size_t locate(std::uint64_t hash, auto accepts) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t place = hash & mask;; place = (place + 1) & mask) {
      const Slot slot = slots_[place];
      if (!slot || ((slot & ~address_bits) == tag_of(hash) && accepts(*entry_in(slot)))) return place;
    }
  }
  std::size_t locate(std::string_view key, std::uint64_t hash) const {
    return locate(hash, [key](const Entry& entry) { return entry.key() == key; });
  }

  Slot add(std::string_view key, std::uint64_t hash);
  void grow();

  std::vector<Slot> slots_;
  TextArena entries_;
  std::size_t size_ = 0;
};

}  // namespace galley
