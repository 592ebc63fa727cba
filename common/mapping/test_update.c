/* test_file_update(): edits the text, since writing the tree out again would lose its comments and layout. */
#include "common/config/yaml_write.h"
#include "common/mapping/test_file.h"

/* Cases come in the order of the text, so it is copied once, from start to end. */
struct editor {
    struct buffer *out;
    struct text rest;
    struct node_mark at;
    struct text line_ending;
};

/* Takes the text up to a mark. */
static struct text take_to(struct editor *editor, struct node_mark mark)
{
    struct text taken = {editor->rest.bytes, 0};
    for (; taken.length < editor->rest.length; taken.length++) {
        unsigned char byte = (unsigned char)taken.bytes[taken.length];
        if ((byte & 0xC0) == 0x80)
            continue;
        if (editor->at.line > mark.line || (editor->at.line == mark.line && editor->at.column >= mark.column))
            break;
        editor->at = byte == '\n' ? (struct node_mark){editor->at.line + 1, 0}
                                  : (struct node_mark){editor->at.line, editor->at.column + 1};
    }
    editor->rest = text_after(editor->rest, taken.length);
    return taken;
}

static void write_expectation(struct editor *editor, const struct test_verdict *verdict, int column)
{
    buffer_append_string(editor->out, "expect: ");
    yaml_write_wrapped(editor->out, verdict->result.target, (size_t)column, editor->line_ending);
}

static void replace(struct editor *editor, const struct test_verdict *verdict, const struct node *old)
{
    buffer_append(editor->out, take_to(editor, (struct node_mark){old->key_line - 1, old->key_column}));
    write_expectation(editor, verdict, old->key_column);
    take_to(editor, old->end);
    if (editor->at.column == 0) /* a block of text takes its line's end with it */
        buffer_append(editor->out, editor->line_ending);
}

static void add(struct editor *editor, const struct test_verdict *verdict)
{
    const struct node *test = verdict->test->origin.node;
    const struct node *last = &test->children.items[test->children.count - 1];
    if (test->in_brackets) {
        buffer_append(editor->out, take_to(editor, last->end));
        buffer_append_string(editor->out, ", ");
        write_expectation(editor, verdict, test->children.items[0].key_column);
        return;
    }
    buffer_append(editor->out, take_to(editor, (struct node_mark){last->end.line + (last->end.column > 0), 0}));
    if (!text_ends_with(buffer_text(editor->out), "\n"))
        buffer_append(editor->out, editor->line_ending);
    buffer_format(editor->out, "%*s", last->key_column, "");
    write_expectation(editor, verdict, last->key_column);
    buffer_append(editor->out, editor->line_ending);
}

void test_file_update(struct buffer *out, struct text content, const struct test_verdict *verdicts, size_t count)
{
    bool windows = memmem(content.bytes, content.length, "\r\n", 2);
    struct editor editor = {.out = out, .rest = content, .line_ending = windows ? TEXT("\r\n") : TEXT("\n")};
    editor.at.column = text_starts_with(content, "\uFEFF") ? -1 : 0;
    for (const struct test_verdict *verdict = verdicts; verdict < verdicts + count; verdict++) {
        const struct test_case *test = verdict->test;
        const struct node *old = test->expect ? test->expect : node_get(test->origin.node, "errors");
        if (test_can_be_updated(verdict) && old)
            replace(&editor, verdict, old);
        else if (test_can_be_updated(verdict))
            add(&editor, verdict);
    }
    buffer_append(out, editor.rest);
}
