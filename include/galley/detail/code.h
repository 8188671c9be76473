#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "galley/detail/cells.h"
#include "galley/detail/states.h"
#include "galley/functions.h"

// Private: turns code for one row into a signature and loops over columns, which are compiled in the plug-in.
namespace galley::plugin::detail {

struct Parameter {
  Type type;
  bool takes_null;
};

struct ScalarCode {
  std::vector<Parameter> parameters;
  Parameter result;
  bool may_throw;
  /// `called` is false for the rows whose result is NULL without a call, or null. `row` is left at one that throws.
  std::function<void(const Cells* arguments, const bool* called, std::size_t rows, Results&, std::size_t& row)> loop;
};

/// An aggregate for each of some groups.
class Groups {
 public:
  virtual ~Groups() = default;
  virtual void resize(std::size_t count) = 0;
  virtual void add(std::span<const std::uint32_t> groups, const Cells* arguments, const bool* called) = 0;
  virtual void state(Results& states) const = 0;
  virtual void merge(std::span<const std::uint32_t> groups, const Cells& states) = 0;
  virtual void finish(Results& results) const = 0;
  virtual std::size_t bytes() const = 0;
};

struct AggregateCode {
  std::vector<Parameter> parameters;
  Type result;
  std::function<std::unique_ptr<Groups>()> make_groups;
};

struct WindowCode {
  std::vector<Parameter> parameters;
  Type result;
  /// Gives the number of results. It stores them, from `first` on, only if that is `rows`.
  std::function<std::size_t(const Cells* arguments, std::size_t rows, Results&, std::size_t first)> compute;
};

struct TableCode {
  std::vector<Parameter> parameters;
  /// For the first row of the arguments.
  std::function<void(const Cells* arguments, Rows&)> make_rows;
};

template <class... Declared>
struct Parameters {
  static std::vector<Parameter> list() {
    return {Parameter{type_of<std::remove_cvref_t<Declared>>(), is_optional<std::remove_cvref_t<Declared>>}...};
  }

  template <class Code>
  static void call(Code&& code, [[maybe_unused]] const Cells* arguments, [[maybe_unused]] std::size_t row,
                   auto&&... use_result) {
    [&]<std::size_t... place>(std::index_sequence<place...>) {
      // In one expression, as a result may point into an argument that was copied for the call.
      if constexpr (sizeof...(use_result) == 0) {
        code(load<std::remove_cvref_t<Declared>>(arguments[place], row)...);
      } else {
        (use_result, ...)(code(load<std::remove_cvref_t<Declared>>(arguments[place], row)...));
      }
    }(std::index_sequence_for<Declared...>());
  }
};

/// Stands for the signature of a function or a lambda.
template <class Code>
constexpr decltype(std::function(std::declval<Code>()))* signature_of = nullptr;

template <class Code, class Returned, class... Declared>
ScalarCode scalar_code(Code code, std::function<Returned(Declared...)>*) {
  using Result = std::remove_cvref_t<Returned>;
  using Takes = Parameters<Declared...>;
  return {Takes::list(),
          {type_of<Result>(), is_optional<Result>},
          !std::is_nothrow_invocable_v<Code&, Declared...>,
          [code = std::move(code)](const Cells* arguments, const bool* called, std::size_t rows, Results& results,
                                   std::size_t& failed_row) mutable {
            std::size_t row = 0;
            try {
              for (; row < rows; ++row) {
                if (called && !called[row]) {
                  results.set_null(row);
                } else {
                  Takes::call(code, arguments, row, [&](const Result& result) { store(results, row, result); });
                }
              }
            } catch (...) {
              failed_row = row;
              throw;
            }
          }};
}

template <class Group, class Takes>
class GroupsOf final : public Groups {
 public:
  void resize(std::size_t count) override { groups_.resize(count); }

  void add(std::span<const std::uint32_t> groups, const Cells* arguments, const bool* called) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (called && !called[row]) continue;
      change(groups[row], [&](Group& group) {
        Takes::call([&](auto&&... values) { group.add(std::forward<decltype(values)>(values)...); }, arguments, row);
      });
    }
  }

  void state(Results& states) const override {
    std::string bytes;
    for (std::size_t row = 0; row < groups_.size(); ++row) {
      bytes.clear();
      pack(bytes, groups_[row].state());
      states.set_bytes(row, bytes);
    }
  }

  void merge(std::span<const std::uint32_t> groups, const Cells& states) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (!states.has(row)) continue;
      std::remove_cvref_t<decltype(std::declval<const Group&>().state())> state{};
      const char* bytes = load<std::string_view>(states, row).data();
      unpack(bytes, state);
      change(groups[row], [&](Group& group) { group.merge(std::move(state)); });
    }
  }

  void finish(Results& results) const override {
    for (std::size_t row = 0; row < groups_.size(); ++row) store(results, row, groups_[row].finish());
  }

  std::size_t bytes() const override { return groups_.capacity() * sizeof(Group) + static_cast<std::size_t>(grown_); }

 private:
  void change(std::uint32_t number, const auto& step) {
    Group& group = groups_[number];
    if constexpr (requires { group.bytes(); }) {
      const auto before = static_cast<std::ptrdiff_t>(group.bytes());
      step(group);
      grown_ = std::max<std::ptrdiff_t>(grown_ + static_cast<std::ptrdiff_t>(group.bytes()) - before, 0);
    } else {
      step(group);
    }
  }

  std::vector<Group> groups_;
  std::ptrdiff_t grown_ = 0;
};

template <class Group, class Owner, class... Declared>
AggregateCode aggregate_code(void (Owner::*)(Declared...)) {
  using Takes = Parameters<Declared...>;
  return {Takes::list(), type_of<std::remove_cvref_t<decltype(std::declval<const Group&>().finish())>>(),
          [] { return std::make_unique<GroupsOf<Group, Takes>>(); }};
}

template <class T>
T element_of(const Series<T>&);

template <class Code, class Result, class... Declared>
WindowCode window_code(Code code, std::function<std::vector<Result>(Declared...)>*) {
  static_assert(sizeof...(Declared) > 0, "a window function takes at least one Series");
  return {Parameters<decltype(element_of(std::declval<Declared>()))...>::list(), type_of<Result>(),
          [code = std::move(code)](const Cells* arguments, std::size_t rows, Results& results, std::size_t first) {
            const std::vector<Result> made = [&]<std::size_t... place>(std::index_sequence<place...>) {
              return code(std::remove_cvref_t<Declared>(arguments[place], rows)...);
            }(std::index_sequence_for<Declared...>());
            if (made.size() != rows) return made.size();
            for (std::size_t row = 0; row < rows; ++row) store<Result>(results, first + row, made[row]);
            return rows;
          }};
}

template <class Code, class... Declared>
TableCode table_code(Code code, std::function<void(Rows&, Declared...)>*) {
  static_assert(!std::is_nothrow_invocable_v<Code&, Rows&, Declared...>,
                "a table function cannot be noexcept, as Rows::add throws when the run is to stop");
  using Takes = Parameters<Declared...>;
  return {Takes::list(), [code = std::move(code)](const Cells* arguments, Rows& rows) {
            Takes::call([&](auto&&... values) { code(rows, std::forward<decltype(values)>(values)...); }, arguments, 0);
          }};
}

}  // namespace galley::plugin::detail
