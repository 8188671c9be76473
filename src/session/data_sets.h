#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tdl/binder.h"

namespace galley {

/// The streams that have names, and what a script's scopes make of them.
class DataSets {
 public:
  /// It starts with `dual`, after an entry for `_metrics`, which its owner fills.
  explicit DataSets(tdl::Environment& environment);

  /// An error if the name is taken.
  void check_is_new(const std::string& name, const Span& span) const;

  /// Gives a stream a name, or takes the name over from the stream that had it.
  void put(const std::string& name, Stream stream);

  /// Data sets that were made of it stay as they are.
  void remove(const std::string& name);

  /// Makes sure that the plan is one that the engine can keep.
  const Rel& named_plan(const std::string& name);

  /// `_metrics` is what `make` gives when it is next read.
  void renew_metrics(std::function<Stream()> make) { make_metrics_ = std::move(make); }

  const std::vector<std::string>& names() const { return names_; }
  bool has(const std::string& name) const { return streams_.contains(name); }
  const Stream& at(const std::string& name) const;

  /// The stream of a name, or all those of `prefix *` in the order of their creation.
  std::vector<Stream> find(const tdl::StreamName& name) const;

  /// One stream, or several for `prefix *`.
  std::vector<Stream> read(const tdl::Scope& scope) const;

  /// The names of the data sets that one of the streams of `read` consists of.
  std::vector<std::string> ancestors_of(const Stream& read, const tdl::Scope& scope) const;

  /// The new name of each of the streams that were read from `from`. A wildcard swaps its prefix.
  std::vector<std::string> new_names(const tdl::Scope& from, const std::vector<Stream>& streams,
                                     const tdl::StreamName& into) const;

 private:
  std::vector<Stream> read(const tdl::Part& part) const;
  std::vector<Stream> members_of(const tdl::Scope& scope) const;
  Stream combine(const tdl::Scope& scope) const;

  tdl::Environment& environment_;
  std::vector<std::string> names_;
  mutable std::unordered_map<std::string, Stream> streams_;
  mutable std::function<Stream()> make_metrics_;
};

}  // namespace galley
