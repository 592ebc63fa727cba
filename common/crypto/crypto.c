#include "common/crypto/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdlib.h>

enum { NONCE_BYTES = 12, TAG_BYTES = 16 };

const char *const digest_names[] = {"sha256", "sha1", "sha512", "md5", NULL};

static const unsigned char *raw(struct text text)
{
    return (const unsigned char *)(text.length ? text.bytes : "");
}

/* These calls fail only when memory or the library itself is broken, and a wrong result must never be used. */
static void must(bool succeeded)
{
    if (!succeeded)
        abort();
}

struct text crypto_digest(struct arena *arena, enum digest digest, struct text bytes)
{
    unsigned char *result = arena_allocate(arena, EVP_MAX_MD_SIZE);
    unsigned length = 0;
    must(EVP_Digest(raw(bytes), bytes.length, result, &length, EVP_get_digestbyname(digest_names[digest]), NULL));
    return (struct text){(char *)result, length};
}

struct text crypto_hmac(struct arena *arena, enum digest digest, struct text key, struct text bytes)
{
    unsigned char *result = arena_allocate(arena, EVP_MAX_MD_SIZE);
    unsigned length = 0;
    const EVP_MD *method = EVP_get_digestbyname(digest_names[digest]);
    must(HMAC(method, raw(key), (int)key.length, raw(bytes), bytes.length, result, &length));
    return (struct text){(char *)result, length};
}

bool crypto_equal(struct text left, struct text right)
{
    return left.length == right.length && CRYPTO_memcmp(raw(left), raw(right), left.length) == 0;
}

struct text crypto_random(struct arena *arena, size_t count)
{
    unsigned char *bytes = arena_allocate(arena, count);
    must(RAND_bytes(bytes, (int)count) == 1);
    return (struct text){(char *)bytes, count};
}

/* What is sealed starts with this. */
struct seal {
    unsigned char nonce[NONCE_BYTES];
    unsigned char tag[TAG_BYTES];
};

static bool run_cipher(struct text key, struct text label, struct seal *seal, struct text in, void *out, bool sealing)
{
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int length = 0;
    bool done = EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, raw(key), seal->nonce, sealing) &&
                EVP_CipherUpdate(cipher, NULL, &length, raw(label), (int)label.length) &&
                EVP_CipherUpdate(cipher, out, &length, raw(in), (int)in.length) &&
                (sealing || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, seal->tag)) &&
                EVP_CipherFinal_ex(cipher, out, &length) &&
                (!sealing || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, seal->tag));
    EVP_CIPHER_CTX_free(cipher);
    return done;
}

struct text crypto_seal(struct arena *arena, struct text secret, struct text label, struct text plain)
{
    struct seal *seal = arena_allocate(arena, sizeof *seal + plain.length);
    must(RAND_bytes(seal->nonce, NONCE_BYTES) == 1);
    must(run_cipher(crypto_digest(arena, DIGEST_SHA256, secret), label, seal, plain, seal + 1, true));
    return (struct text){(char *)seal, sizeof *seal + plain.length};
}

bool crypto_unseal(struct arena *arena, struct text secret, struct text label, struct text sealed, struct text *plain)
{
    struct seal seal;
    if (sealed.length < sizeof seal)
        return false;
    memcpy(&seal, sealed.bytes, sizeof seal);
    struct text content = text_after(sealed, sizeof seal);
    char *bytes = arena_allocate(arena, content.length);
    *plain = (struct text){bytes, content.length};
    return run_cipher(crypto_digest(arena, DIGEST_SHA256, secret), label, &seal, content, bytes, false);
}

struct text crypto_hex(struct arena *arena, struct text bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = arena_zeroed(arena, bytes.length * 2 + 1, 1);
    for (size_t i = 0; i < bytes.length; i++) {
        hex[2 * i] = digits[raw(bytes)[i] >> 4];
        hex[2 * i + 1] = digits[raw(bytes)[i] & 15];
    }
    return (struct text){hex, bytes.length * 2};
}

static char *base64(struct arena *arena, struct text bytes)
{
    unsigned char *encoded = arena_allocate(arena, (bytes.length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(encoded, raw(bytes), (int)bytes.length);
    return (char *)encoded;
}

struct text crypto_base64(struct arena *arena, struct text bytes)
{
    return text_of(base64(arena, bytes));
}

struct text crypto_base64_url(struct arena *arena, struct text bytes)
{
    char *encoded = base64(arena, bytes);
    encoded[strcspn(encoded, "=")] = '\0';
    for (char *letter = encoded; (letter = strpbrk(letter, "+/"));)
        *letter = *letter == '+' ? '-' : '_';
    return text_of(encoded);
}

bool crypto_from_base64(struct arena *arena, struct text encoded, struct text *bytes)
{
    encoded = text_trim(encoded);
    unsigned char *decoded = arena_allocate(arena, encoded.length);
    int length = EVP_DecodeBlock(decoded, raw(encoded), (int)encoded.length);
    length -= text_ends_with(encoded, "=") + text_ends_with(encoded, "==");
    *bytes = (struct text){(char *)decoded, length > 0 ? (size_t)length : 0};
    return length >= 0;
}
