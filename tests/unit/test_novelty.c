#include "services/collect/novelty.h"
#include "tests/unit/unit.h"

enum { OLD_HASH = 1, NEW_HASH = 2, READ_AT = 1000, OVERLAP = 100, UPDATED = 50 };
enum { SOON = READ_AT + 1, MUCH_LATER = READ_AT + OVERLAP };

static const struct source_traits with_get = {.has_get = true, .overlap_us = OVERLAP};
static const struct source_traits without_get = {.overlap_us = OVERLAP};

static struct reading listed(uint64_t hash, int64_t version, int64_t updated_ms)
{
    return (struct reading){.json = TEXT("{}"), .hash = hash, .version = version, .updated_ms = updated_ms};
}

static struct reading fetched(uint64_t hash, int64_t version, int64_t updated_ms)
{
    struct reading reading = listed(hash, version, updated_ms);
    reading.by = READ_BY_GET;
    return reading;
}

static struct reading gone(int64_t version)
{
    return (struct reading){.by = READ_BY_GET, .deleted = true, .version = version};
}

static struct reading tombstone(int64_t version, int64_t updated_ms)
{
    struct reading reading = listed(NEW_HASH, version, updated_ms);
    reading.by = READ_BY_DELETED_LIST;
    reading.deleted = true;
    return reading;
}

static struct seen after(struct seen before, struct reading reading)
{
    return novelty_remembered(&reading, &before);
}

static struct seen listed_once(void)
{
    return after((struct seen){0}, listed(OLD_HASH, READ_AT, UPDATED));
}

static enum novelty judge(struct seen seen, struct reading reading, const struct source_traits *traits)
{
    return novelty_of(&reading, &seen, traits);
}

#define assert_novelty(seen, reading, if_get, if_no_get)                                                               \
    do {                                                                                                               \
        assert_int_equal(judge(seen, reading, &with_get), NOVELTY_##if_get);                                           \
        assert_int_equal(judge(seen, reading, &without_get), NOVELTY_##if_no_get);                                     \
    } while (0)

TEST(an_unknown_record_is_news_unless_it_is_gone)
{
    assert_novelty((struct seen){0}, listed(OLD_HASH, READ_AT, 0), CHANGED, CHANGED);
    assert_novelty((struct seen){0}, gone(READ_AT), NONE, NONE);
}

TEST(content_decides_and_not_the_timestamp)
{
    assert_novelty(listed_once(), listed(OLD_HASH, SOON, UPDATED), NONE, NONE);
    assert_novelty(listed_once(), listed(NEW_HASH, SOON, UPDATED), CHANGED, CHANGED);
    assert_novelty(listed_once(), listed(NEW_HASH, SOON, UPDATED + 1), CHANGED, CHANGED);
}

TEST(a_listed_time_that_went_back_is_doubted)
{
    assert_novelty(listed_once(), listed(NEW_HASH, SOON, UPDATED - 1), DOUBTFUL, NONE);
    assert_novelty(listed_once(), listed(NEW_HASH, MUCH_LATER, UPDATED - 1), DOUBTFUL, CHANGED);
    assert_novelty(listed_once(), fetched(NEW_HASH, SOON, UPDATED - 1), CHANGED, CHANGED);
}

TEST(a_list_that_contradicts_a_recent_get_is_doubted)
{
    struct seen seen = after((struct seen){0}, fetched(OLD_HASH, READ_AT, UPDATED));
    assert_int_equal(judge(seen, listed(NEW_HASH, SOON, UPDATED), &with_get), NOVELTY_DOUBTFUL);
    assert_int_equal(judge(seen, listed(NEW_HASH, MUCH_LATER, UPDATED), &with_get), NOVELTY_CHANGED);
}

TEST(a_read_that_started_earlier_never_wins)
{
    assert_novelty(listed_once(), fetched(NEW_HASH, READ_AT - 1, UPDATED), NONE, NONE);
    assert_novelty(listed_once(), gone(READ_AT - 1), NONE, NONE);
    assert_novelty(listed_once(), listed(NEW_HASH, READ_AT - 1, UPDATED + 1), DOUBTFUL, NONE);
}

TEST(a_delete_is_news_once_and_a_lagging_list_does_not_undo_it)
{
    assert_novelty(listed_once(), gone(SOON), CHANGED, CHANGED);
    struct seen deleted = after(listed_once(), gone(SOON));
    assert_novelty(deleted, gone(MUCH_LATER), NONE, NONE);
    assert_novelty(deleted, tombstone(MUCH_LATER, 0), NONE, NONE);
    assert_int_equal(judge(deleted, listed(OLD_HASH, SOON + 1, UPDATED), &with_get), NOVELTY_DOUBTFUL);
    assert_novelty(deleted, fetched(OLD_HASH, SOON + 1, UPDATED), CHANGED, CHANGED);
}

TEST(an_old_tombstone_does_not_delete_a_restored_record)
{
    assert_novelty(listed_once(), tombstone(SOON, 0), CHANGED, CHANGED);
    struct seen restored = after(after(listed_once(), tombstone(SOON, 0)), listed(NEW_HASH, SOON + 1, UPDATED + 2));
    assert_novelty(restored, tombstone(MUCH_LATER, UPDATED + 1), NONE, NONE);
    assert_novelty(restored, tombstone(MUCH_LATER, 0), DOUBTFUL, NONE);
    assert_novelty(restored, tombstone(MUCH_LATER, UPDATED + 3), DOUBTFUL, CHANGED);
}

TEST(hashes_from_before_a_loss_are_ignored_once)
{
    const struct source_traits distrusting = {.distrust_before_us = SOON};
    struct reading same = listed(OLD_HASH, SOON, UPDATED);
    assert_int_equal(judge(listed_once(), same, &distrusting), NOVELTY_CHANGED);
    assert_int_equal(judge(after(listed_once(), same), same, &distrusting), NOVELTY_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_record_is_news_unless_it_is_gone),
        cmocka_unit_test(content_decides_and_not_the_timestamp),
        cmocka_unit_test(a_listed_time_that_went_back_is_doubted),
        cmocka_unit_test(a_list_that_contradicts_a_recent_get_is_doubted),
        cmocka_unit_test(a_read_that_started_earlier_never_wins),
        cmocka_unit_test(a_delete_is_news_once_and_a_lagging_list_does_not_undo_it),
        cmocka_unit_test(an_old_tombstone_does_not_delete_a_restored_record),
        cmocka_unit_test(hashes_from_before_a_loss_are_ignored_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
