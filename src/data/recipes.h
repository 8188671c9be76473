#pragma once

#include "data/wire.h"

// A recipe is a function and the arguments to call it with in another process. They are copied, and must be types that
// data/wire.h can write, or views of those. A `Console&`, `const Registry&` or `const Cancellation&` stands for that
// process's own. Put a `+` before a lambda that captures nothing, to pass it as the function.
namespace galley {
namespace recipe_detail {

template <class Service>
struct Own {
  Own() = default;
  Own(Service& service) : service(&service) {}
  operator Service&() const { return *service; }

  Service* service = nullptr;
};

template <class T>
struct Held {
  using type = T;
  static T from(T value) { return value; }
};
template <>
struct Held<std::string_view> {
  using type = std::string;
  static type from(std::string_view text) { return type(text); }
};
template <class T>
struct Held<std::span<const T>> {
  using type = std::vector<T>;
  static type from(std::span<const T> items) { return {items.begin(), items.end()}; }
};
template <class Service>
struct HeldService {
  using type = Own<Service>;
  static type from(Service& service) { return service; }
};
template <>
struct Held<Console> : HeldService<Console> {};
template <>
struct Held<Registry> : HeldService<const Registry> {};
template <>
struct Held<Cancellation> : HeldService<const Cancellation> {};

/// A function, and its first arguments.
template <class Function, class Indexes>
struct Call;

template <class Result, class... Parameters, std::size_t... index>
struct Call<Result(Parameters...), std::index_sequence<index...>> {
  template <std::size_t at>
  using Holder = Held<std::remove_cvref_t<std::tuple_element_t<at, std::tuple<Parameters...>>>>;

  template <class... Arguments>
  static std::shared_ptr<const Call> of(Result (*function)(Parameters...), Arguments&&... arguments) {
    return std::make_shared<const Call>(function, std::tuple<typename Holder<index>::type...>(
                                                      Holder<index>::from(std::forward<Arguments>(arguments))...));
  }

  template <class... Rest>
  Result operator()(Rest&&... rest) const {
    return function(std::get<index>(arguments)..., std::forward<Rest>(rest)...);
  }

  Result (*function)(Parameters...) = nullptr;
  std::tuple<typename Holder<index>::type...> arguments;
};

template <class Signature, class Call>
Portable<Signature> calling(const std::shared_ptr<const Call>& call) {
  Portable<Signature> code = [call]<class... Rest>(Rest&&... rest) { return (*call)(std::forward<Rest>(rest)...); };
  code.recipe = {[](Decoder& in) { return calling<Signature>(std::make_shared<const Call>(in.get<Call>())); },
                 [call](Encoder& out) { out.put(*call); }};
  return code;
}

}  // namespace recipe_detail

template <class Service>
struct Wire<recipe_detail::Own<Service>> {
  static void put(Encoder& /*out*/, const recipe_detail::Own<Service>& /*own*/) {}
  static void fill(Decoder& in, recipe_detail::Own<Service>& own) {
    const auto& [registry, console, cancellation] = in.host();
    own.service = std::get<Service*>(std::tuple(registry, console, cancellation));
  }
};

/// `std::bind_front`, with a recipe: `portable<std::string(std::uint64_t)>(place_in_file, path)`.
template <class Signature, class Function, class... Arguments>
Portable<Signature> portable(Function* function, Arguments&&... arguments) {
  using Call = recipe_detail::Call<Function, std::index_sequence_for<Arguments...>>;
  return recipe_detail::calling<Signature>(Call::of(function, std::forward<Arguments>(arguments)...));
}

/// A copy of a scalar, aggregate, window or table function, or of a field parser, whose code another process takes from
/// what `make(arguments...)` gives there. The rest of it, such as its name and types, is sent as it is.
///
///     FunctionPtr as_record(Value::Tag tag) { return with_recipe(scalar({...}, [tag](...) {...}), as_record, tag); }
template <class Made, class Function, class... Arguments>
std::shared_ptr<const Made> with_recipe(const std::shared_ptr<const Made>& made, Function* make,
                                        Arguments&&... arguments) {
  using Call = recipe_detail::Call<Function, std::index_sequence_for<Arguments...>>;
  auto copy = std::make_shared<Made>(*made);
  ((*copy).*Made::code).recipe = {
      [](Decoder& in) { return (*in.get<Call>()()).*Made::code; },
      [call = Call::of(make, std::forward<Arguments>(arguments)...)](Encoder& out) { out.put(*call); }};
  return copy;
}

}  // namespace galley
