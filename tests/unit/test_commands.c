#include "common/state/commands.h"
#include "tests/unit/unit.h"

static void tell(struct commands *commands, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (strchr(format, '|') ? commands_join : commands_add)(commands, format, &arguments);
    va_end(arguments);
}

/* The queue without its lengths, as "HSET a 1;DEL b;". */
static void assert_queue(struct commands *commands, const char *expected)
{
    commands_close(commands);
    struct buffer plain = {0};
    for (struct text rest = buffer_text(&commands->bytes); rest.length;) {
        int64_t count = 0;
        assert_true(text_to_integer(text_trim(text_after(text_cut(&rest, '\n'), 1)), &count));
        for (; count; count--) {
            text_cut(&rest, '\n');
            buffer_append(&plain, text_trim(text_cut(&rest, '\n')));
            buffer_append_byte(&plain, count > 1 ? ' ' : ';');
        }
    }
    assert_string_equal(buffer_string(&plain), expected);
    buffer_free(&plain);
    commands_free(commands);
}

TEST(data_never_splits_a_word)
{
    struct commands commands = {.prefix = "acme:"};
    tell(&commands, "SET @key:%s %t", "a b", TEXT("x\r\n|%s"));
    assert_text(buffer_text(&commands.bytes), "*3\r\n$3\r\nSET\r\n$12\r\nacme:key:a b\r\n$6\r\nx\r\n|%s\r\n");
    commands_free(&commands);
}

TEST(commands_on_different_keys_are_joined_side_by_side)
{
    struct commands commands = {.prefix = ""};
    for (int64_t i = 1; i <= 2; i++) {
        tell(&commands, "HSET @a | %d x", i);
        tell(&commands, "ZADD @b XX | %d y", i);
    }
    assert_queue(&commands, "HSET a 1 x 2 x;ZADD b XX 1 y 2 y;");
}

TEST(nothing_overtakes_a_command_on_its_key_or_a_script)
{
    struct commands commands = {.prefix = ""};
    tell(&commands, "HSET @a | 1 x");
    tell(&commands, "HDEL @a | 1");
    tell(&commands, "HSET @a | 1 y");
    tell(&commands, "EVAL script");
    tell(&commands, "HSET @a | 2 z");
    assert_queue(&commands, "HSET a 1 x;HDEL a 1;HSET a 1 y;EVAL script;HSET a 2 z;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_never_splits_a_word),
        cmocka_unit_test(commands_on_different_keys_are_joined_side_by_side),
        cmocka_unit_test(nothing_overtakes_a_command_on_its_key_or_a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
