#include "functions/regex.h"

#include <pcre2.h>

#include <array>
#include <new>

#include "base/unicode.h"
#include "functions/java_string.h"

namespace galley {

template <auto release>
struct PcreReleaser {
  void operator()(auto* object) const { release(object); }
};

template <class Object, auto release>
using PcreOwned = std::unique_ptr<Object, PcreReleaser<release>>;

namespace {

template <class Object>
Object* allocated(Object* object) {
  if (!object) throw std::bad_alloc();
  return object;
}

PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

std::string message_of(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// One stack serves all the regexes of a thread. Its pages are taken only as they are reached.
pcre2_jit_stack* stack_of_this_thread(void*) {
  constexpr std::size_t initial_bytes = 32 << 10;
  thread_local const PcreOwned<pcre2_jit_stack, pcre2_jit_stack_free> stack(
      pcre2_jit_stack_create(initial_bytes, max_regex_stack_bytes, nullptr));
  return stack.get();
}

pcre2_code* compile(std::string_view translated, std::string_view original) {
  constexpr std::uint32_t longest_lookbehind = 65535;
  constexpr std::uint32_t depth_added_by_translation = 10;
  const PcreOwned<pcre2_compile_context, pcre2_compile_context_free> context(
      allocated(pcre2_compile_context_create(nullptr)));
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  pcre2_set_max_varlookbehind(context.get(), longest_lookbehind);
  pcre2_set_parens_nest_limit(context.get(), max_regex_depth + depth_added_by_translation);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* const code =
      pcre2_compile(bytes_of(translated), translated.size(), PCRE2_UTF, &error, &offset, context.get());
  if (!code) throw Error(Code::data, "cannot compile the regex {}: {}", shown(original), message_of(error));
  return code;
}

}  // namespace

class Regex::Program {
 public:
  Program(std::string_view translated, std::string_view original)
      : code_(compile(translated, original)),
        match_(allocated(pcre2_match_data_create_from_pattern(code_.get(), nullptr))),
        context_(allocated(pcre2_match_context_create(nullptr))),
        offsets_(pcre2_get_ovector_pointer(match_.get())),
        native_(pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE) == 0) {
    pcre2_set_match_limit(context_.get(), max_regex_steps);
    pcre2_set_heap_limit(context_.get(), max_regex_stack_bytes >> 10);
    pcre2_jit_stack_assign(context_.get(), stack_of_this_thread, nullptr);
  }

  int run(std::string_view subject, std::size_t from) {
    // The interpreter is for systems that forbid making machine code.
    return (native_ ? pcre2_jit_match : pcre2_match)(code_.get(), bytes_of(subject), subject.size(), from,
                                                     PCRE2_NO_UTF_CHECK, match_.get(), context_.get());
  }

  const std::size_t* offsets() const { return offsets_; }

 private:
  PcreOwned<pcre2_code, pcre2_code_free> code_;
  PcreOwned<pcre2_match_data, pcre2_match_data_free> match_;
  PcreOwned<pcre2_match_context, pcre2_match_context_free> context_;
  const std::size_t* offsets_;
  bool native_;
};

Regex::Regex(std::string_view pattern, RegexFlags flags, Extent extent) : pattern_(pattern) {
  TranslatedRegex translated = translate_regex(pattern, flags, LastMatch::at_search_start);
  group_count_ = translated.group_count;
  group_numbers_ = std::move(translated.group_numbers);
  if (extent == Extent::whole_text) translated.pattern = formatted(R"(\A(?:{})\z)", translated.pattern);
  program_ = std::make_unique<Program>(translated.pattern, pattern);
  if (translated.refers_to_last_match && extent == Extent::anywhere) {
    program_after_empty_match_ =
        std::make_unique<Program>(translate_regex(pattern, flags, LastMatch::one_character_earlier).pattern, pattern);
  }
}

Regex::~Regex() = default;

bool Regex::find(std::string_view subject) {
  subject_ = subject;
  return search(*program_, 0);
}

bool Regex::find_next() {
  std::size_t from = match_end();
  if (from != match_begin()) return search(*program_, from);
  if (from == subject_.size()) return false;
  next_code_point(subject_, from);
  return search(program_after_empty_match_ ? *program_after_empty_match_ : *program_, from);
}

bool Regex::search(Program& program, std::size_t from) {
  const int outcome = program.run(subject_, from);
  offsets_ = program.offsets();
  if (outcome >= PCRE2_ERROR_NOMATCH) return outcome >= 0;
  throw Error(Code::limit, "the regex {} backtracks too much on {}: {}", shown(pattern_), shown(subject_),
              message_of(outcome))
      .hint("avoid a repetition inside a repetition, or make it possessive, as in a*+");
}

std::string_view Regex::group(std::int64_t number) const {
  if (number < 0 || std::cmp_greater(number, group_count_)) {
    throw Error(Code::data, "the regex {} has no group {}", shown(pattern_), number).hint("group 0 is the whole match");
  }
  const std::size_t* const bounds = offsets_ + 2 * number;
  return bounds[0] == PCRE2_UNSET ? std::string_view() : subject_.substr(bounds[0], bounds[1] - bounds[0]);
}

void Regex::append_replacement(std::string& out, std::string_view replacement) const {
  for (std::size_t offset = 0; offset < replacement.size();) {
    const char c = replacement[offset++];
    if (c == '$') {
      out += group(static_cast<std::int64_t>(read_group_reference(replacement, offset)));
      check_text_size(out.size());
    } else if (c != '\\') {
      out += c;
    } else if (offset < replacement.size()) {
      out += replacement[offset++];
    } else {
      throw Error(Code::data, "the replacement {} ends with a backslash", shown(replacement));
    }
  }
  check_text_size(out.size());
}

std::size_t Regex::read_group_reference(std::string_view replacement, std::size_t& offset) const {
  const auto unknown = [&](std::string_view group) {
    return Error(Code::data, "the replacement {} refers to group {}, which the regex {} does not have",
                 shown(replacement), group, shown(pattern_));
  };
  const auto at_digit = [&] { return offset < replacement.size() && is_digit(replacement[offset]); };
  if (at_digit()) {
    std::size_t number = replacement[offset++] - '0';
    if (number > group_count_) throw unknown(std::to_string(number));
    while (at_digit() && number * 10 + (replacement[offset] - '0') <= group_count_) {
      number = number * 10 + (replacement[offset++] - '0');
    }
    return number;
  }
  const std::size_t close = replacement.find('}', offset);
  if (close == std::string_view::npos || replacement[offset] != '{') {
    throw Error(Code::data, "a $ in the replacement {} refers to no group", shown(replacement))
        .hint("write \\$ for the character");
  }
  const std::string_view name = replacement.substr(offset + 1, close - offset - 1);
  const auto found = group_numbers_.find(name);
  if (found == group_numbers_.end()) throw unknown(shown(name));
  offset = close + 1;
  return found->second;
}

}  // namespace galley
