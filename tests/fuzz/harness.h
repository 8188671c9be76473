#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/error.h"

// What the targets share. An `Error` is a fine outcome unless it is an internal one. Any other exception is a finding.
namespace galley::fuzz {

/// Each target defines this.
void try_input(std::string_view input);

/// Whether the work ended without an `Error`.
bool succeeds(const std::function<void()>& work);

/// Ends the run with a finding if the promise is broken. `evidence` is printed.
void expect(bool holds, std::string_view promise, std::string_view evidence = {});

std::shared_ptr<const SourceText> source_of(std::string_view text);

/// Takes the first byte off an input, as a number that chooses what is done with the rest. 0 if there is none.
unsigned take_choice(std::string_view& input);

}  // namespace galley::fuzz
