// A byte that chooses one of the messages between a driver and its tasks, and the bytes of that message.
//
// A message names code by its address in the same build, and that is trusted. So here no library is the driver's, and
// what is tried is all of a plan but its recipes. No plan is run.
#include "base/code_address.h"
#include "cluster/block.h"
#include "cluster/messages.h"
#include "fuzz/harness.h"

namespace galley {

CodeAddress address_of(const void* /*code*/) { throw std::logic_error("a decoded message holds code"); }

void* code_at(const CodeAddress& /*address*/) { throw Error(Code::usage, "this is another build"); }

namespace fuzz {
namespace {

template <class Message>
std::string sent_again(std::string_view bytes) {
  return encoded(decoded<Message>(bytes));
}

std::string error_sent_again(std::string_view bytes) {
  Error error(Code::internal, "not yet filled");
  Decoder(bytes).fill(error);
  return encoded(error);
}

std::string stage_sent_again(std::string_view bytes) {
  SharedObjects shared;
  return encoded_stage(decoded_stage(bytes, {}, shared), shared);
}

}  // namespace

void try_input(std::string_view input) {
  // Most of the choices are a stage, as it has most of the code.
  constexpr std::array others{sent_again<Assignment>,  sent_again<TaskNotes>, sent_again<Receipt>,
                              sent_again<BlockHeader>, error_sent_again,      sent_again<Value>,
                              sent_again<SqlType>,     sent_again<Vector>};
  const unsigned choice = take_choice(input) % (2 * others.size());
  const auto send_again = choice < others.size() ? others[choice] : stage_sent_again;
  std::string once;
  try {
    // Zeros are empty lists and null pointers, so they complete most messages.
    once = send_again(std::string(input).append(1024, '\0'));
  } catch (const Error&) {
    // An internal one too, as only a fault of ours can damage a message.
    return;
  }
  expect(send_again(once) == once, "a message is the same after it has been sent");
}

}  // namespace fuzz
}  // namespace galley

// An array can hold itself, and is then never freed.
int ignores_leaks() asm("__lsan_is_turned_off");
int ignores_leaks() { return 1; }
