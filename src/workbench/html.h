#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace galley {

/// Any bytes as the text of an element or of an attribute in quotes.
std::string html_text(std::string_view text);

/// The cells are HTML.
std::string html_table(const std::vector<std::string>& heading, const std::vector<std::vector<std::string>>& rows);

/// A whole page with Galley's style sheet, in which no script can run. `title` is plain text.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace galley
