#include "common/functions/catalog.h"

enum { MAGIC_AT = 0, COUNT_AT = 8, ORIGINALS_AT = 12, TRANSLATIONS_AT = 16, ENTRY_BYTES = 8 };

static const uint32_t magic = 0x950412DE;

/* A file has the byte order of the machine that made it. */
static size_t number_at(struct text file, size_t offset)
{
    uint32_t first, number;
    if (offset + sizeof number > file.length)
        return 0;
    memcpy(&first, file.bytes, sizeof first);
    memcpy(&number, file.bytes + offset, sizeof number);
    return first == magic ? number : __builtin_bswap32(number);
}

static bool text_at(struct text file, size_t table_at, size_t position, struct text *text)
{
    size_t entry = number_at(file, table_at) + position * ENTRY_BYTES;
    size_t length = number_at(file, entry), offset = number_at(file, entry + sizeof(uint32_t));
    if (!offset || offset + length > file.length)
        return false;
    *text = (struct text){file.bytes + offset, length};
    return true;
}

bool catalog_next(struct text file, size_t *position, struct text *original, struct text *translation)
{
    size_t next = (*position)++;
    return number_at(file, MAGIC_AT) == magic && next < number_at(file, COUNT_AT) &&
           text_at(file, ORIGINALS_AT, next, original) && text_at(file, TRANSLATIONS_AT, next, translation);
}
