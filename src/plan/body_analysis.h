#pragma once

#include "plan/body.h"

// What can be proved about a body. Each answer errs on the safe side.
namespace galley {

/// What keeps the body from treating each row by itself: one FETCH for each pass, nothing remembered, nothing printed,
/// and an end exactly when the input ends.
std::optional<Obstacle> first_state(const Body& body);

/// Where the body may change an array or a record that it has yielded.
std::optional<Obstacle> first_late_change(const Body& body);

/// Where the body works on a value whose type is not known before the run.
std::optional<Obstacle> first_boxed(const Body& body);

bool can_stop(const Body& body);

}  // namespace galley
