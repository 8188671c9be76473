#include "spark/call.h"

#include <atomic>
#include <bit>
#include <system_error>
#include <thread>

#include "base/code_address.h"
#include "base/number_text.h"

namespace galley::spark {
namespace {

galley_door door;
std::atomic<int> idle_threads = 0;

void await(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

}  // namespace

std::string_view Incoming::bytes() {
  require(has_more(), "a message from Java is too short");
  const galley_part& part = rest_.front();
  rest_ = rest_.subspan(1);
  return {part.data, part.size};
}

std::int64_t Incoming::number() {
  const std::optional<std::int64_t> number = parse_long(bytes());
  require(number.has_value(), "a message from Java lacks a number");
  return *number;
}

std::vector<std::string> Incoming::rest() {
  std::vector<std::string> parts;
  while (has_more()) parts.emplace_back(bytes());
  return parts;
}

Call::Call() : galley_line{} {
  sem_init(&engines_turn, 0, 0);
  sem_init(&javas_turn, 0, 0);
}

galley_door* Call::open_door(Serve serve) {
  sem_init(&door.is_empty, 0, 1);
  sem_init(&door.has_line, 0, 0);
  return add_thread(serve) ? &door : nullptr;
}

bool Call::add_thread(Serve serve) {
  ++idle_threads;
  try {
    std::thread([serve] { Call().serve_forever(serve); }).detach();
    return true;
  } catch (const std::system_error&) {
    --idle_threads;
    return false;
  }
}

void Call::serve_forever(Serve serve) {
  for (;; ++idle_threads) {
    cancellation_.emplace();
    await(door.is_empty);
    door.line = this;
    sem_post(&door.has_line);
    await(engines_turn);
    if (--idle_threads == 0) add_thread(serve);

    Incoming request({parts, count});
    Outgoing last;
    if (request.verb() == "cancel") {
      static_cast<Call*>(std::bit_cast<galley_line*>(request.number()))->cancellation_->request();
    } else {
      last = serve(*this, request);
    }
    last.parts.insert(last.parts.begin(), "done");
    exchange(last);
  }
}

void Call::exchange(const Outgoing& message) {
  std::vector<galley_part> own;
  own.reserve(message.parts.size());
  for (const std::string& part : message.parts) own.emplace_back(part.data(), part.size());
  parts = own.data();
  count = own.size();
  sem_post(&javas_turn);
  await(engines_turn);
}

Incoming Call::ask(const Outgoing& message) {
  exchange(message);
  const Incoming reply({parts, count});
  if (reply.verb() == "closed") throw Error(Code::cancelled, "interrupted");
  return reply;
}

std::string build_of_engine() {
  return std::to_string(address_of(reinterpret_cast<const void*>(&build_of_engine)).fingerprint);
}

}  // namespace galley::spark
