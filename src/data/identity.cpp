#include "data/identity.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/java_hash.h"
#include "data/spatial.h"

namespace galley {
namespace {

/// Neither a radius nor the attributes of a track's parts are in a key.
void append_positions(std::string& key, const Value& spatial) {
  const std::size_t start = key.size();
  if (spatial.tag() == Value::Tag::point) {
    const Position position = spot_of(spatial).position;
    append_plain(key, std::array{canonical_bits(position.longitude), canonical_bits(position.latitude)});
  } else if (spatial.tag() == Value::Tag::polygon) {
    key += polygon_wkb(spatial);
  } else {
    for (const Value& part : parts_of(spatial)) append_positions(key, part);
  }
  append_plain(key, static_cast<std::uint32_t>(key.size() - start));
}

}  // namespace

void append_identity(std::string& key, const Value& value, int depth) {
  const std::size_t start = key.size();
  if (value.is_string()) {
    key += value.as_string();
  } else if (value.tag() == Value::Tag::plain_text) {
    key += value.plain_text();
  } else if (value.is_array()) {
    for (const Value& item : value.items()) append_identity(key, item, deeper(depth));
  } else if (value.has_members()) {
    std::vector<const Record::Member*> members;
    for (const Record::Member& member : value.members()) members.push_back(&member);
    std::ranges::sort(members, {}, &Record::Member::name);
    for (const Record::Member* member : members) {
      append_identity(key, Value::borrowing(member->name), depth);
      append_identity(key, member->value, deeper(depth));
    }
    if (value.is_spatial()) append_positions(key, value);
  } else if (value.tag() == Value::Tag::float64) {
    append_plain(key, canonical_bits(value.as_double()));
  } else if (!value.is_null()) {
    append_plain(key, value.as_long());
  }
  append_plain(key, value.tag());
  // So that parts cannot run into each other.
  append_plain(key, static_cast<std::uint32_t>(key.size() - start));
}

}  // namespace galley
