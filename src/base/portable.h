#pragma once

#include <functional>
#include <type_traits>
#include <utility>

namespace galley {

class Decoder;
class Encoder;

template <class Signature>
class Portable;

/// A `std::function` that another process of the same build can make again, if it has a recipe. A lambda that captures
/// nothing has one from the start; data/recipes.h gives one to other code.
template <class Result, class... Parameters>
class Portable<Result(Parameters...)> {
 public:
  struct Recipe {
    Portable (*make)(Decoder&) = nullptr;
    /// Writes what `make` reads. It may be empty.
    std::function<void(Encoder&)> put_arguments;
  };

  Portable() = default;

  template <class Code>
    requires(!std::is_same_v<Code, Portable> && std::is_invocable_r_v<Result, Code&, Parameters...>)
  Portable(Code code) : code_(std::move(code)) {
    if constexpr (std::is_empty_v<Code> && std::is_default_constructible_v<Code>) recipe.make = &anew<Code>;
  }

  explicit operator bool() const { return static_cast<bool>(code_); }
  Result operator()(Parameters... parameters) const { return code_(std::forward<Parameters>(parameters)...); }

  Recipe recipe;

 private:
  template <class Code>
  static Portable anew(Decoder& /*in*/) {
    return Code();
  }

  std::function<Result(Parameters...)> code_;
};

}  // namespace galley
