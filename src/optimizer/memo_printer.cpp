#include "base/error.h"
#include "optimizer/optimizer.h"
#include "plan/printer.h"

namespace galley {

std::string print_memo(const Memo& memo) {
  ColumnNames names;
  for (const Group& group : memo.groups()) names.add(*group.representative());
  const auto with_traits = [&](std::string text, const Traits& traits) {
    const std::string shown = print_traits(traits, names);
    return shown.empty() ? text : formatted("{} [{}]", text, shown);
  };
  std::string text;
  for (const Group& group : memo.groups()) {
    text += formatted("Group {}, {:.0f} row(s)\n", group.number, group.volume.rows);
    for (const auto& [wanted, search] : group.searches) {
      if (!search.winner) continue;
      text += with_traits(wanted == Traits() ? "  for any rows" : "  for", wanted) + '\n';
      for (std::size_t index = 0; index < search.attempts.size(); ++index) {
        const Attempt& attempt = search.attempts[index];
        const auto* project = std::get_if<op::Project>(&attempt.candidate.op);
        text += index == search.winner ? "    won  " : "    lost ";
        text += project && project->definitions.empty() ? "The rows" : print_title(attempt.candidate.op, names);
        for (const char* word = " of"; const auto& [input, traits] : attempt.candidate.inputs) {
          text += with_traits(formatted("{} group {}", std::exchange(word, " and"), input->number), traits);
        }
        text += attempt.is_complete ? formatted(": cost {:.0f}\n", attempt.cost) : ": given up, over the bound\n";
      }
    }
  }
  return text;
}

}  // namespace galley
