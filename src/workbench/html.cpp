#include "workbench/html.h"

#include "base/error.h"
#include "base/unicode.h"
#include "page_template.h"

namespace galley {

std::string html_text(std::string_view text) {
  std::string html;
  for (const char c : from_utf8_lossy(text)) {
    html += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : c == '"' ? "&quot;" : std::string_view(&c, 1);
  }
  return html;
}

std::string html_table(const std::vector<std::string>& heading, const std::vector<std::vector<std::string>>& rows) {
  if (rows.empty()) return {};
  std::string html = "<table><tr>";
  for (const std::string& cell : heading) html += formatted("<th>{}</th>", cell);
  for (const std::vector<std::string>& row : rows) {
    html += "</tr>\n<tr>";
    for (const std::string& cell : row) html += formatted("<td>{}</td>", cell);
  }
  return html + "</tr></table>\n";
}

std::string html_page(std::string_view title, std::string_view body) {
  std::string page(page_template);
  // From the end, so that no text that was put in is searched.
  for (const auto& [place, text] :
       {std::pair<std::string_view, std::string>{"BODY", body}, {"TITLE", html_text(title)}})
    page.replace(page_template.find(place), place.size(), text);
  return page;
}

}  // namespace galley
