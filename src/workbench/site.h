#pragma once

#include <map>
#include <string>

namespace galley {

/// The pages of the reference, by their paths. Those of `galley dist` are under `dist/`.
std::map<std::string, std::string> reference_site();

}  // namespace galley
