#pragma once

#include <map>
#include <string>

namespace galley {

/// The names that are taken, and by whom. Letter case does not tell two apart, as it does not in SQL.
class TakenNames {
 public:
  /// Functions of every sort and operators share their names, and so do transforms and operations.
  enum class Sort { function, input, output, operation };

  /// Starts with Galley's own.
  TakenNames();

  /// It is an error that names `owner` if the name is taken, or is none.
  void take(Sort sort, const std::string& name, const std::string& owner, const std::string& library);

 private:
  std::map<std::pair<Sort, std::string>, std::string> holders_;
};

}  // namespace galley
