#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/value.h"

namespace galley {

/// The way to a value inside a Structured record or a Map: `order.items[0].sizes[1:]`.
class Path {
 public:
  /// No value is nested deeply enough to need more.
  static constexpr std::size_t max_steps = max_value_depth;

  /// A name, and what is then picked from its member.
  struct Step {
    enum class Pick {
      member,   ///< `a.` or `a`
      element,  ///< `a[from]`
      all,      ///< `a[*]`
      slice,    ///< `a[from:to]`
    };

    std::string name;
    Pick pick = Pick::member;
    /// Whether something that is no object stands in for its own member. If not, the member is NULL.
    bool accepts_non_object = true;
    std::int64_t from = 0;
    std::optional<std::int64_t> to;

    /// What the step gives for this member. What is no array counts as an array of one.
    Value pick_from(const Value& member) const;

    bool operator==(const Step&) const = default;
  };

  /// An invalid text is an error. The empty one is the member with the empty name.
  explicit Path(std::string_view text);

  static bool is_valid(std::string_view text);

  /// Never fails: NULL if the path leads nowhere, or if `object` is neither a Structured nor a Map.
  Value follow(const Value& object) const;

  /// At least one. Only the last can pick `all` or a `slice`.
  std::span<const Step> steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

}  // namespace galley
