/* Hashes and encodings, for hooks that sign requests or read unusual replies. Hashes are given as raw bytes. */
#include "common/crypto/crypto.h"
#include "common/doc/json.h"
#include "common/http/url.h"
#include "common/script/internal.h"

enum { BYTES_AN_INSTRUCTION = 4 };

/* Results go to Lua at once, so nothing here need last past the next call. */
static struct arena *scratch_arena(void)
{
    static struct arena arena;
    arena_reset(&arena);
    return &arena;
}

static struct text take_bytes(lua_State *lua, int index)
{
    struct text bytes = binding_text(lua, index);
    binding_spend(lua, bytes.length / BYTES_AN_INSTRUCTION);
    return bytes;
}

static int give(lua_State *lua, struct text text)
{
    binding_push_text(lua, text);
    return 1;
}

static int hash(lua_State *lua)
{
    return give(lua, crypto_digest(scratch_arena(), luaL_checkoption(lua, 1, NULL, digest_names), take_bytes(lua, 2)));
}

static int hmac(lua_State *lua)
{
    enum digest digest = luaL_checkoption(lua, 1, NULL, digest_names);
    return give(lua, crypto_hmac(scratch_arena(), digest, take_bytes(lua, 2), take_bytes(lua, 3)));
}

static int hex(lua_State *lua)
{
    return give(lua, crypto_hex(scratch_arena(), take_bytes(lua, 1)));
}

static int base64(lua_State *lua)
{
    return give(lua, crypto_base64(scratch_arena(), take_bytes(lua, 1)));
}

static int from_base64(lua_State *lua)
{
    struct text bytes;
    return crypto_from_base64(scratch_arena(), take_bytes(lua, 1), &bytes) ? give(lua, bytes)
                                                                           : luaL_error(lua, "the text is not base64");
}

static int escape(lua_State *lua)
{
    struct text data = take_bytes(lua, 1);
    struct buffer *escaped = binding_scratch();
    url_encode(escaped, data, "");
    return give(lua, buffer_text(escaped));
}

static int to_json(lua_State *lua)
{
    const struct doc *doc = binding_to_doc(lua, 1);
    struct buffer *json = binding_scratch();
    json_write(json, doc);
    binding_spend(lua, json->length);
    return give(lua, buffer_text(json));
}

static int from_json(lua_State *lua)
{
    struct text json = binding_text(lua, 1);
    binding_spend(lua, json.length * 8); /* the doc stays in the record's arena, so this also bounds that */
    struct error error;
    struct doc *doc = json_parse_copy(binding_scope()->arena, json, &error);
    if (!doc)
        return luaL_error(lua, "%s", error.message);
    binding_push_doc(lua, doc);
    return 1;
}

void codecs_open(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"hash", hash},
                                         {"hmac", hmac},
                                         {"hex", hex},
                                         {"base64", base64},
                                         {"from_base64", from_base64},
                                         {"url_encode", escape},
                                         {"to_json", to_json},
                                         {"from_json", from_json},
                                         {0}};
    luaL_setfuncs(lua, functions, 0);
}
