#include "data/serialization.h"

#include "base/error.h"

namespace galley {
namespace {

using Tag = Value::Tag;

constexpr const char* damaged_values = "serialized values are damaged";

class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  template <class Plain>
  void put_all(const Plain* items, std::size_t count) {
    out_.append(reinterpret_cast<const char*>(items), count * sizeof(Plain));
  }
  void put(const auto& plain) { put_all(&plain, 1); }
  void put_size(std::size_t size) { put(static_cast<std::uint32_t>(size)); }

  void put_text(std::string_view text) {
    put_size(text.size());
    out_ += text;
  }

  void put_value(const Value& value, int depth) {
    put(value.tag());
    if (value.is_string()) return put_text(value.as_string());
    if (value.tag() == Tag::plain_text) return put_text(value.plain_text());
    if (value.tag() == Tag::boolean) return put(value.as_bool());
    if (value.is_number()) return put(value.as_number());
    if (value.is_array()) {
      put_size(value.items().size());
      for (const Value& item : value.items()) put_value(item, deeper(depth));
    } else if (value.has_members()) {
      put_size(value.members().size());
      for (const auto& [name, member] : value.members()) {
        put_text(name);
        put_value(member, deeper(depth));
      }
      if (value.is_spatial()) put_value(value.members().geometry, deeper(depth));
    }
  }

 private:
  std::string& out_;
};

class Reader {
 public:
  explicit Reader(std::string_view& bytes) : bytes_(bytes) {}

  template <class Plain>
  void get_all(Plain* items, std::size_t count) {
    const std::string_view bytes = skip(count * sizeof(Plain));
    if constexpr (std::is_same_v<Plain, bool>) {
      unsigned char bits = 0;
      for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
      require(bits <= 1, damaged_values);
    }
    std::memcpy(static_cast<void*>(items), bytes.data(), bytes.size());
  }
  template <class Plain>
  Plain get() {
    Plain plain;
    get_all(&plain, 1);
    return plain;
  }
  /// Of things that follow, each of which takes at least a byte.
  std::size_t get_size() {
    const std::size_t size = get<std::uint32_t>();
    require(size <= bytes_.size(), damaged_values);
    return size;
  }
  std::string_view get_text() { return skip(get_size()); }

  Value get_value(int depth) {
    const auto tag = get<Tag>();
    require(tag <= Tag::plain_text, damaged_values);
    if (tag == Tag::null) return {};
    if (tag == Tag::boolean) return Value(get<bool>());
    if (tag < Tag::string) return Value(get<Number>());
    if (tag == Tag::string) return Value(get_text());
    if (tag == Tag::plain_text) return Value::plain_text(std::string(get_text()));
    if (tag == Tag::array) {
      std::vector<Value> items(get_size());
      for (Value& item : items) item = get_value(deeper(depth));
      return Value::array(std::move(items));
    }
    Record members;
    for (std::size_t left = get_size(); left > 0; --left) {
      const std::string_view name = get_text();
      members.put(name, get_value(deeper(depth)));
    }
    Value record = Value::record(tag, std::move(members));
    if (record.is_spatial()) record.members().geometry = get_value(deeper(depth));
    return record;
  }

 private:
  std::string_view skip(std::size_t size) {
    require(size <= bytes_.size(), damaged_values);
    const std::string_view skipped(bytes_.data(), size);
    bytes_.remove_prefix(size);
    return skipped;
  }

  std::string_view& bytes_;
};

}  // namespace

void append_serialized(std::string& out, const Vector& vector) {
  Writer writer(out);
  writer.put(vector.kind());
  writer.put_size(vector.size());
  writer.put(vector.validity() != nullptr);
  if (vector.validity()) writer.put_all(vector.validity(), vector.size());
  visit_cells(vector.kind(), [&]<class Cell>() {
    const std::span cells(vector.cells<Cell>(), vector.size());
    if constexpr (std::is_same_v<Cell, std::string_view>) {
      for (const std::string_view text : cells) writer.put_text(text);
    } else if constexpr (std::is_same_v<Cell, Value>) {
      for (const Value& value : cells) writer.put_value(value, 0);
    } else {
      writer.put_all(cells.data(), cells.size());
    }
  });
}

void append_serialized(std::string& out, const Value& value) { Writer(out).put_value(value, 0); }

Value read_serialized_value(std::string_view& bytes) { return Reader(bytes).get_value(0); }

Vector read_serialized(std::string_view& bytes, const Backing& backing) {
  Reader reader(bytes);
  return visit_cells(reader.get<Kind>(), [&]<class Cell>() {
    const std::size_t rows = reader.get_size();
    VectorWriter<Cell> out(rows);
    if (reader.get<bool>()) reader.get_all(out.validity(), rows);
    if constexpr (std::is_same_v<Cell, std::string_view>) {
      for (std::size_t row = 0; row < rows; ++row) out[row] = reader.get_text();
    } else if constexpr (std::is_same_v<Cell, Value>) {
      for (std::size_t row = 0; row < rows; ++row) out[row] = reader.get_value(0);
    } else {
      reader.get_all(out.cells(), rows);
    }
    out.keep(backing);
    return out.finish();
  });
}

}  // namespace galley
