#pragma once

#include <string>
#include <vector>

#include "formats/json_columns.h"
#include "formats/type_evidence.h"

namespace galley {

/// The most columns that are inferred from JSON. A nested object with more keys is a STRING.
inline constexpr std::size_t max_inferred_keys = 4096;

/// What the sampled values at one place in JSON records say about its type.
class JsonEvidence {
 public:
  explicit JsonEvidence(Spelling given) : given_(given), scalars_(given) {}

  /// Takes the cursor's next value.
  void add(JsonCursor& cursor, int depth = 0);

  /// Adds the values of a later part of the input.
  void merge(const JsonEvidence& later);

  /// Of the objects, in the order in which they first came.
  const FieldNames& keys() const { return keys_; }
  bool has_too_many_keys() const { return has_too_many_keys_; }

  /// The type of the objects' member: the `declared` one, or else the narrowest that loses nothing.
  JsonType settle_member(const std::string& key, SqlType declared, const std::string& path) const;

 private:
  void add_object(JsonCursor& cursor, int depth);
  JsonType settle(SqlType declared, const std::string& path) const;

  Spelling given_;
  TypeEvidence scalars_;
  FieldNames keys_;
  std::vector<JsonEvidence> members_;
  /// One, if there was an array.
  std::vector<JsonEvidence> elements_;
  std::size_t objects_ = 0;
  /// The parent's `objects_` when it last had this member.
  std::size_t last_seen_in_ = 0;
  bool has_too_many_keys_ = false;
};

}  // namespace galley
