/* Connectors and replies made from text, for the tests of common/connector. */
#pragma once

#include "common/connector/connector.h"
#include "common/http/message.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct loader test_loader;

/* The system "crm", whose connector is `yaml` after a base URL and two settings. Problems stay in `test_loader`. */
static inline const struct system *system_with_problems(const char *yaml)
{
    char folder[] = "/tmp/syncline-test-XXXXXX";
    const char *path = arena_format(&test_arena, "%s/connector.yaml", mkdtemp(folder));
    FILE *file = fopen(path, "w");
    (void)fprintf(file,
                  "base_url: https://crm.test/v1/\nsettings: { token: { default: canary+41, secret: true }, repo: { "
                  "default: a/b c } }\n%s",
                  yaml);
    (void)fclose(file);
    test_loader.problems.count = 0;
    const char *entry = arena_format(&test_arena, "crm: { connector: %s }", folder);
    const struct node *top = node_parse(&test_loader, "syncline.yaml", text_of(entry), NODE_KEEP_VARIABLES);
    struct system *system = options_read(&test_loader, &system_section, top->children.items);
    system_load(&test_loader, system);
    unlink(path);
    rmdir(folder);
    return system;
}

static inline const struct system *system_of(const char *yaml)
{
    const struct system *system = system_with_problems(yaml);
    if (test_loader.problems.count)
        fail_msg("%s", test_loader.problems.items[0]);
    return system;
}

/* The datatype "contact", with these keys in flow style besides `id: id`. */
static inline const struct datatype *datatype_of(const char *keys)
{
    return system_of(arena_format(&test_arena, "datatypes: { contact: { id: id, %s } }", keys))->datatypes.items;
}

/* Headers are separated by line breaks. The reply lasts as long as the test program. */
static inline const struct http_reply *reply_of(int status, const char *headers, const char *body)
{
    struct http_reply *reply = ARENA_NEW(&test_arena, struct http_reply);
    reply->status = status;
    for (struct text rest = text_of(headers); rest.length;) {
        buffer_append(&reply->headers, text_cut(&rest, '\n'));
        buffer_append_byte(&reply->headers, '\0');
    }
    buffer_append_string(&reply->body, body);
    return reply;
}
