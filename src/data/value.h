#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/number.h"

namespace galley {

class Record;

/// How deep arrays and records may nest. Walking a deeper value, or one that holds itself, is an error.
inline constexpr int max_value_depth = 1000;

/// The most elements of an array that is made from a count, and the most bytes of a text.
inline constexpr std::size_t max_array_length = std::size_t{1} << 27;
inline constexpr std::size_t max_text_bytes = std::size_t{1} << 30;

/// Any TDL value. Arrays and records are references: copies of a value share them, and may change them.
class Value {
 public:
  enum class Tag : std::uint8_t {
    null,
    boolean,
    int32,
    int64,
    float64,
    string,
    array,
    map,  ///< An object nested in JSON.
    columnar,
    structured,
    point,  ///< This and the next three are made and read through spatial.h.
    polygon,
    segment,
    track,
    plain_text,
  };

  /// Where compiled code finds the parts of a value. Its first eight bytes are the number or the pointer; an array's
  /// pointer leads to the first and the end pointer of its elements.
  static constexpr std::size_t size_offset = 8;
  static constexpr std::size_t tag_offset = 12;
  static constexpr std::size_t owner_offset = 13;
  static constexpr std::size_t items_offset = 8;

  Value() = default;
  explicit Value(bool value) : bits_(value), tag_(Tag::boolean) {}
  explicit Value(std::int32_t value) : bits_(value), tag_(Tag::int32) {}
  explicit Value(std::int64_t value) : bits_(value), tag_(Tag::int64) {}
  explicit Value(double value) : bits_(std::bit_cast<std::int64_t>(value)), tag_(Tag::float64) {}
  explicit Value(Number value) : Value(value.visit([](auto exact) { return Value(exact); })) {}
  explicit Value(std::string_view text);
  explicit Value(const char* text) : Value(std::string_view(text)) {}

  /// A String that only points at `text`. Moving it keeps it so, but a copy owns its bytes and can outlive them.
  static Value borrowing(std::string_view text) {
    Value value;
    value.text_ = text.data();
    value.size_ = static_cast<std::uint32_t>(text.size());
    value.tag_ = Tag::string;
    return value;
  }
  static Value array(std::vector<Value> items);
  /// `tag` is one that has members.
  static Value record(Tag tag, Record members);
  static Value plain_text(std::string text);

  Value(const Value& other) : bits_(other.bits_), size_(other.size_), tag_(other.tag_) {
    if (tag_ >= Tag::string) share(other);
  }
  Value(Value&& other) noexcept
      : bits_(other.bits_),
        size_(other.size_),
        tag_(std::exchange(other.tag_, Tag::null)),
        owner_(std::exchange(other.owner_, false)) {}
  Value& operator=(Value other) noexcept {
    std::swap(bits_, other.bits_);
    std::swap(size_, other.size_);
    std::swap(tag_, other.tag_);
    std::swap(owner_, other.owner_);
    return *this;
  }
  ~Value() {
    if (owner_) release();
  }

  /// The same value, without a copy of a String's bytes. It must not outlive them.
  Value borrowed() const { return is_string() ? borrowing(as_string()) : *this; }
  /// Whether this is a String that does not own its bytes.
  bool is_borrowing() const { return is_string() && !owner_; }

  Tag tag() const { return tag_; }
  bool is_null() const { return tag_ == Tag::null; }
  bool is_number() const { return tag_ >= Tag::int32 && tag_ <= Tag::float64; }
  bool is_string() const { return tag_ == Tag::string; }
  bool is_array() const { return tag_ == Tag::array; }
  /// An array, a Map or a record: something that has an identity and can be changed.
  bool is_object() const { return tag_ >= Tag::array; }
  /// A Map, a Columnar, a Structured or a geometry.
  bool has_members() const { return tag_ >= Tag::map && tag_ <= Tag::track; }
  bool is_spatial() const { return tag_ >= Tag::point && tag_ <= Tag::track; }
  /// What the library calls `rec`. A Map is none.
  bool is_record() const { return tag_ >= Tag::columnar; }

  // Each of these needs the matching tag.
  bool as_bool() const { return bits_ != 0; }
  std::int32_t as_int() const { return static_cast<std::int32_t>(bits_); }
  std::int64_t as_long() const { return bits_; }
  double as_double() const { return std::bit_cast<double>(bits_); }
  Number as_number() const {
    return tag_ == Tag::float64 ? Number(as_double()) : tag_ == Tag::int64 ? Number(bits_) : Number(as_int());
  }
  std::string_view as_string() const { return {text_, size_}; }
  std::vector<Value>& items() const { return content<std::vector<Value>>(); }
  Record& members() const;
  std::string& plain_text() const { return content<std::string>(); }
  /// Equal for the values that share one object.
  const void* identity() const { return object_; }

 private:
  struct Counted {
    std::atomic<std::size_t> references = 1;
  };
  template <class Content>
  struct Box : Counted {
    Content content;
  };

  template <class Content>
  static Value boxed(Tag tag, Content content);
  template <class Content>
  Content& content() const {
    return static_cast<Box<Content>*>(object_)->content;
  }
  Counted* counter() const;
  void share(const Value& other);
  void release() noexcept;
  static void destroy(Tag tag, Counted* object) noexcept;

  union {
    std::int64_t bits_ = 0;
    const char* text_;  ///< If owned, it follows its `Counted`.
    Counted* object_;
  };
  std::uint32_t size_ = 0;
  Tag tag_ = Tag::null;
  bool owner_ = false;
};

/// Names and values, in the order in which the names first came.
class Record {
 public:
  struct Member {
    std::string name;
    Value value;
  };

  std::size_t size() const { return members_.size(); }
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }
  void reserve(std::size_t count) { members_.reserve(count); }

  /// Null if there is no such name.
  const Value* find(std::string_view name) const;
  /// A name that is there keeps its place. The value must own its bytes, as any copy does.
  void put(std::string_view name, Value value);
  /// Puts each member of another.
  void put_all(const Record& other);
  void remove(std::string_view name);

  /// Of a spatial record: its positions or its parts. Otherwise NULL.
  Value geometry;

 private:
  std::optional<std::size_t> place_of(std::string_view name) const;
  void index_from(std::size_t first);

  std::vector<Member> members_;
  /// Places by the hash of their name, once there are too many to search in turn.
  std::unique_ptr<std::unordered_multimap<std::size_t, std::size_t>> index_;
};

inline Record& Value::members() const { return content<Record>(); }

/// The name of a value's type, for messages: `Integer`, `String`, `array`, `Columnar`.
std::string_view type_name(Value::Tag tag);

/// The depth one level further in. Past `max_value_depth` it is an error.
int deeper(int depth);

/// The same type and equal content: 1 and 1L differ, NaN is NaN, 0.0 is not -0.0, and NULL is NULL.
/// Geometries go by their positions alone.
bool same_value(const Value& a, const Value& b, int depth = 0);

/// Java's hash code, which scripts can see.
std::int32_t java_hash(const Value& value, int depth = 0);

/// TDL's array(v): an array's elements, none for NULL, else the value itself.
inline std::span<const Value> elements_of(const Value& value) {
  return value.is_array() ? std::span<const Value>(value.items()) : std::span(&value, value.is_null() ? 0 : 1);
}

/// Copies values so that they share nothing with the originals, but share among themselves what those did.
class DeepCopier {
 public:
  Value copy(const Value& value, int depth = 0);

 private:
  struct Pair {
    Value original;  ///< Kept so that its address is not used again.
    Value copy;
  };
  std::unordered_map<const void*, Pair> copies_;
};

/// Roughly the bytes that a value keeps alive beyond its own sixteen.
std::size_t heap_bytes(const Value& value, int depth = 0);

}  // namespace galley
