#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace galley {

/// Each is the class that it has in HTML.
enum class Style : char {
  blank = ' ',
  statement = 's',
  sign = 'o',
  null = 'u',
  boolean = 'b',
  type = 'c',
  sigil = 'g',
  name = 'i',
  number = 'n',
  string = 't',
  comment = 'm',
  mistake = 'e',
};

struct StyledText {
  Style style;
  std::string_view text;
};

/// One after the other, they are the whole text.
std::vector<StyledText> styled_script(std::string_view text);
std::vector<StyledText> styled_sql(std::string_view text);

/// Each token as `<c c=CLASS>TEXT</c>`.
std::string styled_html(const std::vector<StyledText>& pieces);

/// What `-H` prints.
std::string highlighted_page(std::string_view title, std::string_view script);

}  // namespace galley
