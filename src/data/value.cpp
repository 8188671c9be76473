#include "data/value.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "base/error.h"
#include "base/java_hash.h"
#include "data/spatial.h"

namespace galley {
namespace {

using Tag = Value::Tag;

constexpr std::size_t indexed_record_size = 24;

}  // namespace

Value::Value(std::string_view text) : size_(static_cast<std::uint32_t>(text.size())), tag_(Tag::string), owner_(true) {
  if (text.size() > max_text_bytes) throw Error(Code::limit, "a text is longer than {} bytes", max_text_bytes);
  auto* const bytes = reinterpret_cast<char*>(new (::operator new(sizeof(Counted) + text.size())) Counted + 1);
  std::ranges::copy(text, bytes);
  text_ = bytes;
}

template <class Content>
Value Value::boxed(Tag tag, Content content) {
  Value value;
  value.object_ = new Box<Content>{{}, std::move(content)};
  value.tag_ = tag;
  value.owner_ = true;
  return value;
}

Value Value::array(std::vector<Value> items) {
  static_assert(sizeof(Value) == 16 && offsetof(Value, size_) == size_offset && offsetof(Value, tag_) == tag_offset &&
                offsetof(Value, owner_) == owner_offset && sizeof(Counted) == items_offset);
  return boxed(Tag::array, std::move(items));
}
Value Value::record(Tag tag, Record members) { return boxed(tag, std::move(members)); }
Value Value::plain_text(std::string text) { return boxed(Tag::plain_text, std::move(text)); }

Value::Counted* Value::counter() const {
  return is_string() ? reinterpret_cast<Counted*>(const_cast<char*>(text_)) - 1 : object_;
}

void Value::share(const Value& other) {
  if (!other.owner_) {
    *this = Value(other.as_string());
    return;
  }
  counter()->references.fetch_add(1, std::memory_order_relaxed);
  owner_ = true;
}

void Value::release() noexcept {
  Counted* const object = counter();
  if (object->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  if (is_string()) return ::operator delete(object);

  // A script can nest values deeper than the stack could follow, so the deep ones wait for the outermost call.
  thread_local int depth = 0;
  thread_local std::vector<std::pair<Tag, Counted*>>* waiting = nullptr;
  if (depth == max_value_depth) {
    waiting->emplace_back(tag_, object);
    return;
  }
  std::vector<std::pair<Tag, Counted*>> own;
  if (depth++ == 0) waiting = &own;
  destroy(tag_, object);
  while (!own.empty()) {
    const auto [tag, next] = own.back();
    own.pop_back();
    destroy(tag, next);
  }
  if (--depth == 0) waiting = nullptr;
}

void Value::destroy(Tag tag, Counted* object) noexcept {
  if (tag == Tag::array) return delete static_cast<Box<std::vector<Value>>*>(object);
  if (tag == Tag::plain_text) return delete static_cast<Box<std::string>*>(object);
  delete static_cast<Box<Record>*>(object);
}

const Value* Record::find(std::string_view name) const {
  const auto place = place_of(name);
  return place ? &members_[*place].value : nullptr;
}

void Record::put(std::string_view name, Value value) {
  if (const auto place = place_of(name)) {
    members_[*place].value = std::move(value);
    return;
  }
  members_.push_back({std::string(name), std::move(value)});
  index_from(index_ ? members_.size() - 1 : 0);
}

void Record::put_all(const Record& other) {
  if (index_) {
    for (const auto& [name, value] : other) put(name, value);
    return;
  }
  // The other's names differ from one another, so only those that were here before are searched.
  const std::size_t own = members_.size();
  for (const Member& member : other) {
    const std::span earlier(members_.data(), own);
    if (const auto found = std::ranges::find(earlier, member.name, &Member::name); found != earlier.end()) {
      found->value = member.value;
    } else {
      members_.push_back(member);
    }
  }
  index_from(0);
}

void Record::remove(std::string_view name) {
  const auto place = place_of(name);
  if (!place) return;
  members_.erase(members_.begin() + static_cast<std::ptrdiff_t>(*place));
  index_.reset();
  index_from(0);
}

std::optional<std::size_t> Record::place_of(std::string_view name) const {
  if (index_) {
    for (auto [at, end] = index_->equal_range(std::hash<std::string_view>()(name)); at != end; ++at) {
      if (members_[at->second].name == name) return at->second;
    }
    return std::nullopt;
  }
  const auto found = std::ranges::find(members_, name, &Member::name);
  return found == members_.end() ? std::nullopt : std::optional<std::size_t>(found - members_.begin());
}

void Record::index_from(std::size_t first) {
  if (members_.size() < indexed_record_size) return;
  if (!index_) index_ = std::make_unique<std::unordered_multimap<std::size_t, std::size_t>>();
  for (std::size_t i = first; i < members_.size(); ++i) {
    index_->emplace(std::hash<std::string_view>()(members_[i].name), i);
  }
}

std::string_view type_name(Tag tag) {
  static constexpr std::array names{"NULL",   "Boolean", "Integer", "Long",     "Double",
                                    "String", "array",   "Map",     "Columnar", "Structured",
                                    "Point",  "Polygon", "Segment", "Track",    "PlainText"};
  return names[std::to_underlying(tag)];
}

int deeper(int depth) {
  if (depth < max_value_depth) return depth + 1;
  throw Error(Code::limit, "a value is nested more than {} deep, or holds itself", max_value_depth);
}

bool same_value(const Value& a, const Value& b, int depth) {
  if (a.tag() != b.tag()) return false;
  if (a.is_null() || (a.is_object() && a.identity() == b.identity())) return true;
  if (a.is_string()) return a.as_string() == b.as_string();
  if (a.tag() == Tag::float64) return canonical_bits(a.as_double()) == canonical_bits(b.as_double());
  if (a.tag() == Tag::plain_text) return a.plain_text() == b.plain_text();
  if (!a.is_object()) return a.as_long() == b.as_long();
  if (a.is_spatial()) return same_positions(a, b);
  const auto same = [inner = deeper(depth)](const Value& x, const Value& y) { return same_value(x, y, inner); };
  if (a.is_array()) return std::ranges::equal(a.items(), b.items(), same);
  return a.members().size() == b.members().size() && std::ranges::all_of(a.members(), [&](const auto& member) {
           const Value* other = b.members().find(member.name);
           return other && same(member.value, *other);
         });
}

std::int32_t java_hash(const Value& value, int depth) {
  if (value.is_null()) return 0;
  if (value.is_number()) return java_hash(value.as_number());
  if (value.is_string()) return java_hash(value.as_string());
  if (value.tag() == Tag::boolean) return java_hash(value.as_bool());
  if (value.tag() == Tag::plain_text) return plain_text_hash(value.plain_text());
  const auto inner = [depth](const Value& item) { return static_cast<std::uint32_t>(java_hash(item, deeper(depth))); };
  std::uint32_t hash = value.is_array() ? 1 : 0;
  if (value.is_array()) {
    for (const Value& item : value.items()) hash = hash * 31 + inner(item);
  } else {
    for (const auto& [name, member] : value.members()) hash += java_hash(std::string_view(name)) ^ inner(member);
  }
  return static_cast<std::int32_t>(hash) | (value.is_spatial() ? hash_of_box(value) : 0);
}

Value DeepCopier::copy(const Value& value, int depth) {
  if (!value.is_object()) return value;
  if (const auto known = copies_.find(value.identity()); known != copies_.end()) return known->second.copy;
  Value result = value.is_array()      ? Value::array({})
                 : value.has_members() ? Value::record(value.tag(), {})
                                       : Value::plain_text(value.plain_text());
  copies_.emplace(value.identity(), Pair{value, result});
  if (value.is_array()) {
    result.items().reserve(value.items().size());
    for (const Value& item : value.items()) result.items().push_back(copy(item, deeper(depth)));
  } else if (value.has_members()) {
    for (const auto& [name, member] : value.members()) result.members().put(name, copy(member, deeper(depth)));
    result.members().geometry = copy(value.members().geometry, deeper(depth));
  }
  return result;
}

std::size_t heap_bytes(const Value& value, int depth) {
  constexpr std::size_t box = 48;
  if (value.is_string()) return value.as_string().size();
  if (!value.is_object()) return 0;
  if (value.tag() == Tag::plain_text) return box + value.plain_text().size();
  std::size_t bytes = box;
  if (value.is_array()) {
    for (const Value& item : value.items()) bytes += sizeof item + heap_bytes(item, deeper(depth));
  } else {
    for (const auto& member : value.members()) bytes += sizeof member + heap_bytes(member.value, deeper(depth));
    bytes += heap_bytes(value.members().geometry, deeper(depth));
  }
  return bytes;
}

}  // namespace galley
