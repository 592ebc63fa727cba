/*
 * The one C++ file. It runs only simdjson's first stage, because the second, in either of its forms, rewrites numbers
 * or costs twice as much as json_parse.c.
 */
#include <simdjson.h>

extern "C" {
#include "common/doc/json_index.h"

#include "common/base/buffer.h"
}

static_assert(BUFFER_PADDING >= simdjson::SIMDJSON_PADDING);

namespace
{
constexpr size_t SMALLEST_CAPACITY = 64 << 10;
constexpr size_t LARGEST_KEPT_CAPACITY = 4 << 20;

std::unique_ptr<simdjson::internal::dom_parser_implementation> indexer;

const char *problem_of(simdjson::error_code code)
{
    return code == simdjson::UTF8_ERROR        ? "it is not UTF-8"
           : code == simdjson::EMPTY           ? "it is empty"
           : code == simdjson::UNCLOSED_STRING ? "a string is not closed"
           : code == simdjson::UNESCAPED_CHARS ? "a string holds a raw control character"
                                               : "it is too large";
}
} // namespace

json_index json_index_make(text json)
{
    simdjson::error_code code = json.length ? simdjson::SUCCESS : simdjson::EMPTY;
    if (!code && (!indexer || indexer->capacity() < json.length))
        code = simdjson::get_active_implementation()->create_dom_parser_implementation(
            std::max(json.length + json.length / 4, SMALLEST_CAPACITY), 1, indexer);
    if (!code)
        code =
            indexer->stage1(reinterpret_cast<const uint8_t *>(json.bytes), json.length, simdjson::stage1_mode::regular);
    if (code)
        return {nullptr, 0, problem_of(code)};
    indexer->structural_indexes[indexer->n_structural_indexes] = static_cast<uint32_t>(json.length);
    return {indexer->structural_indexes.get(), indexer->n_structural_indexes, nullptr};
}

void json_index_release(void)
{
    if (indexer && indexer->capacity() > LARGEST_KEPT_CAPACITY)
        indexer.reset();
}
