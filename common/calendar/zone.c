/*
 * The C library knows one zone at a time, chosen through the environment, which is neither quick nor safe beside other
 * threads. So the files are read here; RFC 8536 describes them.
 */
#include "common/calendar/zone.h"

#include "common/base/file.h"
#include "common/base/table.h"
#include "common/calendar/day.h"
#include "common/calendar/zone_rule.h"

#include <ctype.h>
#include <stdio.h>

#define ZONE_FOLDER "/usr/share/zoneinfo/"

enum { LONGEST_NAME = 64, HEADER_BYTES = 44, OFFSET_BYTES = 6 };

struct zone_change {
    int64_t moment_s;
    const struct zone_offset *offset;
};

struct zone {
    const char *name;
    const struct zone_offset *earliest;
    LIST_OF(struct zone_change) changes;
    struct zone_rule rule;
};

static struct arena zone_arena;
static struct table zones_by_name;

/* The sizes that a file's header gives for the block behind it. */
struct block {
    size_t flags;
    size_t leap_seconds;
    size_t changes;
    size_t offsets;
    size_t letters;
};

static uint64_t big_endian(const char *bytes, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | (unsigned char)bytes[i];
    return value;
}

/* Points to the block at the start of `file`, and moves `file` past it. NULL if it is not all there. */
static const char *take_block(struct text *file, size_t moment_bytes, struct block *block)
{
    if (file->length < HEADER_BYTES || !text_starts_with(*file, "TZif"))
        return NULL;
    const char *counts = file->bytes + 20;
    *block = (struct block){big_endian(counts, 4) + big_endian(counts + 4, 4), big_endian(counts + 8, 4),
                            big_endian(counts + 12, 4), big_endian(counts + 16, 4), big_endian(counts + 20, 4)};
    size_t size = HEADER_BYTES + block->changes * (moment_bytes + 1) + block->offsets * OFFSET_BYTES + block->letters +
                  block->leap_seconds * (moment_bytes + 4) + block->flags;
    if (size > file->length)
        return NULL;
    const char *start = file->bytes + HEADER_BYTES;
    *file = text_after(*file, size);
    return start;
}

static const struct zone_offset *read_offsets(const char *bytes, const struct block *block)
{
    struct zone_offset *offsets = ARENA_ARRAY(&zone_arena, struct zone_offset, block->offsets);
    const char *letters = bytes + block->offsets * OFFSET_BYTES;
    for (size_t i = 0; i < block->offsets; i++, bytes += OFFSET_BYTES) {
        size_t first_letter = (unsigned char)bytes[5];
        offsets[i].east_s = (int32_t)big_endian(bytes, 4);
        if (first_letter < block->letters)
            snprintf(offsets[i].abbreviation, sizeof offsets[i].abbreviation, "%.*s",
                     (int)(block->letters - first_letter), letters + first_letter);
    }
    return offsets;
}

static bool read_zone(struct text file, struct zone *zone)
{
    struct block block;
    const char *moments = take_block(&file, 4, &block) ? take_block(&file, 8, &block) : NULL;
    if (!moments || !block.offsets || block.leap_seconds)
        return false;
    const char *choices = moments + block.changes * 8;
    const struct zone_offset *offsets = read_offsets(choices + block.changes, &block);
    for (size_t i = 0; i < block.changes; i++) {
        size_t choice = (unsigned char)choices[i];
        if (choice >= block.offsets)
            return false;
        *LIST_ADD(&zone_arena, &zone->changes) =
            (struct zone_change){(int64_t)big_endian(moments + i * 8, 8), &offsets[choice]};
    }
    zone->earliest = offsets;
    return zone_rule_parse(arena_string(&zone_arena, text_trim(file)), &zone->rule);
}

/* A name becomes part of a path, so it cannot have dots. */
static bool is_zone_name(const char *name)
{
    bool well_formed = isupper((unsigned char)name[0]) && !strstr(name, "//");
    for (; *name; name++)
        well_formed = well_formed && (isalnum((unsigned char)*name) || strchr("/_+-", *name));
    return well_formed;
}

static bool load_named(const char *name, struct zone *zone)
{
    char path[sizeof ZONE_FOLDER + LONGEST_NAME];
    snprintf(path, sizeof path, ZONE_FOLDER "%s", name);
    struct buffer file = {0};
    struct error unread;
    bool loaded = is_zone_name(name) && file_read(path, &file, &unread) && read_zone(buffer_text(&file), zone);
    buffer_free(&file);
    return loaded;
}

static bool load_fixed(const char *name, struct zone *zone)
{
    struct zone_offset *offset = &zone->rule.standard;
    char sign[2], hours[3], minutes[3];
    int length = 0;
    sscanf(name, "%1[+-]%2[0-9]:%2[0-9]%n", sign, hours, minutes, &length);
    if (length == sizeof "+00:00" - 1 && !name[length] && strcmp(hours, "24") < 0 && strcmp(minutes, "60") < 0) {
        int east_minutes = (hours[0] - '0') * 600 + (hours[1] - '0') * 60 + (minutes[0] - '0') * 10 + minutes[1] - '0';
        offset->east_s = (*sign == '-' ? -east_minutes : east_minutes) * SECONDS_A_MINUTE;
    } else if (strcasecmp(name, "UTC") != 0) {
        return false;
    }
    memcpy(offset->abbreviation, name, strlen(name));
    return true;
}

const struct zone *zone_find(struct text name, struct error *error)
{
    struct zone *zone = table_get(&zones_by_name, name);
    if (zone)
        return zone;
    char string[LONGEST_NAME];
    struct zone loaded = {0};
    snprintf(string, sizeof string, "%.*s", TEXT_ARGUMENTS(name));
    if (strlen(string) != name.length || !(load_fixed(string, &loaded) || load_named(string, &loaded))) {
        error_format(error, "unknown time zone \"%s\": use a name from tzdata, such as Europe/Oslo, or UTC or +01:00",
                     string);
        return NULL;
    }
    zone = ARENA_NEW(&zone_arena, struct zone);
    *zone = loaded;
    zone->name = arena_string(&zone_arena, name);
    table_put(&zones_by_name, text_of(zone->name), zone);
    return zone;
}

const char *zone_name(const struct zone *zone)
{
    return zone ? zone->name : "UTC";
}

const struct zone_offset *zone_offset_at(const struct zone *zone, int64_t moment_s)
{
    static const struct zone_offset utc = {0, "UTC"};
    if (!zone)
        return &utc;
    const struct zone_change *changes = zone->changes.items;
    if (!zone->changes.count || moment_s >= changes[zone->changes.count - 1].moment_s)
        return zone_rule_offset_at(&zone->rule, moment_s);
    size_t passed = 0;
    for (size_t end = zone->changes.count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (changes[middle].moment_s <= moment_s)
            passed = middle + 1;
        else
            end = middle;
    }
    return passed ? changes[passed - 1].offset : zone->earliest;
}

bool zone_moment_of(const struct zone *zone, int64_t clock_s, int64_t *moment_s)
{
    /* No offset is as large as a day, and no zone changes twice in two, so it is one of these. */
    int32_t before_s = zone_offset_at(zone, clock_s - SECONDS_A_DAY)->east_s;
    *moment_s = clock_s - before_s;
    int32_t after_s = zone_offset_at(zone, *moment_s)->east_s;
    if (after_s == before_s)
        return true;
    int64_t earlier_s = clock_s - after_s;
    if (zone_offset_at(zone, earlier_s)->east_s == after_s) {
        *moment_s = earlier_s;
        return true;
    }
    while (*moment_s - earlier_s > 1) {
        int64_t middle_s = earlier_s + (*moment_s - earlier_s) / 2;
        *(zone_offset_at(zone, middle_s)->east_s == after_s ? moment_s : &earlier_s) = middle_s;
    }
    return false;
}
