#pragma once

#include "plan/builder.h"

// For the rules that compute on one input of a join what its condition would compute for each pair.
namespace galley {

/// A column of `side` that holds the value: the one that it names, or a new one.
Column column_on(Rel& side, ExprPtr value, std::string name);

/// A value that can fail is computed only for the rows that the tests before it, of its own side, would let through.
ExprPtr guarded(const ExprPtr& value, const Conditions& earlier, const Rel& side);

/// Takes out the tests that read only `side`, and filters it by them.
void apply_own_tests(Rel& side, Conditions& tests);

}  // namespace galley
