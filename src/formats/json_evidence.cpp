#include "formats/json_evidence.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Next = JsonCursor::Next;

/// What lies deeper stays JSON.
constexpr int max_inferred_depth = 32;

}  // namespace

void JsonEvidence::add(JsonCursor& cursor, int depth) {
  const Next next = cursor.next();
  if (next == Next::null || depth > max_inferred_depth) {
    cursor.take_value();
  } else if (next == Next::object) {
    add_object(cursor, depth);
  } else if (next == Next::array) {
    if (elements_.empty()) elements_.emplace_back(given_);
    cursor.take_array([&] { elements_[0].add(cursor, depth + 1); });
  } else if (next == Next::string) {
    scalars_.add_string(cursor.take_string());
  } else {
    scalars_.add_literal(cursor.take_value());
  }
}

void JsonEvidence::add_object(JsonCursor& cursor, int depth) {
  ++objects_;
  std::size_t likely = 0;
  cursor.take_object([&](std::string_view key) {
    std::optional<std::size_t> place = keys_.find(key, likely);
    // Keys that differ only in case are one, unless an object has both.
    if (place && members_[*place].last_seen_in_ == objects_ && keys_.list()[*place] != key) place.reset();
    if (!place && members_.size() == max_inferred_keys) {
      has_too_many_keys_ = true;
      cursor.take_value();
      return;
    }
    if (!place) {
      place = keys_.add(key);
      members_.emplace_back(given_);
    }
    members_[*place].last_seen_in_ = objects_;
    members_[*place].add(cursor, depth + 1);
    likely = *place + 1;
  });
}

void JsonEvidence::merge(const JsonEvidence& later) {
  scalars_.merge(later.scalars_);
  objects_ += later.objects_;
  has_too_many_keys_ |= later.has_too_many_keys_;
  if (!later.elements_.empty()) {
    if (elements_.empty()) elements_.emplace_back(given_);
    elements_[0].merge(later.elements_[0]);
  }
  for (std::size_t other = 0; other < later.members_.size(); ++other) {
    const std::string& key = later.keys_.list()[other];
    std::optional<std::size_t> place = keys_.find(key, other);
    // Keys that the later part holds apart stay apart.
    if (place && later.keys_.find(keys_.list()[*place], other) != other) place.reset();
    if (!place && members_.size() == max_inferred_keys) {
      has_too_many_keys_ = true;
      continue;
    }
    if (!place) {
      place = keys_.add(key);
      members_.emplace_back(given_);
    }
    members_[*place].merge(later.members_[other]);
  }
}

JsonType JsonEvidence::settle_member(const std::string& key, SqlType declared, const std::string& path) const {
  const std::optional<std::size_t> place = keys_.find(key);
  return place ? members_[*place].settle(declared, path) : JsonEvidence(given_).settle(declared, path);
}

JsonType JsonEvidence::settle(SqlType declared, const std::string& path) const {
  JsonType type{.text = {.sql = declared, .is_inferred = !declared}, .path = path};
  const bool is_array = !elements_.empty() && (declared ? declared.is(Id::array) : scalars_.empty() && objects_ == 0);
  const bool is_struct = declared ? declared.is(Id::structure)
                                  : !members_.empty() && scalars_.empty() && elements_.empty() && !has_too_many_keys_;
  if (is_array) {
    type.members.push_back(elements_[0].settle(declared ? declared.element() : SqlType(), path + "[]"));
    type.text.sql = SqlType::array(type.members[0].text.sql);
  } else if (is_struct) {
    std::vector<SqlType::Member> fields;
    if (declared) fields.assign_range(declared.members());
    for (std::size_t place = 0; !declared && place < keys_.size(); ++place) fields.push_back({keys_.list()[place]});
    for (SqlType::Member& field : fields) {
      type.keys.add(field.name);
      type.members.push_back(settle_member(field.name, field.type, formatted("{}.{}", path, field.name)));
      field.type = type.members.back().text.sql;
    }
    type.text.sql = SqlType::structure(std::move(fields));
  } else if (declared && declared.is_nested()) {
    return JsonType::of(declared, given_, path);
  } else if (declared || (objects_ == 0 && elements_.empty())) {
    TypeEvidence scalars = scalars_;
    scalars.forget_strays(declared, false);
    type.text = scalars.settle(declared, {});
  } else {
    type.text.sql = Id::string;
  }
  return type;
}

}  // namespace galley
