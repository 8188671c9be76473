#pragma once

#include <cstring>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>

// Private: an aggregate's state to and from bytes, in which it is spilled or sent to another worker.
namespace galley::plugin::detail {

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// A map's elements have keys that cannot be assigned.
template <class T>
struct Assignable {
  using type = T;
};
template <class Key, class Mapped>
struct Assignable<std::pair<const Key, Mapped>> {
  using type = std::pair<Key, Mapped>;
};

template <class T>
void pack(std::string& bytes, const T& state) {
  static_assert(!std::is_pointer_v<T> && !std::ranges::borrowed_range<T>, "a state must own all that it holds");
  if constexpr (TupleLike<T>) {
    std::apply([&](const auto&... parts) { (pack(bytes, parts), ...); }, state);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&state), sizeof state);
  } else {
    static_assert(std::ranges::sized_range<T>,
                  "a state is trivially copyable, or a tuple, a pair or a standard container of states");
    pack(bytes, std::size_t{state.size()});
    for (const typename T::value_type& item : state) pack(bytes, item);
  }
}

template <class T>
void unpack(const char*& bytes, T& state) {
  if constexpr (TupleLike<T>) {
    std::apply([&](auto&... parts) { (unpack(bytes, parts), ...); }, state);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    std::memcpy(static_cast<void*>(&state), bytes, sizeof state);
    bytes += sizeof state;
  } else {
    std::size_t count = 0;
    for (unpack(bytes, count); count > 0; --count) {
      typename Assignable<typename T::value_type>::type item{};
      unpack(bytes, item);
      state.insert(state.end(), std::move(item));
    }
  }
}

}  // namespace galley::plugin::detail
