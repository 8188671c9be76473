#pragma once

#include "galley/connectors.h"
#include "galley/detail/code.h"
#include "galley/detail/stamp.h"
#include "galley/functions.h"
#include "galley/steps.h"
#include "galley/values.h"

// The one header that a plug-in includes. It needs C++20 and nothing but the standard library.
//
//     GALLEY_PLUGIN(plugin) {
//       plugin.add_function({.name = "TWICE", .doc = "Twice the number."}, [](double x) noexcept { return 2 * x; });
//     }
//
// The promise: a plug-in that uses only GALLEY_PLUGIN and the namespace galley::plugin, less `detail`, compiles
// with every later version of Galley and means the same. Structs gain members only at the end, enums and `Value` gain
// alternatives, and classes gain functions, so name the members that you set, and derive from none of the classes.
// There is no promise for a library that is already built: another version of Galley refuses it.
//
// Any code of a plug-in may throw anything. The run then fails with a message that names what threw.
namespace galley::plugin {

/// Takes what a plug-in adds. A name that Galley or an earlier plug-in has is an error.
///
/// The types of a function come from its C++ signature, and are those of values.h. A NULL argument makes the result
/// NULL without a call, unless the parameter is a `std::optional`. An optional result can be NULL.
class Plugin {
 public:
  /// `code` is a function or a lambda, for one row. Threads do not share a lambda, so a mutable one can keep scratch
  /// space. Make it `noexcept` if it cannot fail: Galley can then test it earlier, even inside a scan.
  template <class Code>
  void add_function(const Function& function, Code code) {
    add(function, detail::scalar_code(std::move(code), detail::signature_of<Code>));
  }

  /// The same, with one parameter or two.
  template <class Code>
  void add_operator(const Operator& word, Code code) {
    add(word, detail::scalar_code(std::move(code), detail::signature_of<Code>));
  }

  /// `Group` is made empty for each group, and has the four steps:
  ///
  ///     void add(double x);          // a row, with any parameters. One with a NULL that it does not take is left out
  ///     State state() const;         // trivially copyable and without pointers, or a tuple or container of such
  ///     void merge(State later);     // the state of the rows that follow. There may have been none
  ///     double finish() const;       // any result
  ///
  /// One that grows should also have `std::size_t bytes() const`, so that it counts towards the memory limit.
  template <class Group>
  void add_aggregate(const Aggregate& aggregate) {
    add(aggregate, detail::aggregate_code<Group>(&Group::add));
  }

  /// `code` takes a `Series` for each argument, and returns a `std::vector` with a result for each row of the
  /// partition. Several threads call it at once. For a frame, write an aggregate: any works with OVER.
  template <class Code>
  void add_window_function(const WindowFunction& function, Code code) {
    add(function, detail::window_code(std::move(code), detail::signature_of<Code>));
  }

  /// `code` takes `Rows&` and then the arguments. Several threads call it at once.
  template <class Code>
  void add_table_function(const TableFunction& function, Code code) {
    add(function, detail::table_code(std::move(code), detail::signature_of<Code>));
  }

  virtual void add_input(const InputAdapter& adapter) = 0;
  virtual void add_file_output(const FileOutputAdapter& adapter) = 0;
  virtual void add_output(const OutputAdapter& adapter) = 0;
  virtual void add_transform(const Transform& transform) = 0;
  virtual void add_operation(const Operation& operation) = 0;

 protected:
  ~Plugin() = default;

 private:
  virtual void add(const Function& function, detail::ScalarCode code) = 0;
  virtual void add(const Operator& word, detail::ScalarCode code) = 0;
  virtual void add(const Aggregate& aggregate, detail::AggregateCode code) = 0;
  virtual void add(const WindowFunction& function, detail::WindowCode code) = 0;
  virtual void add(const TableFunction& function, detail::TableCode code) = 0;
};

}  // namespace galley::plugin

/// Begins the function that Galley calls when it loads the library. `name` becomes its `Plugin&`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GALLEY_PLUGIN(name) \
  extern "C" [[gnu::visibility("default")]] void galley_plugin_entry(::galley::plugin::Plugin& name)
// NOLINTEND(bugprone-macro-parentheses)
