#pragma once

#include <string>
#include <string_view>

// Cuts and joins paths and URIs as texts. Nothing here looks at a file system.
namespace galley {

/// With its final slash. Empty for a name without a folder.
inline std::string folder_of(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }

inline std::string_view last_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline std::string child_of(const std::string& folder, std::string_view name) {
  return (folder + (folder.ends_with('/') ? "" : "/")).append(name);
}

/// Whether it is skipped unless a path spells it out.
inline bool is_hidden_name(std::string_view name, bool is_folder) {
  return name.starts_with('.') || (is_folder ? name == "_temporary" : name.starts_with('_') || name.ends_with(".crc"));
}

}  // namespace galley
