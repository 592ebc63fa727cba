/*
 * Objects and arrays reach Lua as views: light userdata that point at the doc, so reading a record makes no tables.
 * A pointer cannot go stale, because no Lua value outlives its scope. A view that may be written points at a container
 * of the scope's own; any other has its lowest bit set.
 */
#include "common/doc/json.h"
#include "common/doc/number.h"
#include "common/script/internal.h"

enum { CONSTANT = 1, REMEMBERED_FLOATS = 8, LONGEST_GAP = 1000 };

static struct {
    bool null;
    bool other;
    size_t float_count;
    struct {
        double value;
        struct text digits;
    } floats[REMEMBERED_FLOATS];
} reads;

/* Each has its value in a table in the registry, at the position that its `capacity` holds. */
static LIST_OF(struct doc *) stand_ins;

void view_forget_reads(void)
{
    reads.null = reads.other = false;
    reads.float_count = 0;
}

bool view_read_only_nulls(void)
{
    return reads.null && !reads.other;
}

struct text view_digits_of(double number)
{
    for (size_t i = reads.float_count; i-- && reads.float_count - i <= REMEMBERED_FLOATS;)
        if (reads.floats[i % REMEMBERED_FLOATS].value == number)
            return reads.floats[i % REMEMBERED_FLOATS].digits;
    return (struct text){0};
}

static bool is_constant(const char *pointer)
{
    return (uintptr_t)pointer & CONSTANT;
}

struct doc *view_at(lua_State *lua, int index)
{
    char *pointer = lua_islightuserdata(lua, index) ? lua_touserdata(lua, index) : NULL;
    return (struct doc *)(is_constant(pointer) ? pointer - CONSTANT : pointer);
}

static bool is_stand_in(const struct doc *doc)
{
    return doc_is(doc, DOC_RAW) && !doc->bytes;
}

bool view_push_stand_in(lua_State *lua, const struct doc *doc)
{
    if (!is_stand_in(doc))
        return false;
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &stand_ins);
    lua_rawgeti(lua, -1, doc->capacity);
    lua_remove(lua, -2);
    return true;
}

static void push_number(lua_State *lua, struct text digits)
{
    int64_t integer = 0;
    if (!number_is_whole_text(digits)) {
        double value = number_to_double(digits);
        size_t slot = reads.float_count++ % REMEMBERED_FLOATS;
        reads.floats[slot].value = value;
        reads.floats[slot].digits = digits;
        lua_pushnumber(lua, value);
    } else if (text_to_integer(digits, &integer)) {
        lua_pushinteger(lua, integer);
    } else {
        binding_push_text(lua, digits);
    }
}

static void push(lua_State *lua, struct doc *doc, bool constant)
{
    if (!doc || doc->kind == DOC_NULL) {
        lua_pushnil(lua);
    } else if (doc->kind == DOC_STRING) {
        lua_pushlstring(lua, doc->bytes, doc->length);
    } else if (doc->kind == DOC_NUMBER) {
        push_number(lua, doc_text(doc));
    } else if (doc_is_container(doc)) {
        lua_pushlightuserdata(lua, (char *)doc + (constant ? CONSTANT : 0));
    } else if (doc->kind != DOC_RAW) {
        lua_pushboolean(lua, doc->kind == DOC_TRUE);
    } else if (!view_push_stand_in(lua, doc)) {
        struct error error;
        struct doc *parsed = json_parse_copy(binding_scope()->arena, doc_text(doc), &error);
        if (!parsed)
            luaL_error(lua, "%s", error.message);
        binding_spend(lua, 1);
        push(lua, parsed, true);
    }
}

void binding_push_doc(lua_State *lua, struct doc *doc)
{
    push(lua, scope_own(binding_scope(), doc), false);
}

void view_push_constant(lua_State *lua, struct doc *doc)
{
    lua_pushlightuserdata(lua, (char *)doc + CONSTANT);
}

void view_push_field(lua_State *lua, struct text name, struct doc **slot)
{
    struct scope *scope = binding_scope();
    struct doc *doc = slot ? *slot : NULL;
    if (doc_is_container(doc)) {
        *slot = scope_own(scope, doc);
        lua_pushlightuserdata(lua, *slot);
        return;
    }
    *(doc_is(doc, DOC_NULL) ? &reads.null : &reads.other) = true;
    if (scope->reads && doc && doc->kind != DOC_RAW && name.length)
        doc_set(scope->arena, scope->reads, arena_copy(scope->arena, name), doc);
    push(lua, doc, false);
}

/* An object's keys are text, so by_id[5] is by_id["5"]. */
static bool key_at(lua_State *lua, int index, struct text *key)
{
    key->bytes = lua_tolstring(lua, index, &key->length);
    return key->bytes;
}

static lua_Integer position_at(lua_State *lua, int index)
{
    return lua_type(lua, index) == LUA_TNUMBER ? lua_tointeger(lua, index) : 0;
}

/* Where the container keeps the key at stack index 2, or NULL. */
static struct doc **find_slot(lua_State *lua, struct doc *container, struct text *key)
{
    if (container->kind == DOC_OBJECT)
        return key_at(lua, 2, key) ? doc_slot(container, *key) : NULL;
    lua_Integer position = position_at(lua, 2);
    return position >= 1 && position <= container->length ? &container->items[position - 1] : NULL;
}

static int view_index(lua_State *lua)
{
    char *pointer = lua_touserdata(lua, 1);
    struct text key = {0};
    if (is_constant(pointer)) {
        struct doc **slot = find_slot(lua, (struct doc *)(pointer - CONSTANT), &key);
        push(lua, slot ? *slot : NULL, true);
    } else {
        struct doc **slot = find_slot(lua, (struct doc *)pointer, &key);
        view_push_field(lua, key, slot);
    }
    return 1;
}

static struct doc *new_stand_in(lua_State *lua)
{
    struct arena *arena = binding_scope()->arena;
    if (!stand_ins.count) {
        lua_newtable(lua);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, &stand_ins);
    }
    struct doc *doc = *LIST_ADD(arena, &stand_ins) = doc_new(arena, DOC_RAW, (struct text){0});
    doc->capacity = (uint32_t)stand_ins.count;
    return doc;
}

void view_store(lua_State *lua, struct doc **slot)
{
    int type = lua_type(lua, -1);
    bool scalar = type == LUA_TSTRING || type == LUA_TNUMBER || type == LUA_TBOOLEAN || binding_is_nil(lua, -1);
    if (scalar) {
        struct doc *doc = binding_to_doc(lua, -1);
        if (is_stand_in(*slot))
            **slot = *doc_null();
        *slot = doc ? doc : doc_null();
        lua_pop(lua, 1);
        return;
    }
    if (!is_stand_in(*slot))
        *slot = new_stand_in(lua);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &stand_ins);
    lua_insert(lua, -2);
    lua_rawseti(lua, -2, (*slot)->capacity);
    lua_pop(lua, 1);
}

static void forget_stand_ins(void)
{
    stand_ins.items = NULL;
    stand_ins.count = 0;
}

void view_settle(lua_State *lua)
{
    LIST_EACH (stand_in, &stand_ins) {
        if (!view_push_stand_in(lua, *stand_in))
            continue;
        **stand_in = *binding_to_doc(lua, -1);
        lua_pop(lua, 1);
    }
    forget_stand_ins();
}

/* Left as null, they would clear the target's fields where a half-mapped record is written. */
static struct doc *without_stand_ins(const struct scope *scope, struct doc *doc)
{
    if (!doc || doc->owner != scope->mark)
        return doc;
    if (doc->kind == DOC_ARRAY) {
        for (uint32_t i = 0; i < doc->length; i++)
            doc->items[i] = without_stand_ins(scope, doc->items[i]);
        return doc;
    }
    struct doc *kept = doc_object(scope->arena, doc->length);
    kept->owner = scope->mark;
    for (uint32_t i = 0; i < doc->length; i++)
        if (!is_stand_in(doc->members[i].value))
            doc_add(scope->arena, kept, doc->members[i].key, without_stand_ins(scope, doc->members[i].value));
    return kept;
}

void view_abandon(void)
{
    struct scope *scope = binding_scope();
    if (stand_ins.count)
        scope->target = without_stand_ins(scope, scope->target);
    LIST_EACH (stand_in, &stand_ins)
        if (is_stand_in(*stand_in))
            **stand_in = *doc_null();
    forget_stand_ins();
}

void view_copy_item(lua_State *lua, int from, size_t index, struct doc *array)
{
    struct doc *item = doc_at(view_at(lua, from), index);
    bool waiting = view_push_stand_in(lua, item);
    doc_push(binding_scope()->arena, array, item && !waiting ? item : doc_null());
    if (waiting)
        view_store(lua, &array->items[array->length - 1]);
}

static void assign_item(lua_State *lua, struct doc *array)
{
    lua_Integer position = position_at(lua, 2);
    if (position < 1 || position > (lua_Integer)array->length + LONGEST_GAP)
        luaL_error(lua, "an array of %d has no position %s; positions count from 1", (int)array->length,
                   luaL_tolstring(lua, 2, NULL));
    if (lua_isnil(lua, 3) && position >= array->length) {
        array->length -= position == array->length;
        return;
    }
    while (array->length < position)
        doc_push(binding_scope()->arena, array, doc_null());
    view_store(lua, &array->items[position - 1]);
}

static void assign_member(lua_State *lua, struct doc *object)
{
    struct arena *arena = binding_scope()->arena;
    struct text key;
    if (!key_at(lua, 2, &key))
        luaL_error(lua, "a key must be text, not %s", convert_kind_name(lua, 2));
    bool removing = lua_isnil(lua, 3);
    struct doc *value = doc_get(object, key);
    key = value ? key : doc_text(binding_to_doc(lua, 2));
    view_store(lua, &value);
    if (removing)
        doc_remove(object, key);
    else
        doc_set(arena, object, key, value);
}

static int view_assign(lua_State *lua)
{
    struct doc *container = view_at(lua, 1);
    if (is_constant(lua_touserdata(lua, 1)))
        return luaL_error(lua, "settings and null cannot be changed");
    enum doc_kind kind = position_at(lua, 2) == 1 ? DOC_ARRAY : DOC_OBJECT;
    if (!container->length && container->kind != kind && !lua_isnil(lua, 3)) /* as in Lua, {} can become either */
        *container = (struct doc){.kind = kind, .owner = container->owner, .items = container->items};
    (container->kind == DOC_ARRAY ? assign_item : assign_member)(lua, container);
    return 0;
}

static int view_length(lua_State *lua)
{
    const struct doc *doc = view_at(lua, 1);
    lua_pushinteger(lua, doc->kind == DOC_ARRAY ? doc->length : 0);
    return 1;
}

static int view_to_string(lua_State *lua)
{
    struct buffer *json = binding_scratch();
    json_write(json, binding_to_doc(lua, 1));
    binding_push_text(lua, buffer_text(json));
    return 1;
}

/* Gives every value of the type on top of the stack the same metamethods, and pops it. */
static void set_type_methods(lua_State *lua, const luaL_Reg *methods)
{
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

static int index_nil(lua_State *lua)
{
    lua_pushnil(lua);
    return 1;
}

void view_open(lua_State *lua)
{
    lua_pushlightuserdata(lua, NULL);
    set_type_methods(lua, (const luaL_Reg[]){{"__index", view_index},
                                             {"__newindex", view_assign},
                                             {"__len", view_length},
                                             {"__tostring", view_to_string},
                                             {0}});
    lua_pushnil(lua);
    set_type_methods(lua, (const luaL_Reg[]){{"__index", index_nil}, {0}});
}
