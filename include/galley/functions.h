#pragma once

#include "galley/detail/cells.h"
#include "galley/values.h"

// What a plug-in says of its functions. `Plugin` in plugin.h takes these, with the code.
//
// A name has letters, digits and underscores. SQL ignores its case, and TDL does not. `doc` is a sentence or two for
// `galley help`, and `example` is a call and what it gives.
namespace galley::plugin {

/// What a function promises of its results. Scans skip input by it, so a promise that is not kept loses rows.
/// Texts go by their bytes, and NaN is the greatest float64.
struct Bounds {
  enum class Trend { none, rising, falling };

  /// NULL for no bound. A result outside them fails the run.
  Value least{}, greatest{};
  /// How the result moves as one argument rises and the others stay. It may also stay.
  Trend trend = Trend::none;
  /// The place of that argument, from 0.
  std::size_t argument = 0;
};

struct Function {
  std::string name{};
  std::string doc{};
  std::string example{};
  Bounds bounds{};
  /// Whether the same arguments can give another result. Otherwise Galley may call it once for several uses.
  bool is_volatile = false;
};

/// An operator binds as tightly as these of TDL.
enum class Priority {
  logical_or,
  logical_and,
  comparison,
  addition,
  multiplication,
  conversion,  ///< INT and the like.
};

/// A word that stands between two operands and groups to the left, or before one. SQL calls it as a function.
struct Operator {
  std::string name{};
  std::string doc{};
  std::string example{};
  Priority priority = Priority::comparison;
  Bounds bounds{};
};

struct Aggregate {
  std::string name{};
  std::string doc{};
  std::string example{};
  /// Whether the rows may come in any order, so that Galley can leave out a sort below it.
  bool ignores_order = false;
};

struct WindowFunction {
  std::string name{};
  std::string doc{};
  std::string example{};
};

/// One argument of a window function, for all rows of a partition in their order.
template <class T>
class Series {
 public:
  Series(detail::Cells cells, std::size_t size) : cells_(cells), size_(size) {}

  std::size_t size() const { return size_; }
  /// Nothing for NULL.
  std::optional<T> operator[](std::size_t row) const { return detail::load<std::optional<T>>(cells_, row); }

 private:
  detail::Cells cells_;
  std::size_t size_;
};

struct TableFunction {
  std::string name{};
  std::string doc{};
  std::string example{};
  std::vector<Column> columns{};
};

}  // namespace galley::plugin
