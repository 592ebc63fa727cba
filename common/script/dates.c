/* date, format_date and now. In Lua, a date is RFC 3339 text in UTC. */
#include "common/base/clock.h"
#include "common/calendar/day.h"
#include "common/calendar/moment.h"
#include "common/functions/unicode.h"
#include "common/script/internal.h"

#include <ctype.h>

enum { VALUE = 1, PATTERN, ZONE };

static struct text value_text(lua_State *lua)
{
    return binding_is_nil(lua, VALUE) ? TEXT("") : unicode_trim(binding_text(lua, VALUE));
}

static struct moment_format given_format(lua_State *lua)
{
    struct moment_format format = {.pattern = binding_is_nil(lua, PATTERN) ? NULL : luaL_checkstring(lua, PATTERN)};
    struct error error;
    bool has_zone = !binding_is_nil(lua, ZONE);
    if (has_zone)
        format.zone = zone_find(binding_text(lua, ZONE), &error);
    if ((has_zone && !format.zone) || !moment_check_pattern(format.pattern, &error))
        luaL_error(lua, "%s", error.message);
    return format;
}

static int64_t read_moment(lua_State *lua, struct text text, struct moment_format format)
{
    if (!format.pattern && lua_type(lua, VALUE) != LUA_TSTRING)
        format.pattern = "epoch_s";
    struct error error;
    int64_t moment_us = 0;
    if (!moment_parse_as(&format, text, &moment_us, &error))
        luaL_error(lua, "%s", error.message);
    return moment_us;
}

/* The point and the digits after it, or nothing. */
static struct text fraction_of(struct text text)
{
    struct text fraction = {memchr(text.bytes, '.', text.length), 1};
    if (!fraction.bytes)
        return TEXT("");
    while (fraction.bytes + fraction.length < text.bytes + text.length &&
           isdigit((unsigned char)fraction.bytes[fraction.length]))
        fraction.length++;
    return fraction;
}

static int give_date(lua_State *lua, int64_t moment_us, struct text fraction)
{
    struct buffer *out = binding_scratch();
    moment_write(out,
                 fraction.length ? divide_down(moment_us, MICROSECONDS_A_SECOND) * MICROSECONDS_A_SECOND : moment_us);
    out->length--;
    buffer_append(out, fraction);
    buffer_append_byte(out, 'Z');
    binding_push_text(lua, buffer_text(out));
    return 1;
}

static int date(lua_State *lua)
{
    struct text text = value_text(lua);
    if (!text.length)
        return binding_give_nil(lua);
    struct moment_format format = given_format(lua);
    bool is_rfc_3339 = !format.pattern && lua_type(lua, VALUE) == LUA_TSTRING;
    return give_date(lua, read_moment(lua, text, format), is_rfc_3339 ? fraction_of(text) : TEXT(""));
}

static int format_date(lua_State *lua)
{
    struct text text = value_text(lua);
    if (!text.length)
        return binding_give_nil(lua);
    luaL_argcheck(lua, !binding_is_nil(lua, PATTERN), PATTERN, "a pattern such as %d-%m-%Y is needed");
    struct moment_format format = given_format(lua);
    int64_t moment_us = read_moment(lua, text, (struct moment_format){0});
    struct buffer *out = binding_scratch();
    moment_write_as(out, &format, moment_us);
    binding_push_text(lua, buffer_text(out));
    return 1;
}

static int now(lua_State *lua)
{
    return give_date(lua, clock_wall_us() / MICROSECONDS_A_SECOND * MICROSECONDS_A_SECOND, TEXT(""));
}

void dates_open(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"date", date}, {"format_date", format_date}, {"now", now}, {0}};
    luaL_setfuncs(lua, functions, 0);
}
