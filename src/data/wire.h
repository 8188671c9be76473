#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/portable.h"
#include "data/vector.h"

// Plans and their parts as bytes, for another process of the same build. It is no format for storage.
//
// A struct is written member by member, so a new member cannot be forgotten. A class lists its own in `wired`. What
// several shared pointers point to is written once, and is one object again when it is read.
namespace galley {

class Cancellation;
class Console;
struct Registry;

/// What every process has of its own.
struct Host {
  const Registry* registry = nullptr;
  Console* console = nullptr;
  const Cancellation* cancellation = nullptr;
};

/// In the order in which they were written or read.
using SharedObjects = std::vector<std::shared_ptr<const void>>;

/// Specialize it for a type that needs more than its members: `put(Encoder&, const T&)` and `fill(Decoder&, T&)`.
template <class T>
struct Wire;

class Encoder {
 public:
  /// The reader has the `known` objects already.
  explicit Encoder(const SharedObjects& known = {});

  template <class... T>
  void put(const T&... values) {
    (Wire<T>::put(*this, values), ...);
  }
  void put_bytes(const void* bytes, std::size_t count) { bytes_.append(static_cast<const char*>(bytes), count); }
  void put_code(const void* code);
  void put_value(const Value& value, int depth);

  /// Writes what stands for a null pointer or a known object. Otherwise it is false, and the object must follow, and
  /// then be passed to `remember`.
  bool put_reference(const void* object);
  void remember(std::shared_ptr<const void> object);
  const SharedObjects& shared() const { return shared_; }

  std::string finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
  SharedObjects shared_;
  std::unordered_map<const void*, std::uint32_t> shared_numbers_;
  /// Arrays and records, which may hold each other. Each is kept so that its address is not used again.
  std::unordered_map<const void*, std::pair<std::uint32_t, Value>> objects_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes, Host host = {}, SharedObjects known = {})
      : bytes_(bytes), host_(host), shared_(std::move(known)) {}

  template <class... T>
  void fill(T&... values) {
    (Wire<T>::fill(*this, values), ...);
  }
  template <class T>
  T get() {
    T value{};  // NOLINT(bugprone-invalid-enum-default-initialization): it is filled next.
    fill(value);
    return value;
  }
  std::string_view get_bytes(std::size_t count);
  /// One byte, which must be less than `end`.
  std::uint8_t get_below(std::size_t end);
  void* get_code();
  Value get_value();

  /// Nothing if the object follows.
  std::optional<std::shared_ptr<const void>> get_reference();
  void remember(std::shared_ptr<const void> object) { shared_.push_back(std::move(object)); }
  const SharedObjects& shared() const { return shared_; }

  const Host& host() const { return host_; }
  std::string_view rest() const { return bytes_; }

 private:
  std::string_view bytes_;
  Host host_;
  SharedObjects shared_;
  std::vector<Value> objects_;
};

template <class... T>
std::string encoded(const T&... values) {
  Encoder out;
  out.put(values...);
  return out.finish();
}

template <class T>
T decoded(std::string_view bytes, Host host = {}) {
  return Decoder(bytes, host).get<T>();
}

namespace wire_detail {

// Both compilers take C++26's packs of bindings in C++23 too.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"
template <class T>
auto members_of(T& value) {
  if constexpr (requires { value.wired(); }) {
    return value.wired();
  } else {
    [[maybe_unused]] auto& [... members] = value;
    return std::tie(members...);
  }
}
#pragma GCC diagnostic pop

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Int128> ||
                std::is_same_v<T, Number> || requires { typename T::period; };

template <class T>
concept Container = requires(T container) { container.insert(container.end(), *container.begin()); };

template <class T>
struct Element {
  using type = T::value_type;
};
template <class T>
  requires requires { typename T::mapped_type; }
struct Element<T> {
  using type = std::pair<typename T::key_type, typename T::mapped_type>;
};

}  // namespace wire_detail

template <class T>
struct Wire {
  static_assert(!std::is_pointer_v<T> || std::is_function_v<std::remove_pointer_t<T>>,
                "a pointer to data means nothing in another process");
  static_assert(!std::is_same_v<T, std::string_view>, "a view has nothing to point at in another process");

  static void put(Encoder& out, const T& value) {
    if constexpr (wire_detail::Plain<T>) {
      out.put_bytes(&value, sizeof value);
    } else if constexpr (std::is_pointer_v<T>) {
      out.put_code(reinterpret_cast<const void*>(value));
    } else if constexpr (wire_detail::Container<T>) {
      out.put(static_cast<std::uint32_t>(value.size()));
      for (const typename T::value_type& element : value) out.put(element);
    } else {
      std::apply([&](const auto&... members) { out.put(members...); }, wire_detail::members_of(value));
    }
  }

  static void fill(Decoder& in, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = in.get_below(2) == 1;
    } else if constexpr (wire_detail::Plain<T>) {
      std::memcpy(static_cast<void*>(&value), in.get_bytes(sizeof value).data(), sizeof value);
    } else if constexpr (std::is_pointer_v<T>) {
      value = reinterpret_cast<T>(in.get_code());
    } else if constexpr (wire_detail::Container<T>) {
      value.clear();
      for (auto left = in.get<std::uint32_t>(); left > 0; --left) {
        value.insert(value.end(), in.get<typename wire_detail::Element<T>::type>());
      }
    } else {
      std::apply([&](auto&... members) { in.fill(members...); }, wire_detail::members_of(value));
    }
  }
};

#define GALLEY_DECLARE_WIRE(T)                   \
  template <>                                    \
  struct Wire<T> {                               \
    using Wired = T;                             \
    static void put(Encoder& out, const Wired&); \
    static void fill(Decoder& in, Wired&);       \
  }

GALLEY_DECLARE_WIRE(std::string);
GALLEY_DECLARE_WIRE(Value);
GALLEY_DECLARE_WIRE(SqlType);
/// Not one of origins.
GALLEY_DECLARE_WIRE(Vector);

template <class T>
struct Wire<std::optional<T>> {
  static void put(Encoder& out, const std::optional<T>& value) {
    out.put(value.has_value());
    if (value) out.put(*value);
  }
  static void fill(Decoder& in, std::optional<T>& value) {
    value.reset();
    if (in.get<bool>()) value = in.get<T>();
  }
};

template <class... T>
struct Wire<std::variant<T...>> {
  static void put(Encoder& out, const std::variant<T...>& value) {
    std::visit([&](const auto& held) { out.put(static_cast<std::uint8_t>(value.index()), held); }, value);
  }
  static void fill(Decoder& in, std::variant<T...>& value) {
    std::uint8_t left = in.get_below(sizeof...(T));
    ((left-- == 0 ? void(value = in.get<T>()) : void()), ...);
  }
};

template <class T>
struct Wire<std::shared_ptr<const T>> {
  static void put(Encoder& out, const std::shared_ptr<const T>& pointer) {
    if (out.put_reference(pointer.get())) return;
    try {
      out.put(*pointer);
    } catch ([[maybe_unused]] Error& error) {
      if constexpr (requires {
                      T::code;
                      pointer->name;
                    })
        error.note("in the function " + pointer->name);
      throw;
    }
    out.remember(pointer);
  }
  static void fill(Decoder& in, std::shared_ptr<const T>& pointer) {
    if (const auto known = in.get_reference()) {
      pointer = std::static_pointer_cast<const T>(*known);
    } else {
      pointer = std::make_shared<const T>(in.get<T>());
      in.remember(pointer);
    }
  }
};

[[noreturn]] void refuse_code_without_recipe();

template <class Signature>
struct Wire<Portable<Signature>> {
  static void put(Encoder& out, const Portable<Signature>& code) {
    if (code && !code.recipe.make) refuse_code_without_recipe();
    out.put(code.recipe.make);
    if (code.recipe.put_arguments) code.recipe.put_arguments(out);
  }
  static void fill(Decoder& in, Portable<Signature>& code) {
    const auto make = in.get<decltype(code.recipe.make)>();
    code = make ? make(in) : Portable<Signature>();
  }
};

}  // namespace galley
