#include "common/script/scope.h"

struct scope scope_open(struct arena *arena, struct doc *source, struct doc *settings)
{
    static uint32_t last_mark;
    static struct doc no_settings = {.kind = DOC_OBJECT};
    last_mark = last_mark == UINT32_MAX ? 1 : last_mark + 1;
    return (struct scope){
        .arena = arena, .source = source, .settings = settings ? settings : &no_settings, .mark = last_mark};
}

struct doc *scope_copy_unmarked(const struct scope *scope, struct doc *marked)
{
    struct doc *doc = doc_copy_shallow(scope->arena, marked);
    for (uint32_t i = 0; i < doc->length; i++) {
        struct doc **child = doc->kind == DOC_ARRAY ? &doc->items[i] : &doc->members[i].value;
        *child = scope_share(scope, *child);
    }
    return doc;
}
