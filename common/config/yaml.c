/* node_load(): libyaml's events become nodes, and plain scalars get their type from YAML 1.2's core schema. */
#include "common/base/file.h"
#include "common/base/table.h"
#include "common/config/variables.h"

#include <stdlib.h>
#include <yaml.h>

/* Aliases multiply, so they are counted as what they stand for. */
enum { MOST_NODES = 5000000 };

struct anchor {
    struct node node;
    size_t node_count;
};

struct reader {
    struct loader *loader;
    const char *path;
    enum node_variables variables;
    yaml_parser_t parser;
    yaml_event_t event;
    struct table anchors;
    size_t node_count;
    LIST_OF(struct text) lines;
};

static bool is_one_of(struct text text, const char *lower, const char *title, const char *upper)
{
    return text_is(text, lower) || text_is(text, title) || text_is(text, upper);
}

static bool is_yaml_number(const char *at)
{
    static const char digits[] = "0123456789";
    if (at[0] == '0' && (at[1] == 'x' || at[1] == 'o')) {
        size_t count = strspn(at + 2, at[1] == 'x' ? "0123456789abcdefABCDEF" : "01234567");
        return count && count < 16 && !at[2 + count];
    }
    at += *at == '+' || *at == '-';
    size_t whole = strspn(at, digits);
    size_t fraction = at[whole] == '.' ? strspn(at + whole + 1, digits) : 0;
    at += whole + (at[whole] == '.') + fraction;
    if (whole + fraction == 0 || (*at != 'e' && *at != 'E'))
        return whole + fraction && !*at;
    at += 1 + (at[1] == '+' || at[1] == '-');
    return *at && !at[strspn(at, digits)];
}

static enum node_kind plain_kind(struct text text)
{
    if (!text.length || text_is(text, "~") || is_one_of(text, "null", "Null", "NULL"))
        return NODE_NULL;
    if (is_one_of(text, "true", "True", "TRUE") || is_one_of(text, "false", "False", "FALSE"))
        return NODE_BOOLEAN;
    return is_yaml_number(text.bytes) ? NODE_NUMBER : NODE_STRING;
}

static bool refuse(struct reader *reader, size_t line, const char *message)
{
    loader_problem(reader->loader, NULL, "%s:%zu: %s", reader->path, line + 1, message);
    return false;
}

static struct text line_at(const struct reader *reader, size_t line)
{
    return line < reader->lines.count ? reader->lines.items[line] : (struct text){0};
}

static const char *syntax_advice(struct text line)
{
    const char *string = line.length ? line.bytes : "";
    if (memchr(string, '\t', line.length))
        return "; YAML is indented with spaces, not tabs";
    if (memmem(string, line.length, "\u00A0", 2))
        return "; there is a no-break space where YAML needs a plain one";
    if (memmem(string, line.length, " #", 2))
        return "; \" #\" starts a comment, so put Lua that uses # in quotes";
    if (memmem(string, line.length, "[$", 2) || memmem(string, line.length, "${", 2))
        return "; inside { } or [ ], a value that holds brackets or braces needs quotes";
    return "";
}

static bool refuse_syntax(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    struct arena *arena = &reader->loader->arena;
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR) {
        for (line = 0; line + 1 < reader->lines.count; line++)
            if ((size_t)(reader->lines.items[line + 1].bytes - reader->lines.items[0].bytes) > parser->problem_offset)
                break;
        return refuse(reader, line, arena_format(arena, "%s; save the file as UTF-8", parser->problem));
    }
    const char *context = parser->context ? arena_format(arena, " %s that starts on line %zu", parser->context,
                                                         parser->context_mark.line + 1)
                                          : "";
    const char *advice = syntax_advice(line_at(reader, line));
    if (!*advice && parser->context)
        advice = syntax_advice(line_at(reader, parser->context_mark.line));
    if (!*advice && line)
        advice = syntax_advice(line_at(reader, line - 1));
    return refuse(reader, line, arena_format(arena, "not valid YAML: %s%s%s", parser->problem, context, advice));
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

static bool comment_follows(const struct reader *reader, yaml_mark_t end)
{
    struct text rest = line_at(reader, end.line);
    for (size_t column = 0; rest.length && (column < end.column || ((unsigned char)rest.bytes[0] & 0xC0) == 0x80);) {
        column += ((unsigned char)rest.bytes[0] & 0xC0) != 0x80; /* libyaml's columns count characters */
        rest = text_after(rest, 1);
    }
    return text_starts_with(text_trim(rest), "#");
}

static void read_scalar(struct reader *reader, struct node *node)
{
    const yaml_event_t *event = &reader->event;
    node->text = arena_copy(&reader->loader->arena,
                            (struct text){(const char *)event->data.scalar.value, event->data.scalar.length});
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    bool tagged_as_string = event->data.scalar.tag && strcmp((const char *)event->data.scalar.tag, YAML_STR_TAG) == 0;
    node->kind = plain && !tagged_as_string ? plain_kind(node->text) : NODE_STRING;
    node->cut_by_comment = plain && comment_follows(reader, event->end_mark);
    if (event->data.scalar.tag && event->data.scalar.tag[0] == '!')
        loader_problem(reader->loader, node, "\"!\" starts a YAML tag; put the value in quotes");
    if (reader->variables == NODE_FILL_VARIABLES)
        variables_fill(reader->loader, node);
}

static bool read_node(struct reader *reader, struct node *node, size_t depth);

static bool read_key(struct reader *reader, struct table *keys, const char **key, int *line)
{
    const yaml_event_t *event = &reader->event;
    struct arena *arena = &reader->loader->arena;
    if (event->type != YAML_SCALAR_EVENT)
        return refuse(reader, event->start_mark.line,
                      "a key must be text; a value that starts with \"{\" needs quotes");
    *key = arena_string(arena, text_of((const char *)event->data.scalar.value));
    *line = (int)event->start_mark.line + 1;
    if (table_get(keys, text_of(*key)))
        return refuse(reader, event->start_mark.line, arena_format(arena, "the key \"%s\" appears twice", *key));
    table_put(keys, text_of(*key), reader);
    return advance(reader);
}

static bool read_children(struct reader *reader, struct node *node, size_t depth)
{
    struct table keys = {0};
    bool fine =
        depth < DOC_DEEPEST || refuse(reader, reader->event.start_mark.line, "nested more than 200 levels deep");
    while (fine && (fine = advance(reader)) && reader->event.type != YAML_MAPPING_END_EVENT &&
           reader->event.type != YAML_SEQUENCE_END_EVENT) {
        const char *key = NULL;
        int key_line = (int)reader->event.start_mark.line + 1;
        int key_column = (int)reader->event.start_mark.column;
        struct node child = {0};
        fine = (node->kind == NODE_LIST || read_key(reader, &keys, &key, &key_line)) &&
               read_node(reader, &child, depth + 1);
        child.key = key;
        child.key_line = key_line;
        child.key_column = key_column;
        node->end = child.end;
        if (child.kind == NODE_NULL)
            child.line = key_line;
        *LIST_ADD(&reader->loader->arena, &node->children) = child;
    }
    table_free(&keys);
    return fine;
}

static struct node_mark end_of_event(const struct reader *reader)
{
    return (struct node_mark){(int)reader->event.end_mark.line, (int)reader->event.end_mark.column};
}

static bool read_alias(struct reader *reader, struct node *node)
{
    const struct anchor *anchor = table_get(&reader->anchors, text_of((const char *)reader->event.data.alias.anchor));
    if (!anchor)
        return refuse(reader, reader->event.start_mark.line,
                      "\"*\" names no anchor; put text that starts with it in quotes");
    *node = anchor->node;
    node->end = end_of_event(reader);
    reader->node_count += anchor->node_count;
    return true;
}

static bool read_node(struct reader *reader, struct node *node, size_t depth)
{
    const yaml_event_t *event = &reader->event;
    size_t count_before = reader->node_count++;
    *node = (struct node){.file = reader->path, .line = (int)event->start_mark.line + 1, .text = TEXT("")};
    if (count_before > MOST_NODES)
        return refuse(reader, event->start_mark.line, "the file holds more than five million values");
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node);
    /* Scalars, sequences and mappings all keep their anchor first. */
    struct text name = text_of((const char *)event->data.scalar.anchor);
    name = name.length ? arena_copy(&reader->loader->arena, name) : name;
    node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    node->in_brackets =
        event->type == YAML_MAPPING_START_EVENT
            ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
            : event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    if (event->type == YAML_SCALAR_EVENT)
        read_scalar(reader, node);
    else if (!read_children(reader, node, depth))
        return false;
    if (node->in_brackets || node_is_scalar(node))
        node->end = end_of_event(reader);
    if (name.length) {
        struct anchor *anchor = ARENA_NEW(&reader->loader->arena, struct anchor);
        *anchor = (struct anchor){*node, reader->node_count - count_before};
        table_put(&reader->anchors, name, anchor);
    }
    return true;
}

static bool read_document(struct reader *reader, struct node *root)
{
    *root = (struct node){.file = reader->path, .line = 1, .text = TEXT("")};
    for (bool read = false; advance(reader);) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT || type == YAML_DOCUMENT_END_EVENT ||
            (type == YAML_SCALAR_EVENT && reader->event.data.scalar.length == 0))
            continue;
        if (read)
            return refuse(reader, reader->event.start_mark.line, "a second YAML document starts here");
        if (!read_node(reader, root, 0))
            return false;
        read = true;
    }
    return false;
}

/* JSON spells a character beyond U+FFFF as two escapes, which libyaml refuses; this makes them YAML's one. */
static void join_surrogates(struct buffer *json)
{
    enum { PAIR_LENGTH = 12 };
    struct buffer joined = {0};
    buffer_string(json);
    for (struct text rest = buffer_text(json); rest.length;) {
        size_t length = rest.bytes[0] == '\\' && rest.length > 1 ? 2 : 1;
        if (rest.length >= PAIR_LENGTH && strncasecmp(rest.bytes, "\\ud", 3) == 0 && strchr("89abAB", rest.bytes[3]) &&
            strncasecmp(rest.bytes + 6, "\\ud", 3) == 0) {
            unsigned long high = strtoul(rest.bytes + 2, NULL, 16);
            unsigned long low = strtoul((char[]){rest.bytes[9], rest.bytes[10], rest.bytes[11], 0}, NULL, 16);
            buffer_format(&joined, "\\U%08lX", 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF));
            length = PAIR_LENGTH;
        } else {
            buffer_append(&joined, (struct text){rest.bytes, length});
        }
        rest = text_after(rest, length);
    }
    buffer_free(json);
    *json = joined;
}

struct node *node_parse(struct loader *loader, const char *name, struct text yaml, enum node_variables variables)
{
    struct reader reader = {
        .loader = loader, .path = arena_string(&loader->arena, text_of(name)), .variables = variables};
    struct arena scratch = {0};
    for (struct text rest = yaml; rest.length;)
        *LIST_ADD(&scratch, &reader.lines) = text_cut(&rest, '\n');
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)(yaml.length ? yaml.bytes : ""), yaml.length);
    struct node *root = ARENA_NEW(&loader->arena, struct node);
    bool fine = read_document(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    table_free(&reader.anchors);
    arena_free(&scratch);
    return fine ? root : NULL;
}

struct node *node_load(struct loader *loader, const char *path, const struct node *named_by,
                       enum node_variables variables)
{
    struct buffer content = {0};
    struct error error;
    struct node *root = NULL;
    if (file_read(path, &content, &error)) {
        if (text_ends_with(text_of(path), ".json"))
            join_surrogates(&content);
        root = node_parse(loader, path, buffer_text(&content), variables);
    } else {
        loader_problem(loader, named_by, "%s", error.message);
    }
    buffer_free(&content);
    return root;
}
