#include "data/serialization.h"

#include "base/error.h"

namespace galley {
namespace {

using Tag = Value::Tag;

constexpr std::size_t most_varint_bytes = 10;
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

  /// The lengths, and then the bytes.
  void put_texts(std::span<const std::string_view> texts) {
    std::size_t bytes = 0;
    for (const std::string_view text : texts) bytes += text.size() + (text.size() < 0x80 ? 1 : most_varint_bytes);
    append(bytes, [&](char* at) {
      for (const std::string_view text : texts) at = write_varint(at, text.size());
      for (const std::string_view text : texts) at = copy_text(at, text);
      return at;
    });
  }

  /// A row mostly comes a little after the one before. Any other has a zero, and then its whole origin.
  void put_origins(std::span<const Origin> origins) {
    append(origins.size() * (1 + sizeof(Origin)), [&](char* at) {
      for (Origin last{}; const Origin origin : origins) {
        if (origin.input == last.input && origin.position > last.position) {
          at = write_varint(at, origin.position - last.position);
        } else {
          *at = 0;
          at = copy_text(at + 1, bytes_in(origin));
        }
        last = origin;
      }
      return at;
    });
  }

  /// Each has its width, and then a Double's bytes or an integer's varint.
  void put_numbers(std::span<const Number> numbers) {
    append(numbers.size() * (1 + most_varint_bytes), [&](char* at) {
      for (const Number number : numbers) {
        *at++ = static_cast<char>(number.width());
        const double real = number.to_double();
        at = number.is_double() ? copy_text(at, bytes_in(real)) : write_varint(at, number.to_long());
      }
      return at;
    });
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
  static std::string_view bytes_in(const auto& plain) { return {reinterpret_cast<const char*>(&plain), sizeof plain}; }

  /// Seven bits to a byte, the lowest first.
  static char* write_varint(char* at, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
    *at = static_cast<char>(number);
    return at + 1;
  }

  /// `write` is given room for `most` bytes, and returns their end.
  void append(std::size_t most, auto write) {
    const std::size_t start = out_.size();
    out_.resize_and_overwrite(start + most, [&](char* data, std::size_t) { return write(data + start) - data; });
  }

  std::string& out_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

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

  void get_texts(std::span<std::string_view> texts) {
    Reader lengths = *this;
    for (std::size_t row = 0; row < texts.size(); ++row) get_varint();
    for (std::string_view& text : texts) text = skip(lengths.get_varint());
  }

  void get_origins(std::span<Origin> origins) {
    for (Origin last{}; Origin& origin : origins) {
      const std::uint64_t step = get_varint();
      last = origin = step == 0 ? get<Origin>() : Origin{last.input, last.position + step};
    }
  }

  void get_numbers(std::span<Number> numbers) {
    for (Number& number : numbers) {
      const Number::Width width{get<std::uint8_t>()};
      number = width == Number::Width::float64 ? Number(get<double>())
               : width == Number::Width::int64 ? Number(static_cast<std::int64_t>(get_varint()))
                                               : Number(static_cast<std::int32_t>(get_varint()));
    }
  }

  std::string_view rest() const { return bytes_; }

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

  std::uint64_t get_varint() {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      require(shift < 64, damaged_values);
      const auto byte = static_cast<std::uint8_t>(skip(1).front());
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
  }

  std::string_view bytes_;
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
      writer.put_texts(cells);
    } else if constexpr (std::is_same_v<Cell, Origin>) {
      writer.put_origins(cells);
    } else if constexpr (std::is_same_v<Cell, Number>) {
      writer.put_numbers(cells);
    } else if constexpr (std::is_same_v<Cell, Value>) {
      for (const Value& value : cells) writer.put_value(value, 0);
    } else {
      writer.put_all(cells.data(), cells.size());
    }
  });
}

void append_serialized(std::string& out, const Value& value) { Writer(out).put_value(value, 0); }

Value read_serialized_value(std::string_view& bytes) {
  Reader reader(bytes);
  Value value = reader.get_value(0);
  bytes = reader.rest();
  return value;
}

Vector read_serialized(std::string_view& bytes, const Backing& backing) {
  Reader reader(bytes);
  return visit_cells(reader.get<Kind>(), [&]<class Cell>() {
    const std::size_t rows = reader.get_size();
    VectorWriter<Cell> out(rows);
    if (reader.get<bool>()) reader.get_all(out.validity(), rows);
    if constexpr (std::is_same_v<Cell, std::string_view>) {
      reader.get_texts({out.cells(), rows});
    } else if constexpr (std::is_same_v<Cell, Origin>) {
      reader.get_origins({out.cells(), rows});
    } else if constexpr (std::is_same_v<Cell, Number>) {
      reader.get_numbers({out.cells(), rows});
    } else if constexpr (std::is_same_v<Cell, Value>) {
      for (std::size_t row = 0; row < rows; ++row) out[row] = reader.get_value(0);
    } else {
      reader.get_all(out.cells(), rows);
    }
    bytes = reader.rest();
    out.keep(backing);
    return out.finish();
  });
}

}  // namespace galley
