#include "workbench/plan_page.h"

#include "base/error.h"
#include "base/joined.h"
#include "base/secrets.h"
#include "workbench/html.h"

namespace galley {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

double milliseconds_of(const PlanPicture::Step& step) {
  return step.actual ? Milliseconds(step.actual->time).count() : 0;
}

double milliseconds_with_inputs(const PlanPicture::Step& step) {
  double sum = milliseconds_of(step);
  for (const PlanPicture::Step& input : step.inputs) sum += milliseconds_with_inputs(input);
  return sum;
}

std::string size_text(std::uint64_t bytes) {
  const auto amount = static_cast<double>(bytes);
  return bytes == 0        ? "none"
         : bytes < 1 << 20 ? formatted("{:.1f} KiB", amount / 1024)
                           : formatted("{:.1f} MiB", amount / (1 << 20));
}

std::string flow_of(const PlanPicture::Step& step) {
  std::vector<std::string> lines;
  if (step.actual)
    lines.push_back(
        formatted("↑ <b class=\"rows\">{} {}</b>", step.actual->rows, step.actual->rows == 1 ? "row" : "rows"));
  if (step.estimated_rows)
    lines.push_back(formatted("<span class=\"facts\">estimated {:.0f}</span>", *step.estimated_rows));
  return formatted("<div class=\"flow\">{}</div>", joined(lines, "<br>"));
}

std::string box_of(const PlanPicture::Step& step, double all_milliseconds) {
  std::string html = formatted("<div class=\"step\"><b>{}</b>", html_text(without_secrets(step.title)));
  if (const std::optional<Profile::Entry>& actual = step.actual) {
    const double percent = all_milliseconds > 0 ? 100 * milliseconds_of(step) / all_milliseconds : 0;
    html +=
        formatted(R"(<div class="share" style="width: {0:.0f}%"></div><div class="facts">time {1:.1f} ms ({0:.0f}%), )"
                  R"(memory {2}, <span class="{3}">spill {4}</span></div>)",
                  percent, milliseconds_of(step), size_text(actual->memory_bytes),
                  actual->spilled_bytes > 0 ? "spill" : "", size_text(actual->spilled_bytes));
    for (const std::string& note : actual->notes)
      html += formatted("<div class=\"facts\">{}</div>", html_text(without_secrets(note)));
  }
  return html + formatted("<div class=\"facts\">gives <code>{}</code></div></div>\n", html_text(joined(step.columns)));
}

/// Only a fork nests, as a browser flattens elements that are some hundreds deep.
void append_chain(std::string& html, const PlanPicture::Step& top, double all_milliseconds) {
  html += "<div class=\"chain\">";
  const PlanPicture::Step* step = &top;
  for (;; step = &step->inputs.front()) {
    html += flow_of(*step) + box_of(*step, all_milliseconds);
    if (step->inputs.size() != 1) break;
  }
  if (!step->inputs.empty()) {
    html += R"(<div class="flow"></div><div class="inputs">)";
    for (const PlanPicture::Step& input : step->inputs) append_chain(html, input, all_milliseconds);
    html += "</div>";
  }
  html += "</div>";
}

std::string descents_of(const PlanPicture& plan) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [column, sources] : plan.descents) {
    std::vector<std::string> lines;
    lines.reserve(sources.size());
    for (const auto& [input, field] : sources)
      lines.push_back(formatted("<code>{}</code> of {}", html_text(field), html_text(without_secrets(input))));
    rows.push_back({formatted("<code>{}</code>", html_text(column)),
                    lines.empty() ? "no column of an input" : joined(lines, "<br>")});
  }
  return html_table({"column", "comes from"}, rows);
}

}  // namespace

std::string plan_page(std::string_view title, std::span<const PlanPicture> plans) {
  std::string html = formatted(
      "<h1>{}</h1>\n<p>{}</p>\n", html_text(title),
      plans.empty() ? "It has no query, COPY or ANALYZE, so there is no plan."
                    : "Rows flow from the bottom up. Times are those of the processor, on all threads together.");
  for (const PlanPicture& plan : plans) {
    html += formatted("<section><h2>{}</h2>\n{}<div class=\"plan\">", html_text(plan.title), descents_of(plan));
    append_chain(html, plan.result, milliseconds_with_inputs(plan.result));
    html += "</div></section>\n";
  }
  return html_page(title, html);
}

}  // namespace galley
