#pragma once

#include <map>
#include <string>

#include "translate/outcome.h"

namespace galley::translate {

/// What a real Spark is to check, as the lines of JSON that java/galley/Verify.java reads. It only ever runs the
/// `setup`, which is made here: empty stand-ins for the known tables, with nothing but their names and columns.
class Verification {
 public:
  explicit Verification(const Target& target);

  /// `catalog` is as the statement has left it.
  void add(const Outcome& outcome, const Catalog& catalog);
  const std::string& text() const { return text_; }

 private:
  void update_stand_in(const std::string& key, const Catalog& catalog);

  std::string text_;
  std::vector<std::string> setup_;
  std::string database_ = Catalog().database;
  /// For each table, the statement that has made its stand-in.
  std::map<std::string, std::string> stand_ins_;
};

}  // namespace galley::translate
