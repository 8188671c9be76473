#pragma once

#include "galley/steps.h"
#include "operations/operation.h"

// A plug-in's transforms and operations as ours. `owner` is what errors call one.
namespace galley {

Operation operation_of(const std::string& owner, const plugin::Transform& declared);
Operation operation_of(const std::string& owner, const plugin::Operation& declared);

}  // namespace galley
