#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/encodings.h"

// aes_encrypt() and aes_decrypt(). Spark has ECB, and GCM with an IV of 12 bytes, which it keeps before the cipher
// text.
namespace galley::translate {
namespace {

constexpr std::size_t block_size = 16;
constexpr std::size_t spark_iv_size = 12;

struct Mode {
  bool is_ecb() const { return name.ends_with("ECB"); }
  bool is_gcm() const { return name.ends_with("GCM"); }
  std::size_t key_size() const { return name.contains("128") ? 16 : 32; }

  std::string_view name;
  const EVP_CIPHER* (*cipher)();
};

/// The first is what NULL means.
constexpr auto modes = std::to_array<Mode>({{"AES_256_GCM", EVP_aes_256_gcm},
                                            {"AES_128_GCM", EVP_aes_128_gcm},
                                            {"AES_256_CTR", EVP_aes_256_ctr},
                                            {"AES_256_CFB", EVP_aes_256_cfb128},
                                            {"AES_256_ECB", EVP_aes_256_ecb},
                                            {"AES_128_ECB", EVP_aes_128_ecb}});

const Mode& checked_mode(const Call& call, bool encrypts) {
  const auto is_named = [&](const Mode& mode) {
    return call[2].is_null || equal_ignoring_case(mode.name, call.text(2));
  };
  const auto mode = std::ranges::find_if(modes, is_named);
  if (mode == modes.end() || (encrypts && mode->is_ecb()))
    call.context.reject(formatted("{}() has no mode {}", call.name, shown(call.text(2))));
  if (call[1].is_null || (call[1].text && call[1].text->size() != mode->key_size()))
    call.context.reject(formatted("{} takes a key of {} bytes", mode->name, mode->key_size()));
  if (!mode->is_ecb() && (call[3].is_null || (call[3].text && call[3].text->size() > block_size)))
    call.context.reject(formatted("{} takes an IV of at most {} bytes", mode->name, block_size));
  return *mode;
}

const unsigned char* bytes_of(const std::string& text) { return reinterpret_cast<const unsigned char*>(text.data()); }

/// Nothing if the text is not what this key has encrypted. GCM's tag follows the cipher text.
std::optional<std::string> ciphered(const Mode& mode, bool encrypts, std::string text, const std::string& key,
                                    const std::string& iv) {
  std::string tag(mode.is_gcm() ? block_size : 0, '\0');
  if (!encrypts) {
    if (text.size() < tag.size()) return std::nullopt;
    tag = text.substr(text.size() - tag.size());
    text.resize(text.size() - tag.size());
  }
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> state(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  const auto for_gcm = [&](int request, std::size_t size, void* data) {
    return !mode.is_gcm() || EVP_CIPHER_CTX_ctrl(state.get(), request, static_cast<int>(size), data) > 0;
  };
  std::string result(text.size() + block_size, '\0');
  auto* const out = reinterpret_cast<unsigned char*>(result.data());
  int size = 0;
  int last_size = 0;
  const bool worked = state && EVP_CipherInit_ex(state.get(), mode.cipher(), nullptr, nullptr, nullptr, encrypts) &&
                      for_gcm(EVP_CTRL_GCM_SET_IVLEN, iv.size(), nullptr) &&
                      EVP_CipherInit_ex(state.get(), nullptr, nullptr, bytes_of(key), bytes_of(iv), encrypts) &&
                      EVP_CipherUpdate(state.get(), out, &size, bytes_of(text), static_cast<int>(text.size())) &&
                      (encrypts || for_gcm(EVP_CTRL_GCM_SET_TAG, tag.size(), tag.data())) &&
                      EVP_CipherFinal_ex(state.get(), out + size, &last_size) &&
                      (!encrypts || for_gcm(EVP_CTRL_GCM_GET_TAG, tag.size(), tag.data()));
  if (!worked) return std::nullopt;
  result.resize(size + last_size);
  return encrypts ? result + tag : result;
}

Value by_spark(const Call& call, const Mode& mode, bool encrypts) {
  if (call.context.target.is_3_1()) call.refuse("Spark 3.1 has no AES", "use a later Spark, or a function of your own");
  if (!mode.is_ecb() && (!mode.is_gcm() || (call[3].text && call[3].text->size() != spark_iv_size)))
    call.refuse("Spark has neither CTR nor CFB, and GCM only with an IV of 12 bytes",
                "write it as a function of Spark");
  if (!call[1].text) call.warn("Impala fails on a key that is NULL or does not fit the mode, and Spark may not");
  if (mode.is_ecb()) return call.spark("CAST(aes_decrypt($1, $2, 'ECB') AS STRING)");
  if (!call[3].text) call.warn("Spark fails on an IV that has not 12 bytes, and gives NULL for one that is NULL");
  call.context.remark("Spark keeps the IV before the cipher text");
  if (encrypts)
    return call.spark("CAST(substr(aes_encrypt($1, $2, 'GCM', 'DEFAULT', $4), $5) AS STRING)", int{spark_iv_size + 1});
  return call.spark("CAST(aes_decrypt(concat($4, $1), $2, 'GCM') AS STRING)");
}

}  // namespace

Value aes(Call& call) {
  if (call[0].is_null) return null_of(Kind::string);
  const bool encrypts = call.name == "aes_encrypt";
  const Mode& mode = checked_mode(call, encrypts);
  const std::optional<std::string> iv = mode.is_ecb() ? "" : call[3].text;
  if (!call[0].text || !call[1].text || !iv) return by_spark(call, mode, encrypts);
  if (!mode.is_ecb() && !mode.is_gcm() && iv->size() < block_size)
    call.refuse("Impala fills a short IV with whatever is in its memory", "give an IV of 16 bytes");
  const std::optional<std::string> result = ciphered(mode, encrypts, *call[0].text, *call[1].text, *iv);
  if (!result) call.context.reject(formatted("{}() fails on these constants", call.name));
  call.context.remark(formatted("{} of constants", call.name));
  return literal(*result);
}

}  // namespace galley::translate
