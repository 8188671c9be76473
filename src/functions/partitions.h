#pragma once

namespace galley::kernels {

/// That of each `renumber_partitions`, by which a plan shows that it chooses partitions.
inline constexpr const char* name_of_renumbering = "renumbered";

}  // namespace galley::kernels
