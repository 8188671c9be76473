#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "translate/outcome.h"

// The two forms in which outcomes are written.
namespace galley::translate {

/// A script for Spark, and for the people who maintain it.
class SparkScript {
 public:
  static constexpr std::string_view first_line = "-- Translated from Impala by Galley.\n";

  /// Where several files make one script. `leaves_database` if the one before has ended in another than the default.
  void begin_file(std::string_view name, bool leaves_database);
  void add(const Outcome& outcome);
  /// With the settings at the top.
  std::string text() const;

 private:
  std::string top_;
  std::string body_;
  std::map<std::string, std::string> in_force_;
};

/// Those that every script states, and that a line of JSON takes for granted.
std::vector<Setting> basic_settings(const Target& target);

/// It ends in a line break. Empty for comments alone.
std::string json_line(const Outcome& outcome);

}  // namespace galley::translate
