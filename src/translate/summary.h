#pragma once

#include <map>
#include <string>

#include "translate/outcome.h"

namespace galley::translate {

/// How much of a migration is done, and what is left for a person.
class Summary {
 public:
  void add(const Outcome& outcome);
  bool has_refusals() const { return refused_ > 0; }
  /// It ends in a line break.
  std::string text() const;

 private:
  /// Counts statements.
  struct Construct {
    std::size_t refused = 0;
    std::size_t warned = 0;
    std::string first_place;
  };

  Construct& construct_of(const Notice& notice);

  std::size_t exact_ = 0;
  std::size_t warned_ = 0;
  std::size_t refused_ = 0;
  std::map<std::string, Construct> constructs_;
};

}  // namespace galley::translate
