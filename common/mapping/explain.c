#include "common/mapping/explain.h"

#include "common/base/memory.h"
#include "common/doc/json.h"

enum { LONGEST_VALUE = 200 };

static void write_value(struct buffer *out, const struct doc *value)
{
    size_t start = out->length;
    if (value)
        json_write(out, value);
    else
        buffer_append_string(out, "absent");
    struct text written = text_after(buffer_text(out), start);
    if (written.length > LONGEST_VALUE) {
        out->length = start + text_shorten(written, LONGEST_VALUE).length;
        buffer_append_string(out, "...");
    }
}

static void write_reading(struct buffer *out, const struct explained_step *step)
{
    struct text rest = text_trim(text_of(step->source));
    struct text first_line = text_cut(&rest, '\n');
    buffer_format(out, "  %s  %.*s%s", step->is_script ? "ran  " : "read ", TEXT_ARGUMENTS(first_line),
                  rest.length ? " ..." : "");
    if (step->evaluated) {
        buffer_append_string(out, " = ");
        write_value(out, step->read);
    }
    for (uint32_t i = 0; i < step->fields->length; i++) {
        buffer_format(out, "%s%.*s = ", i ? ", " : "\n  from   ", TEXT_ARGUMENTS(step->fields->members[i].key));
        write_value(out, step->fields->members[i].value);
    }
    buffer_append_byte(out, '\n');
}

static void write_step(struct buffer *out, const struct explained_step *step)
{
    buffer_format(out, "%s  (%s%s%s:%d)\n", step->target, step->name ? step->name : "", step->name ? ", " : "",
                  step->rule->file, step->rule->line);
    if (step->source)
        write_reading(out, step);
    if (step->error) {
        buffer_format(out, "  error  %s\n", step->error);
    } else if (!step->is_script) {
        buffer_append_string(out, step->written ? "  wrote  " : "  wrote  nothing");
        if (step->written)
            write_value(out, step->written);
        if (step->remark)
            buffer_format(out, "  (%s)", step->remark);
        buffer_append_byte(out, '\n');
    }
}

void explanation_write(struct buffer *out, const struct explanation *explanation)
{
    LIST_EACH (step, explanation)
        write_step(out, step);
}

void explanation_write_json(struct buffer *out, const struct explanation *explanation, struct arena *arena)
{
    LIST_EACH (step, explanation) {
        const struct {
            const char *key;
            const char *text;
            struct doc *value;
        } parts[] = {{"target", .text = step->target},   {"name", .text = step->name},
                     {"file", .text = step->rule->file}, {"line", .value = doc_integer(arena, step->rule->line)},
                     {"source", .text = step->source},   {"fields", .value = step->fields},
                     {"read", .value = step->read},      {"written", .value = step->written},
                     {"remark", .text = step->remark},   {"error", .text = step->error}};
        struct doc *row = doc_object(arena, COUNT_OF(parts));
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (parts[i].text || parts[i].value)
                doc_add(arena, row, text_of(parts[i].key),
                        parts[i].value ? parts[i].value : doc_string(arena, text_of(parts[i].text)));
        json_write(out, row);
        buffer_append_byte(out, '\n');
    }
}
