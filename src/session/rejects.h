#pragma once

#include <optional>
#include <string>

#include "exec/engine.h"

namespace galley {

/// The bad records of an input, as its options `rejects` and `max_rejects` want them.
class Rejects {
 public:
  /// Nothing if the source sets no records aside.
  static std::optional<Rejects> of(const Source& source, const InputAdapter& adapter, const SourceHandle& handle);

  const std::shared_ptr<const Source>& source() const { return verdicts_; }
  /// Of their data set, if they are to have one.
  const std::optional<std::string>& name() const { return name_; }
  /// For one of the data sets of a wildcard.
  void add_to_name(std::string_view suffix) {
    if (name_) *name_ += suffix;
  }
  bool has_limit() const { return most_.has_value(); }

  /// Reads all of the input, whose data set is `input`, and tells how many there are. Too many are an error.
  void count(const std::string& input, Engine& engine, Console& console);

  /// In the order of the input, in columns that no other plan has.
  Rel plan() const;

 private:
  struct Limit {
    static Limit parse(const std::string& text);

    std::string text;
    double amount = 0;
    bool is_percentage = false;
  };

  Rel scan() const;
  /// `PATH:LINE` and the reason.
  std::pair<std::string, std::string> first(Engine& engine) const;

  std::shared_ptr<const Source> verdicts_;
  std::string adapter_;
  std::string path_;
  std::optional<std::string> name_;
  std::optional<Limit> most_;
  bool is_known_empty_ = false;
};

}  // namespace galley
