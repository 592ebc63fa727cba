#include "common/state/redis_address.h"

#include "common/base/secret.h"
#include "common/http/url.h"

enum { DEFAULT_PORT = 6379, LAST_PORT = 65535 };

static const char *decoded(struct arena *arena, struct text text)
{
    return text.length ? arena_string(arena, url_decode_segment(arena, text)) : NULL;
}

static bool parse_number(struct text text, int fallback, int *number)
{
    int64_t value = fallback;
    bool fine = (!text.length || text_to_integer(text, &value)) && value >= 0 && value <= LAST_PORT;
    *number = (int)value;
    return fine;
}

bool redis_address_parse(struct arena *arena, const char *url, struct redis_address *address, struct error *error)
{
    struct text rest = text_trim(text_of(url));
    if (text_starts_with(rest, "unix://")) {
        address->shown = address->socket = arena_string(arena, text_after(rest, strlen("unix://")));
        return true;
    }
    if (!text_starts_with(rest, "redis://"))
        return error_set(error, "the Redis URL must start with redis:// or unix://%s",
                         text_starts_with(rest, "rediss://") ? "; TLS is not supported" : "");
    rest = text_after(rest, strlen("redis://"));
    const char *at = memrchr(rest.bytes, '@', rest.length);
    if (at) {
        struct text login = {rest.bytes, (size_t)(at - rest.bytes)};
        rest = text_after(rest, login.length + 1);
        if (memchr(login.bytes, ':', login.length))
            address->user = decoded(arena, text_cut(&login, ':'));
        address->password = decoded(arena, login);
        secret_register(text_of(address->password));
    }
    struct text port = text_cut(&rest, '/');
    address->shown = arena_string(arena, port);
    bool bracketed = text_starts_with(port, "[");
    address->host = arena_string(arena, text_after(text_cut(&port, bracketed ? ']' : ':'), bracketed));
    port = text_after(port, bracketed && port.length);
    if (!*address->host || !parse_number(port, DEFAULT_PORT, &address->port) ||
        !parse_number(rest, 0, &address->database))
        return error_set(error, "the Redis URL must look like redis://HOST:PORT/DATABASE");
    return true;
}
