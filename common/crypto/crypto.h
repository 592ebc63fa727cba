/* Hashes, signatures, sealing and their encodings: the one module that knows OpenSSL. Results live in the arena. */
#pragma once

#include "common/base/arena.h"

enum digest { DIGEST_SHA256, DIGEST_SHA1, DIGEST_SHA512, DIGEST_MD5 };

/* In the order of the enum, and ending with NULL. */
extern const char *const digest_names[];

struct text crypto_digest(struct arena *arena, enum digest digest, struct text bytes);
struct text crypto_hmac(struct arena *arena, enum digest digest, struct text key, struct text bytes);

/* Takes the same time wherever the first difference lies. */
bool crypto_equal(struct text left, struct text right);

struct text crypto_random(struct arena *arena, size_t count);

/* AES-256-GCM, keyed by the SHA-256 of `secret`. It opens only with the same secret and label. */
struct text crypto_seal(struct arena *arena, struct text secret, struct text label, struct text plain);
bool crypto_unseal(struct arena *arena, struct text secret, struct text label, struct text sealed, struct text *plain);

/* Each is followed by a NUL. Hex is in lower case, and the URL form of base64 has no padding. */
struct text crypto_hex(struct arena *arena, struct text bytes);
struct text crypto_base64(struct arena *arena, struct text bytes);
struct text crypto_base64_url(struct arena *arena, struct text bytes);

bool crypto_from_base64(struct arena *arena, struct text encoded, struct text *bytes);
