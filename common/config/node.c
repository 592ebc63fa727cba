#include "common/config/node.h"

#include "common/base/log.h"

#include <stdlib.h>

enum { MOST_PROBLEMS = 100 };

const struct node *node_get(const struct node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP)
        return NULL;
    LIST_EACH (child, &map->children)
        if (strcmp(child->key, key) == 0)
            return child;
    return NULL;
}

const struct node *node_overlay(struct loader *loader, const struct node *under, const struct node *over)
{
    if (!under || !over || under->kind != NODE_MAP || over->kind != NODE_MAP)
        return over ? over : under;
    struct node *merged = ARENA_NEW(&loader->arena, struct node);
    *merged = *under;
    merged->children.count = 0;
    LIST_EACH (child, &under->children)
        *LIST_ADD(&loader->arena, &merged->children) = *node_overlay(loader, child, node_get(over, child->key));
    LIST_EACH (child, &over->children)
        if (!node_get(under, child->key))
            *LIST_ADD(&loader->arena, &merged->children) = *child;
    return merged;
}

/* YAML also allows +1, 007, .5, 1., 0x1F and 0o17. */
static struct doc *number_to_doc(struct arena *arena, struct text text)
{
    if (doc_is_number_text(text))
        return doc_number(arena, text);
    if (text_starts_with(text, "0x") || text_starts_with(text, "0o"))
        return doc_integer(arena, strtoll(text.bytes + 2, NULL, text.bytes[1] == 'x' ? 16 : 8));
    const char *digits = text.bytes + strspn(text.bytes, "+-");
    digits += strspn(digits, "0");
    int whole = (int)strspn(digits, "0123456789");
    const char *rest = digits + whole;
    if (rest[0] == '.' && !strspn(rest + 1, "0123456789"))
        rest++;
    const char *sign = text.bytes[0] == '-' ? "-" : "";
    return doc_number(arena, text_of(arena_format(arena, "%s%s%.*s%s", sign, whole ? "" : "0", whole, digits, rest)));
}

struct doc *node_to_doc(struct arena *arena, const struct node *node)
{
    if (!node)
        return NULL;
    switch (node->kind) {
    case NODE_NULL:
        return doc_null();
    case NODE_BOOLEAN:
        return doc_boolean(node->text.length == strlen("true"));
    case NODE_NUMBER:
        return number_to_doc(arena, node->text);
    case NODE_STRING:
        return doc_string(arena, node->text);
    default:
        break;
    }
    struct doc *doc = (node->kind == NODE_LIST ? doc_array : doc_object)(arena, node->children.count);
    LIST_EACH (child, &node->children) {
        if (node->kind == NODE_LIST)
            doc_push(arena, doc, node_to_doc(arena, child));
        else
            doc_add(arena, doc, text_of(child->key), node_to_doc(arena, child));
    }
    return doc;
}

void loader_problem(struct loader *loader, const struct node *node, const char *format, ...)
{
    if (loader->problems.count > MOST_PROBLEMS)
        return;
    struct buffer message = {0};
    if (node)
        buffer_format(&message, "%s:%d: ", node->file, node->line);
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&message, format, arguments);
    va_end(arguments);
    bool repeated = false;
    LIST_EACH (problem, &loader->problems)
        repeated = repeated || text_is(buffer_text(&message), *problem);
    if (!repeated)
        *LIST_ADD(&loader->arena, &loader->problems) = arena_string(&loader->arena, buffer_text(&message));
    buffer_free(&message);
}

bool loader_report(const struct loader *loader)
{
    LIST_EACH (problem, &loader->problems)
        log_message("%s", *problem);
    return loader->problems.count == 0;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    size_t distance = text_distance(text_of(nearest->wanted), text_of(name));
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}

const char *nearest_advice(const struct nearest *nearest, struct arena *arena)
{
    return nearest->name ? arena_format(arena, "; did you mean \"%s\"?", nearest->name) : "";
}
