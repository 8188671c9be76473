#include "cli/shell_completion.h"

#include <algorithm>

#include "base/error.h"
#include "base/joined.h"
#include "cli/arguments.h"
#include "cli/flags.h"

namespace galley {
namespace {

std::string spelling_of(const Flag& flag) { return std::string(flag.alias.empty() ? flag.name : flag.alias); }

/// With blanks between. Empty unless the value is one of a few words.
std::string choices_of(const Flag& flag) {
  std::string choices(flag.value.contains('|') ? flag.value : "");
  std::ranges::replace(choices, '|', ' ');
  return choices;
}

std::string bash_branch(std::string_view pattern, std::span<const Flag> known) {
  std::string names, values;
  for (const Flag& flag : known) {
    names += " --" + spelling_of(flag);
    if (!choices_of(flag).empty())
      values += formatted("        --{}) words='{}' ;;\n", spelling_of(flag), choices_of(flag));
  }
  return formatted(
      "    {})\n      [[ $word == -* ]] && words='{}'\n      case ${{COMP_WORDS[COMP_CWORD - 1]}} in\n{}      esac\n   "
      "   ;;\n",
      pattern, names.substr(1), values);
}

std::string bash_completion() {
  return formatted(R"(_galley() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  ((COMP_CWORD == 1)) && words='{}'
  case ${{COMP_WORDS[1]}} in
{}{}{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _galley galley)",
                   joined(command_words(), " "), bash_branch("dist", flags_of("dist")),
                   bash_branch("translate", flags_of("translate")), bash_branch("*", flags_of("")));
}

std::string fish_completion() {
  std::string script =
      formatted("complete -c galley -n __fish_use_subcommand -f -a '{}'", joined(command_words(), " "));
  for (const std::string_view command : {"", "dist", "translate"}) {
    const std::string condition = command.empty() ? "not __fish_seen_subcommand_from dist translate"
                                                  : formatted("__fish_seen_subcommand_from {}", command);
    for (const Flag& flag : flags_of(command)) {
      script += formatted("\ncomplete -c galley -n '{}' -l {}{} -d \"{}\"", condition, spelling_of(flag),
                          !choices_of(flag).empty() ? formatted(" -x -a '{}'", choices_of(flag))
                          : flag.value.empty()      ? ""
                                                    : " -r",
                          flag.help);
    }
  }
  return script;
}

}  // namespace

std::string shell_completion(std::string_view shell) {
  if (shell == "bash") return bash_completion();
  if (shell == "zsh") return "autoload -U +X bashcompinit && bashcompinit\n" + bash_completion();
  if (shell == "fish") return fish_completion();
  throw Error(Code::usage, "galley completion takes bash, zsh or fish");
}

}  // namespace galley
