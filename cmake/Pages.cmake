# Puts the files of a page into the header NAME.h, as the text NAME. FOLDER/page.html holds each other file of that folder
# where it says @STEM@, the file's name without its ending.
function(galley_page name folder)
  file(GLOB parts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
  foreach(part IN LISTS parts)
    cmake_path(GET part STEM stem)
    file(READ ${part} ${stem})
  endforeach()
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT include/pages/${name}.h @ONLY CONTENT [[
#pragma once
#include <string_view>
inline constexpr std::string_view @name@ = R"page(@page@)page";
]])
endfunction()
include_directories(${PROJECT_BINARY_DIR}/include/pages)

galley_page(map_template src/session/map)
galley_page(page_template src/workbench/page)
