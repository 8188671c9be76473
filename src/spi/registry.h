#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spi/function.h"
#include "spi/sink.h"
#include "spi/source.h"
#include "spi/sql_function.h"

namespace galley {

/// Things by their case-sensitive names.
template <class Entry>
class Catalog {
 public:
  void add(const std::string& name, Entry entry) { entries_.insert_or_assign(name, std::move(entry)); }

  void remove(const std::string& name) { entries_.erase(name); }

  const Entry* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const auto& entry : entries_) names.push_back(entry.first);
    return names;
  }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

/// All that a script can name.
struct Registry {
  /// TDL's functions. The kind of a parameter says how TDL converts its argument: a String is `str`, a Number `num`,
  /// an Integer `int`, a Double `dbl` and a Boolean `bool`. So only a parameter that takes any value sees NULL.
  Catalog<FunctionPtr> functions;

  /// An operator of TDL that is a word. Its function has one parameter, for a prefix, or two.
  struct WordOperator {
    FunctionPtr function;
    /// A greater one binds tighter.
    int priority = 0;
  };
  /// Those that plug-ins add, by their words in capitals.
  Catalog<WordOperator> operators;
  Catalog<std::shared_ptr<const SqlFunction>> sql_functions;
  Catalog<InputAdapter> inputs;
  Catalog<OutputAdapter> outputs;

  void add(const FunctionPtr& function);
  void add(SqlFunction function);
  void add(const InputAdapter& adapter);
  void add(const OutputAdapter& adapter);
};

}  // namespace galley
