#include "common/state/commands.h"

enum { MOST_JOINED_WORDS = 4000 };

static void append_header(struct buffer *out, char type, size_t count)
{
    buffer_append_byte(out, type);
    buffer_append_integer(out, (int64_t)count);
    buffer_append(out, TEXT("\r\n"));
}

static void add_word(struct words *words, struct text word)
{
    append_header(&words->bytes, '$', word.length);
    buffer_append(&words->bytes, word);
    buffer_append(&words->bytes, TEXT("\r\n"));
    words->count++;
}

static void add_formatted_word(struct commands *commands, struct words *words, struct text format, va_list *arguments)
{
    struct buffer *word = &commands->word;
    buffer_clear(word);
    for (size_t i = 0; i < format.length; i++) {
        if (i == 0 && format.bytes[0] == '@')
            buffer_append_string(word, commands->prefix);
        else if (format.bytes[i] != '%')
            buffer_append_byte(word, format.bytes[i]);
        else if (format.bytes[++i] == 'd')
            buffer_append_integer(word, va_arg(*arguments, int64_t));
        else if (format.bytes[i] == 's')
            buffer_append_string(word, va_arg(*arguments, const char *));
        else
            buffer_append(word, va_arg(*arguments, struct text));
    }
    add_word(words, buffer_text(word));
}

static void add_formatted_words(struct commands *commands, struct words *words, struct text format, va_list *arguments)
{
    while (format.length) {
        struct text word = text_cut(&format, ' ');
        if (text_equal(word, TEXT("%t"))) {
            add_word(words, va_arg(*arguments, struct text));
        } else if (text_equal(word, TEXT("%*"))) {
            const struct text *many = va_arg(*arguments, const struct text *);
            for (size_t count = va_arg(*arguments, size_t); count; count--)
                add_word(words, *many++);
        } else if (word.length) {
            add_formatted_word(commands, words, word, arguments);
        }
    }
}

static void enqueue(struct commands *commands, struct words *words)
{
    append_header(&commands->bytes, '*', words->count);
    buffer_append(&commands->bytes, buffer_text(&words->bytes));
    commands->count++;
    buffer_clear(&words->bytes);
    words->count = 0;
}

void commands_close(struct commands *commands)
{
    for (size_t i = 0; i < commands->open_count; i++)
        enqueue(commands, &commands->open[i].words);
    commands->open_count = 0;
}

void commands_add(struct commands *commands, const char *format, va_list *arguments)
{
    commands_close(commands);
    add_formatted_words(commands, &commands->next.words, text_of(format), arguments);
    enqueue(commands, &commands->next.words);
}

static struct text part_of(const struct open_command *command, size_t start, size_t length)
{
    return (struct text){command->words.bytes.bytes + start, length};
}

/* The open command that `next` can be added to, or a new one. Commands on one key must stay in order. */
static struct open_command *open_next(struct commands *commands)
{
    struct open_command *next = &commands->next;
    bool must_close = commands->open_count == MOST_OPEN_COMMANDS;
    for (struct open_command *open = commands->open; open < commands->open + commands->open_count; open++) {
        if (!text_equal(part_of(open, open->key_start, open->key_length),
                        part_of(next, next->key_start, next->key_length)))
            continue;
        if (open->words.count < MOST_JOINED_WORDS &&
            text_equal(part_of(open, 0, open->head_length), part_of(next, 0, next->head_length)))
            return open;
        must_close = true;
    }
    if (must_close)
        commands_close(commands);
    struct open_command *open = &commands->open[commands->open_count++];
    struct open_command unused = *open;
    *open = *next;
    *next = unused;
    return open;
}

void commands_join(struct commands *commands, const char *format, va_list *arguments)
{
    struct open_command *next = &commands->next;
    struct text tail = text_of(format);
    struct text head = text_cut(&tail, '|');
    add_formatted_words(commands, &next->words, text_cut(&head, ' '), arguments);
    next->key_start = next->words.bytes.length;
    add_formatted_words(commands, &next->words, text_cut(&head, ' '), arguments);
    next->key_length = next->words.bytes.length - next->key_start;
    add_formatted_words(commands, &next->words, head, arguments);
    next->head_length = next->words.bytes.length;
    add_formatted_words(commands, &open_next(commands)->words, tail, arguments);
    buffer_clear(&next->words.bytes);
    next->words.count = 0;
}

void commands_clear(struct commands *commands)
{
    buffer_clear(&commands->bytes);
    commands->count = 0;
}

void commands_free(struct commands *commands)
{
    for (size_t i = 0; i < MOST_OPEN_COMMANDS; i++)
        buffer_free(&commands->open[i].words.bytes);
    buffer_free(&commands->next.words.bytes);
    buffer_free(&commands->word);
    buffer_free(&commands->bytes);
}
