#include "services/share/items.h"

#include "common/connector/reshape.h"
#include "common/flow/fields.h"
#include "common/state/seats.h"

static struct doc *with_parent_id(const struct items *items, struct doc *child)
{
    bool lacks_it = doc_is(child, DOC_OBJECT) && !path_get(items->via->parent, child);
    return lacks_it ? path_with(items->arena, items->via->parent, child, items->parent_id) : child;
}

static struct item *new_item(struct items *items)
{
    return *LIST_ADD(items->arena, &items->all) = ARENA_NEW(items->arena, struct item);
}

static void read_item(struct items *items, struct doc *raw)
{
    const struct via *via = items->via;
    struct item *item = new_item(items);
    item->raw = with_parent_id(items, raw);
    item->record = with_parent_id(items, reshaping_try(&via->datatype->read, items->arena, item->raw));
    item->key = fields_match_key(item->record, &via->match);
    struct item *twin = items_find(items, item->key);
    if (twin)
        twin->has_twin = item->has_twin = true;
    else if (item->key)
        table_put(&items->by_key, seat_key(&item->key), item);
}

bool items_read(struct items *items, struct doc *raw_parent, struct error *error)
{
    const struct via *via = items->via;
    if (!raw_parent)
        return true;
    if (!(items->parent = datatype_read(via->carrier, items->arena, raw_parent, error)))
        return false;
    if (items->parent->kind == DOC_NULL)
        return error_set(error, "%s skips it", via->carrier->read.label);
    struct doc *raw = path_get(via->into, raw_parent);
    struct doc *read = path_get(via->into, items->parent);
    const struct doc *list = !read || (via->datatype->read.mapping && doc_is(raw, DOC_ARRAY)) ? raw : read;
    if (list && list->kind != DOC_ARRAY && list->kind != DOC_NULL)
        return error_set(error, "its \"%s\" is %s, not a list", via->into->spelling, doc_kind_name(list));
    items->is_shown = list;
    for (size_t i = 0; doc_at(list, i); i++)
        read_item(items, list->items[i]);
    return true;
}

void items_free(struct items *items)
{
    table_free(&items->by_key);
}

struct item *items_find(const struct items *items, uint64_t key)
{
    return table_get(&items->by_key, seat_key(&key));
}

struct doc *items_id_of(const struct items *items, struct doc *raw)
{
    return datatype_id(items->via->datatype, items->arena, with_parent_id(items, raw), NULL);
}

struct item *items_find_by_id(const struct items *items, const struct doc *id)
{
    struct text wanted = datatype_id_text(items->arena, id);
    LIST_EACH (item, &items->all)
        if (text_equal(datatype_id_text(items->arena, items_id_of(items, (*item)->raw)), wanted))
            return *item;
    return NULL;
}

struct text items_hashes_of(const struct items *items, const struct item *item)
{
    return fields_written_hashes(items->arena, items->via->datatype, item->record);
}

struct item *items_claim_alike(const struct items *items, struct doc *written)
{
    for (size_t i = items->all.count; i--;) {
        struct item *item = items->all.items[i];
        if (item->is_claimed || fields_changed(items->arena, written, items_hashes_of(items, item), BLANKS_IGNORED))
            continue;
        item->is_claimed = true;
        return item;
    }
    return NULL;
}

void items_add(struct items *items, struct doc *written)
{
    new_item(items)->changes = written;
}

bool items_change(const struct items *items, struct item *item, struct doc *changes)
{
    bool differs = changes && fields_changed(items->arena, changes, items_hashes_of(items, item), BLANKS_COUNT);
    item->changes = differs ? changes : item->changes;
    return differs;
}

size_t items_count(const struct items *items)
{
    size_t count = 0;
    LIST_EACH (item, &items->all)
        count += !(*item)->is_removed;
    return count;
}

/* An item that half a mapping gave would lose fields, so here every error counts. */
static struct doc *written_item(const struct items *items, const struct item *item, struct error *error)
{
    const struct datatype *child = items->via->datatype;
    if (!item->raw)
        return item->changes;
    if (item->raw->kind != DOC_OBJECT)
        return item->raw;
    struct doc *record = datatype_read(child, items->arena, item->raw, error);
    struct doc *written =
        doc_is(record, DOC_OBJECT) ? datatype_write(child, items->arena, item->record, error) : record;
    if (doc_is(written, DOC_OBJECT))
        return item->changes ? doc_overlay(items->arena, written, item->changes) : written;
    error_format(error, "one of its items cannot be kept: %s", written ? "a mapping skips it" : error->message);
    return NULL;
}

/* The outputs of the parent's `write` that the list makes; NULL, with an empty error, if it makes none. */
static struct doc *outputs_of_list(const struct items *items, struct write *update, struct error *error)
{
    struct arena *arena = items->arena;
    const struct datatype *carrier = items->via->carrier;
    struct doc *written = datatype_write(carrier, arena, update->record, error);
    if (!doc_is(written, DOC_OBJECT))
        return NULL;
    struct doc *rest = fields_remove(arena, update->record, items->via->into);
    struct text others = fields_written_hashes(arena, carrier, rest ? rest : doc_object(arena, 0));
    if (items->parent)
        others = fields_common(arena, others, fields_written_hashes(arena, carrier, items->parent));
    update->record = reshaped_fields(arena, update->record, written);
    return fields_changed(arena, written, others, BLANKS_COUNT);
}

bool items_write(const struct items *items, struct write *update, struct error *error)
{
    const struct via *via = items->via;
    struct doc *list = doc_array(items->arena, items->all.count);
    LIST_EACH (item, &items->all) {
        if ((*item)->is_removed || (via->list == VIA_APPEND && !(*item)->changes))
            continue;
        struct doc *written = written_item(items, *item, error);
        if (!written)
            return false;
        doc_push(items->arena, list, written);
    }
    *error->message = '\0';
    update->record = path_with(items->arena, via->into, items->parent, list);
    bool is_mapped = via->carrier->write.mapping && !via->datatype->write.mapping;
    struct doc *outputs = is_mapped ? outputs_of_list(items, update, error) : NULL;
    update->sent = outputs ? outputs : path_with(items->arena, via->into, NULL, list);
    return !*error->message;
}
