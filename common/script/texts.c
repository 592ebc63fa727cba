/* trim, lower and upper, and the functions for names, addresses and countries. */
#include "common/base/memory.h"
#include "common/functions/address.h"
#include "common/functions/country.h"
#include "common/functions/name.h"
#include "common/functions/unicode.h"
#include "common/script/internal.h"

enum { SPLIT_PARTS = 3 };

static const char *const name_parts[] = {"first", "infix", "last"};
static const char *const address_parts[] = {"street", "number", "addition", "country"};
static const char *const country_parts[] = {"iso2", "iso3", "numeric", "name"};

static struct text optional_text(lua_State *lua, int index)
{
    return binding_is_nil(lua, index) ? TEXT("") : binding_text(lua, index);
}

/* An empty part is left out. */
static int give_parts(lua_State *lua, const char *const *names, const struct text *parts, int count)
{
    lua_createtable(lua, 0, count);
    for (int i = 0; i < count; i++) {
        if (!parts[i].length)
            continue;
        binding_push_text(lua, parts[i]);
        lua_setfield(lua, -2, names[i]);
    }
    return 1;
}

/* Reads the first argument's parts, and says whether it has any that a split gives. */
static bool read_parts(lua_State *lua, const char *const *names, struct text *parts, int count)
{
    if (binding_is_nil(lua, 1))
        return false;
    int first = binding_push_parts(lua, names, count);
    bool any = false;
    for (int i = 0; i < count; i++) {
        any = any || (i < SPLIT_PARTS && !binding_is_nil(lua, first + i));
        parts[i] = optional_text(lua, first + i);
    }
    return any;
}

static int trim(lua_State *lua)
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    binding_push_text(lua, unicode_trim(binding_text(lua, 1)));
    return 1;
}

static int change_case(lua_State *lua, void (*change)(struct buffer *, struct text))
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    struct text text = binding_text(lua, 1);
    struct buffer *changed = binding_scratch();
    change(changed, text);
    binding_push_text(lua, buffer_text(changed));
    return 1;
}

static int lower(lua_State *lua)
{
    return change_case(lua, unicode_lower);
}

static int upper(lua_State *lua)
{
    return change_case(lua, unicode_upper);
}

static int split_name(lua_State *lua)
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    struct name name = name_split(binding_text(lua, 1), binding_scratch());
    return give_parts(lua, name_parts, (struct text[]){name.first, name.infix, name.last}, SPLIT_PARTS);
}

static int join_name(lua_State *lua)
{
    struct text parts[SPLIT_PARTS];
    if (!read_parts(lua, name_parts, parts, SPLIT_PARTS))
        return binding_give_nil(lua);
    struct buffer *line = binding_scratch();
    name_join(line, &(struct name){parts[0], parts[1], parts[2]});
    binding_push_text(lua, buffer_text(line));
    return 1;
}

/* NULL for nil and for blank text, which is how most systems say that there is no country. */
static const struct country *find_country(lua_State *lua, struct text text)
{
    struct error error;
    if (!unicode_trim(text).length)
        return NULL;
    const struct country *found = country_find(text, &error);
    if (!found)
        luaL_error(lua, "%s", error.message);
    return found;
}

static int split_address(lua_State *lua)
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    struct address address = address_split(binding_text(lua, 1), binding_scratch());
    return give_parts(lua, address_parts, (struct text[]){address.street, address.number, address.addition},
                      SPLIT_PARTS);
}

static int join_address(lua_State *lua)
{
    struct text parts[COUNT_OF(address_parts)];
    if (!read_parts(lua, address_parts, parts, COUNT_OF(parts)))
        return binding_give_nil(lua);
    const struct country *found = find_country(lua, parts[SPLIT_PARTS]);
    struct buffer *line = binding_scratch();
    address_join(line, &(struct address){parts[0], parts[1], parts[2]}, found ? found->iso2 : NULL);
    binding_push_text(lua, buffer_text(line));
    return 1;
}

static int country(lua_State *lua)
{
    const struct country *found = find_country(lua, optional_text(lua, 1));
    if (!found)
        return binding_give_nil(lua);
    struct error error;
    const char *name = binding_is_nil(lua, 2) ? found->name : country_name_in(found, binding_text(lua, 2), &error);
    if (!name)
        return luaL_error(lua, "%s", error.message);
    struct text parts[] = {text_of(found->iso2), text_of(found->iso3), text_of(found->numeric), text_of(name)};
    return give_parts(lua, country_parts, parts, COUNT_OF(parts));
}

void texts_open(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"trim", trim},
                                         {"lower", lower},
                                         {"upper", upper},
                                         {"split_name", split_name},
                                         {"join_name", join_name},
                                         {"split_address", split_address},
                                         {"join_address", join_address},
                                         {"country", country},
                                         {0}};
    luaL_setfuncs(lua, functions, 0);
}
