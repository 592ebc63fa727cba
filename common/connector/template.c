#include "common/connector/template.h"

#include "common/doc/json.h"
#include "common/http/url.h"

#include <ctype.h>

/* Text, and then perhaps a placeholder. */
struct part {
    struct text literal;
    const char *spelling; /* NULL without a placeholder */
    enum placeholder placeholder;
    const struct path *path;
    struct doc *setting;
};

struct template
{
    enum node_kind kind;
    struct text key;
    struct doc *plain; /* if there is no placeholder in it at all */
    unsigned placeholders;
    LIST_OF(struct part) parts;
    LIST_OF(struct template) children;
};

enum suffix { SUFFIX_NEVER, SUFFIX_OPTIONAL, SUFFIX_REQUIRED };

static const struct {
    const char *name;
    enum suffix suffix;
    const char *example;
} placeholders[PLACEHOLDER_COUNT] = {
    {"settings", SUFFIX_REQUIRED, "{settings.NAME}"},
    {"id", SUFFIX_OPTIONAL, "{id}"},
    {"record", SUFFIX_NEVER, "{record}"},
    {"record", SUFFIX_REQUIRED, "{record.FIELD}"},
    {"records", SUFFIX_NEVER, "{records}"},
    {"ids", SUFFIX_NEVER, "{ids}"},
    {"key", SUFFIX_NEVER, "{key}"},
    {"file", SUFFIX_NEVER, "{file}"},
    {"file", SUFFIX_REQUIRED, "{file.name}"},
    {"since", SUFFIX_NEVER, "{since}"},
    {"last", SUFFIX_REQUIRED, "{last.FIELD}"},
    {"parent", SUFFIX_REQUIRED, "{parent.FIELD}"},
    {"method", SUFFIX_NEVER, "{method}"},
    {"url", SUFFIX_NEVER, "{url}"},
    {"headers", SUFFIX_REQUIRED, "{headers.NAME}"},
    {"body", SUFFIX_NEVER, "{body}"},
    {"timestamp", SUFFIX_NEVER, "{timestamp}"},
};

struct compiler {
    struct loader *loader;
    const struct template_scope *scope;
    const struct node *node;
};

static bool is_allowed(const struct template_scope *scope, int placeholder)
{
    return (scope->allowed | USES(SETTINGS)) & 1U << placeholder;
}

static void refuse_placeholder(const struct compiler *compiler, const char *spelling)
{
    const char *allowed = "";
    for (int i = 0; i < PLACEHOLDER_COUNT; i++)
        if (is_allowed(compiler->scope, i))
            allowed = arena_format(&compiler->loader->arena, "%s%s%s", allowed, i ? ", " : "", placeholders[i].example);
    loader_problem(compiler->loader, compiler->node, "{%s} has no meaning here, where the placeholders are %s",
                   spelling, allowed);
}

static void bind_setting(const struct compiler *compiler, struct part *part)
{
    const struct system *system = compiler->scope->system;
    struct arena *arena = &compiler->loader->arena;
    struct nearest nearest = {.wanted = arena_string(arena, part->path->steps.items[0].key)};
    part->setting = path_get(part->path, system->settings);
    LIST_EACH (setting, &system->declared_settings) {
        if (strcmp(setting->origin.name, nearest.wanted) == 0)
            return;
        nearest_offer(&nearest, setting->origin.name);
    }
    loader_problem(compiler->loader, compiler->node, "{%s} is not declared under \"settings\"%s", part->spelling,
                   nearest_advice(&nearest, arena));
}

static const struct path *path_of_key(struct arena *arena, struct text key)
{
    struct path *path = ARENA_NEW(arena, struct path);
    LIST_ADD(arena, &path->steps)->key = key;
    return path;
}

/* The parts of a composite id are keyed by the spelling of their paths. */
static void bind_id_part(const struct compiler *compiler, struct part *part)
{
    const struct paths *id = &compiler->scope->datatype->id;
    for (size_t i = 0; id->count > 1 && i < id->count; i++) {
        if (strcmp(id->items[i]->spelling, part->path->spelling) == 0) {
            part->path = path_of_key(&compiler->loader->arena, text_of(part->path->spelling));
            return;
        }
    }
    loader_problem(compiler->loader, compiler->node, "{%s} is not a part of this datatype's \"id\"", part->spelling);
}

static void bind_suffix(const struct compiler *compiler, struct part *part, struct text suffix)
{
    struct arena *arena = &compiler->loader->arena;
    struct error error;
    suffix = text_after(suffix, text_starts_with(suffix, "."));
    part->path = part->placeholder == PLACEHOLDER_HEADERS ? path_of_key(arena, arena_lower_case(arena, suffix))
                                                          : path_parse(arena, suffix, &error);
    if (!part->path)
        loader_problem(compiler->loader, compiler->node, "in {%s}, %s", part->spelling, error.message);
    else if (!part->path->steps.count)
        refuse_placeholder(compiler, part->spelling);
    else if (part->placeholder == PLACEHOLDER_SETTINGS)
        bind_setting(compiler, part);
    else if (part->placeholder == PLACEHOLDER_ID)
        bind_id_part(compiler, part);
    else if (part->placeholder == PLACEHOLDER_FILE_FACT && !text_is(suffix, "name") && !text_is(suffix, "type") &&
             !text_is(suffix, "size"))
        loader_problem(compiler->loader, compiler->node, "a file has a name, a type and a size, but no {%s}",
                       part->spelling);
}

static void bind_placeholder(const struct compiler *compiler, struct part *part)
{
    struct text name = {part->spelling, strcspn(part->spelling, ".[")};
    struct text suffix = text_of(part->spelling + name.length);
    for (int i = 0; i < PLACEHOLDER_COUNT; i++) {
        if (!text_is(name, placeholders[i].name) || !is_allowed(compiler->scope, i) ||
            placeholders[i].suffix == (suffix.length ? SUFFIX_NEVER : SUFFIX_REQUIRED))
            continue;
        part->placeholder = i;
        if (suffix.length)
            bind_suffix(compiler, part, suffix);
        return;
    }
    refuse_placeholder(compiler, part->spelling);
}

/* The length of what stands between the braces, if `text` starts with a placeholder. */
static size_t placeholder_length(const char *text)
{
    if (text[0] != '{' || !(isalpha((unsigned char)text[1]) || text[1] == '_'))
        return 0;
    size_t length = strcspn(text + 1, "{}");
    size_t name_length = strcspn(text + 1, ".[}");
    return text[length + 1] == '}' && strcspn(text + 1, " \t\n,:(") > name_length ? length : 0;
}

static void compile_text(const struct compiler *compiler, struct template *template)
{
    struct arena *arena = &compiler->loader->arena;
    const char *start = compiler->node->text.bytes;
    const char *end = start + compiler->node->text.length;
    for (const char *at = start; at < end;) {
        size_t length = placeholder_length(at);
        bool doubled = at[0] == '{' && at[1] == '{';
        if (!length && !doubled) {
            at++;
            continue;
        }
        struct part *part = LIST_ADD(arena, &template->parts);
        part->literal = (struct text){start, (size_t)(at - start) + doubled};
        if (length) {
            part->spelling = arena_string(arena, (struct text){at + 1, length});
            bind_placeholder(compiler, part);
            template->placeholders |= 1U << part->placeholder;
        }
        start = at += length + 2;
    }
    if (!template->parts.count)
        template->plain = node_to_doc(arena, compiler->node);
    if (start < end)
        LIST_ADD(arena, &template->parts)->literal = (struct text){start, (size_t)(end - start)};
}

/* YAML reads an unquoted {id} as a map with one empty key. */
static void refuse_unquoted(struct loader *loader, const struct node *map)
{
    if (map->kind != NODE_MAP || map->children.count != 1 || map->children.items->text.length ||
        map->children.items->kind != NODE_NULL)
        return;
    const char *key = map->children.items->key;
    for (int i = 0; i < PLACEHOLDER_COUNT; i++)
        if (text_is((struct text){key, strcspn(key, ".")}, placeholders[i].name))
            loader_problem(loader, map, "a placeholder needs quotes: \"{%s}\"", key);
}

static void compile(const struct compiler *compiler, struct template *template)
{
    const struct node *node = compiler->node;
    *template = (struct template){.kind = node->kind, .key = text_of(node->key)};
    if (node_is_scalar(node)) {
        compile_text(compiler, template);
        return;
    }
    refuse_unquoted(compiler->loader, node);
    bool plain = true;
    LIST_EACH (child, &node->children) {
        struct template *compiled = LIST_ADD(&compiler->loader->arena, &template->children);
        compile(&(struct compiler){compiler->loader, compiler->scope, child}, compiled);
        template->placeholders |= compiled->placeholders;
        plain = plain && compiled->plain;
    }
    template->plain = plain ? node_to_doc(&compiler->loader->arena, node) : NULL;
}

const struct template *template_compile(struct loader *loader, const struct template_scope *scope,
                                        const struct node *node)
{
    if (!node || node->kind == NODE_NULL)
        return NULL;
    struct template *template = ARENA_NEW(&loader->arena, struct template);
    compile(&(struct compiler){loader, scope, node}, template);
    return template;
}

unsigned template_placeholders(const struct template *template)
{
    return template ? template->placeholders : 0;
}

bool template_settings_are_given(const struct template *template)
{
    LIST_EACH (part, &template->parts)
        if (part->spelling && part->placeholder == PLACEHOLDER_SETTINGS && doc_is_blank(part->setting))
            return false;
    return true;
}

void template_collect_fields(const struct template *template, struct arena *arena, struct paths *paths)
{
    if (!template)
        return;
    LIST_EACH (part, &template->parts)
        if (part->placeholder == PLACEHOLDER_FIELD && part->path)
            *LIST_ADD(arena, paths) = part->path;
    LIST_EACH (child, &template->children)
        template_collect_fields(child, arena, paths);
}

static struct doc *value_of(const struct part *part, const struct filling *filling)
{
    if (part->placeholder == PLACEHOLDER_SETTINGS)
        return part->setting;
    return path_get(part->path, filling->values[part->placeholder]);
}

static void append_value(struct buffer *out, const struct doc *value)
{
    if (value->kind == DOC_ARRAY || value->kind == DOC_OBJECT)
        json_write(out, value);
    else
        buffer_append(out, doc_text(value));
}

struct filler {
    struct arena *arena;
    const struct filling *filling;
    bool drops_blanks;
};

static struct doc *fill_text(const struct filler *filler, const struct template *template)
{
    bool alone = template->parts.count == 1 && !template->parts.items->literal.length;
    struct buffer joined = {0};
    LIST_EACH (part, &template->parts) {
        struct doc *value = part->spelling ? value_of(part, filler->filling) : NULL;
        bool absent = !value || (filler->drops_blanks ? doc_is_blank(value) : !alone && value->kind == DOC_NULL);
        if (part->spelling && (absent || alone)) {
            buffer_free(&joined);
            return absent ? NULL : value;
        }
        buffer_append(&joined, part->literal);
        if (value)
            append_value(&joined, value);
    }
    struct doc *string = doc_string(filler->arena, arena_copy(filler->arena, buffer_text(&joined)));
    buffer_free(&joined);
    return string;
}

static struct doc *fill(const struct filler *filler, const struct template *template, bool is_item)
{
    if (template->plain)
        return template->plain;
    if (template->kind != NODE_LIST && template->kind != NODE_MAP)
        return fill_text(filler, template);
    bool is_list = template->kind == NODE_LIST;
    struct doc *container = (is_list ? doc_array : doc_object)(filler->arena, template->children.count);
    LIST_EACH (child, &template->children) {
        struct doc *value = fill(filler, child, is_list);
        if (value && is_list)
            doc_push(filler->arena, container, value);
        else if (value)
            doc_add(filler->arena, container, child->key, value);
        else if (is_item && child->parts.count && child->placeholders & (USES(SINCE) | USES(LAST)))
            return NULL;
    }
    return container->length ? container : NULL;
}

struct doc *template_fill(const struct template *template, struct arena *arena, const struct filling *filling)
{
    return template ? fill(&(struct filler){arena, filling, false}, template, false) : NULL;
}

struct doc *template_fill_parameters(const struct template *template, struct arena *arena,
                                     const struct filling *filling)
{
    return template ? fill(&(struct filler){arena, filling, true}, template, false) : NULL;
}

bool template_write_path(const struct template *template, const struct filling *filling, struct buffer *url,
                         struct error *error)
{
    LIST_EACH (part, &template->parts) {
        url_append(url, part->literal);
        if (!part->spelling)
            continue;
        const struct doc *value = value_of(part, filling);
        struct text text = doc_text(value);
        bool is_setting = part->placeholder == PLACEHOLDER_SETTINGS;
        if (!is_setting && (!text.length || text_is(text, ".") || text_is(text, "..")))
            return error_set(error, "{%s} cannot go into a URL's path, as it is %s", part->spelling,
                             text.length                 ? "only dots"
                             : doc_is(value, DOC_STRING) ? "empty"
                                                         : doc_kind_name(value));
        if (is_setting && text_ends_with(buffer_text(url), "/"))
            text = text_after(text, text_starts_with(text, "/"));
        url_encode(url, text, is_setting ? "/" : "");
    }
    return true;
}

static bool has_dot_segment(struct text path)
{
    while (path.length)
        if (text_is(text_cut(&path, '/'), ".."))
            return true;
    return false;
}

struct text template_fill_url(const struct template *template, struct arena *arena, const struct filling *filling)
{
    struct buffer url = {0};
    bool has_literal = false;
    bool complete = true;
    LIST_EACH (part, &template->parts) {
        buffer_append(&url, part->literal);
        has_literal = has_literal || part->literal.length;
        struct text value = part->spelling ? doc_text(value_of(part, filling)) : TEXT("");
        bool is_data = part->placeholder != PLACEHOLDER_SETTINGS && has_literal &&
                       url_origin(buffer_text(&url)).length < url.length;
        complete = complete && (!part->spelling || value.length) && !(is_data && has_dot_segment(value));
        if (is_data)
            url_encode(&url, value, "/");
        else
            buffer_append(&url, value);
    }
    struct text filled = arena_copy(arena, complete ? text_trim(buffer_text(&url)) : TEXT(""));
    buffer_free(&url);
    return filled;
}

struct doc *template_constant(struct loader *loader, const struct system *system, const struct node *node)
{
    const struct template *template = template_compile(loader, &(struct template_scope){.system = system}, node);
    return template_fill(template, &loader->arena, &(struct filling){0});
}

const char *template_constant_text(struct loader *loader, const struct system *system, const struct origin *section,
                                   const char *key)
{
    const struct node *node = node_get(section->node, key);
    if (!node || !node_is_scalar(node) || node->kind == NODE_NULL)
        return NULL;
    struct text text = node->kind == NODE_STRING ? doc_text(template_constant(loader, system, node)) : node->text;
    return text.length ? arena_string(&loader->arena, text) : NULL;
}
