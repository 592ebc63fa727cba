#include "common/config/variables.h"

#include "common/base/file.h"
#include "common/base/secret.h"

#include <stdlib.h>

static void append_file(struct loader *loader, const struct node *scalar, const char *path, struct buffer *filled)
{
    struct buffer content = {0};
    struct error error;
    if (!file_read(file_beside(&loader->arena, scalar->file, path), &content, &error))
        loader_problem(loader, scalar, "%s", error.message);
    struct text value = buffer_text(&content);
    while (text_ends_with(value, "\n") || text_ends_with(value, "\r"))
        value.length--;
    secret_register(value);
    buffer_append(filled, value);
    buffer_free(&content);
}

static void append_variable(struct loader *loader, const struct node *scalar, const char *name, struct buffer *filled)
{
    if (text_starts_with(text_of(name), "file:")) {
        append_file(loader, scalar, name + strlen("file:"), filled);
        return;
    }
    const char *value = getenv(name);
    if (!value)
        loader_problem(loader, scalar, "the environment variable %s is not set", name);
    buffer_append_string(filled, value);
}

void variables_fill(struct loader *loader, struct node *scalar)
{
    if (!strstr(scalar->text.bytes, "${"))
        return;
    struct buffer filled = {0};
    for (struct text rest = scalar->text; rest.length;) {
        if (text_starts_with(rest, "$${")) {
            buffer_append(&filled, TEXT("${"));
            rest = text_after(rest, 3);
        } else if (text_starts_with(rest, "${")) {
            if (!memchr(rest.bytes, '}', rest.length))
                loader_problem(loader, scalar, "\"${\" is not closed; write \"$${\" to mean it as text");
            rest = text_after(rest, 2);
            append_variable(loader, scalar, arena_string(&loader->arena, text_cut(&rest, '}')), &filled);
        } else {
            buffer_append_byte(&filled, rest.bytes[0]);
            rest = text_after(rest, 1);
        }
    }
    scalar->text = arena_copy(&loader->arena, buffer_text(&filled));
    buffer_free(&filled);
}
