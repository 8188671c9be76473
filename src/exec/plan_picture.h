#pragma once

#include <functional>
#include <set>

#include "exec/profile.h"
#include "optimizer/optimizer.h"

namespace galley {

/// What there is to draw of a plan.
struct PlanPicture {
  struct Step {
    std::string title;
    std::vector<std::string> columns;
    std::optional<double> estimated_rows;
    /// Nothing if it has not run.
    std::optional<Profile::Entry> actual;
    std::vector<Step> inputs;
  };

  /// Where a column of the result comes from.
  struct Descent {
    std::string column;
    /// Each is an input and one of its fields.
    std::set<std::pair<std::string, std::string>> sources;
  };

  std::string title;
  Step result;
  std::vector<Descent> descents;
};

/// The plan that computes a kept data set.
using FindKeptPlan = std::function<const Optimized&(const Rel& named)>;

/// The first `columns` of the plan are those of the result. A kept data set has its plan as its input, the first time.
PlanPicture picture_of(const Optimized& plan, std::size_t columns, const Profile* profile, const FindKeptPlan& plan_of);

}  // namespace galley
