#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/codec.h"

namespace galley {
namespace {

constexpr std::size_t block_bytes = 64 << 10;

using Converter = std::unique_ptr<std::remove_pointer_t<iconv_t>, decltype(&iconv_close)>;

bool names_utf8(std::string_view encoding) {
  return equal_ignoring_case(encoding, "UTF-8") || equal_ignoring_case(encoding, "UTF8");
}

Converter converter_from(const std::string& encoding) {
  // To iconv, no name means the locale's encoding, which would be a guess.
  if (!encoding.empty()) {
    const iconv_t converter = iconv_open("UTF-8", names_utf8(encoding) ? "UTF-8" : encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) != -1) return {converter, iconv_close};
  }
  throw Error(Code::script, "the encoding {} is not known", shown(encoding))
      .hint("@encoding takes iconv's names, such as 'UTF-16', 'ISO-8859-1' and 'windows-1252'");
}

class Transcoder final : public ByteStream {
 public:
  Transcoder(std::unique_ptr<ByteStream> stream, const std::string& encoding, std::string path)
      : stream_(std::move(stream)), converter_(converter_from(encoding)), encoding_(encoding), path_(std::move(path)) {}

  std::size_t read(std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size() && !(unread_.empty() && finished_)) {
      if (unread_.empty()) convert_block();
      const std::size_t count = unread_.copy(into.data() + done, into.size() - done);
      unread_.remove_prefix(count);
      done += count;
    }
    return done;
  }

 private:
  void convert_block() {
    const std::size_t kept = raw_.size();
    raw_.resize(block_bytes);
    raw_.resize(kept + stream_->read(std::span(raw_).subspan(kept)));
    const bool is_last = raw_.size() < block_bytes;
    finished_ = raw_.empty();

    char* in = raw_.data();
    std::size_t in_left = raw_.size();
    char* out = converted_.data();
    std::size_t out_left = converted_.size();
    // At the end, an encoding with combining marks may still hold a letter back.
    const std::size_t result = iconv(converter_.get(), finished_ ? nullptr : &in, &in_left, &out, &out_left);
    const int problem = result == static_cast<std::size_t>(-1) ? errno : 0;
    raw_.erase(0, raw_.size() - in_left);
    unread_ = {converted_.data(), out};
    count_lines(unread_);

    if (problem == EILSEQ || (problem == EINVAL && is_last)) {
      throw Error(Code::data, "the byte 0x{:02X} does not begin a valid {} character",
                  static_cast<unsigned char>(raw_[0]), encoding_)
          .in(formatted("{}:{}", path_, line_))
          .hint("is @encoding right?");
    }
  }

  void count_lines(std::string_view text) {
    for (const char c : text) {
      line_ += c == '\r' || (c == '\n' && previous_ != '\r');
      previous_ = c;
    }
  }

  std::unique_ptr<ByteStream> stream_;
  Converter converter_;
  std::string encoding_;
  std::string path_;
  std::string raw_;
  std::string converted_ = std::string(2 * block_bytes, '\0');
  std::string_view unread_;
  std::uint64_t line_ = 1;
  char previous_ = 0;
  bool finished_ = false;
};

}  // namespace

bool is_utf8_encoding(const std::string& encoding) {
  if (names_utf8(encoding)) return true;
  converter_from(encoding);
  return false;
}

std::unique_ptr<ByteStream> transcoded(std::unique_ptr<ByteStream> stream, const std::string& encoding,
                                       const std::string& path) {
  return std::make_unique<Transcoder>(std::move(stream), encoding, path);
}

}  // namespace galley
