#pragma once

#include <map>

#include "base/console.h"
#include "base/error.h"

namespace galley {

struct Finding {
  std::string file;
  std::size_t line = 0, column = 0;
  bool is_error = false;
  std::string message;
};

/// Gathers what a check finds, the warnings of a session among it. Each place has one finding of a wording.
class FindingList final : public Console {
 public:
  void add(const Error& error);

  void print(std::string_view /*line*/) override {}
  void note(std::string_view /*line*/) override {}
  /// It is at `statement` unless it begins with a place of its own.
  void warn(std::string_view message) override;

  /// In the order of these files, and of their places in them.
  std::vector<Finding> sorted(const std::vector<std::string>& files) const;

  Span statement;

 private:
  void add(Finding finding);

  std::map<std::tuple<std::string, std::size_t, std::size_t, std::string>, Finding> found_;
};

}  // namespace galley
