#pragma once

#include "exec/plan_picture.h"

namespace galley {

/// A page of HTML that needs no other file.
std::string plan_page(std::string_view title, std::span<const PlanPicture> plans);

}  // namespace galley
