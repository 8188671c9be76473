# Puts the map's page, with its script inside, into the header map_template.h.
set(map_folder ${PROJECT_SOURCE_DIR}/src/session/map)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${map_folder}/page.html ${map_folder}/map.js)
file(READ ${map_folder}/map.js map_script)
file(READ ${map_folder}/page.html map_page)
string(CONFIGURE "${map_page}" map_page @ONLY)
file(CONFIGURE OUTPUT include/galley_session/map_template.h @ONLY CONTENT [[
#pragma once
#include <string_view>
inline constexpr std::string_view map_template = R"page(@map_page@)page";
]])
