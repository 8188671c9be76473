#pragma once

#include <functional>

#include "galley/values.h"

// Steps that TDL applies to whole data sets. Each is prepared when its statement is executed, and runs when a plan
// needs its rows, which may be never or several times. The `Options` last only during `prepare`.
//
// An attribute is converted to the type that is asked for as a function's argument is. An absent one is NULL.
namespace galley::plugin {

/// Makes any number of records of each one, for ALTER and CALL. Each is the old record, with its key, and with the
/// attributes that the transform gives. PlainText has the attribute `_value`, and becomes Columnar.
struct Transform {
  struct Work {
    std::vector<Column> reads{};
    std::vector<Column> gives{};
    /// Several threads call it at once.
    std::function<void(Row, Rows&)> apply{};
  };

  std::string name{};
  std::string doc{};
  std::vector<Option> options{};
  std::function<Work(const Options&)> prepare{};
};

/// Sees all the records of its inputs, and makes a Columnar data set of one partition, for CALL.
struct Operation {
  /// One pass over the inputs. One thread calls it at a time.
  struct Pass {
    /// Gets the records of the first input, then those of the second, and so on.
    std::function<void(std::size_t input, Row, Rows&)> add{};
    /// It may be null.
    std::function<void(Rows&)> finish{};
  };

  struct Work {
    /// A list for each input.
    std::vector<std::vector<Column>> reads{};
    std::vector<Column> gives{};
    std::function<Pass()> start{};
  };

  std::string name{};
  std::string doc{};
  std::vector<Option> options{};
  /// The names that CALL gives its inputs by. With none it has one input, without a name.
  std::vector<std::string> inputs{};
  std::function<Work(const Options&)> prepare{};
};

}  // namespace galley::plugin
