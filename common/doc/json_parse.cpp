/* The one C++ file: simdjson finds and checks the structure, and this walk turns it into docs without copying text. */
#include <simdjson.h>

#include <vector>

extern "C" {
#include "common/doc/json.h"
}

static_assert(BUFFER_PADDING >= simdjson::SIMDJSON_PADDING);

namespace
{
namespace ondemand = simdjson::ondemand;

/* Kept between parses, so that a parse allocates only in its arena. */
ondemand::parser parser;
std::vector<doc_member> children; /* of all open containers */

constexpr size_t LARGEST_KEPT_CAPACITY = 4 << 20;
constexpr size_t OFF_PATH = SIZE_MAX;

bool is_space(char byte)
{
    return static_cast<unsigned char>(byte) <= ' ';
}

text trimmed(std::string_view token)
{
    size_t length = token.size();
    while (length && is_space(token[length - 1]))
        length--;
    return {token.data(), length};
}

struct walk {
    arena *memory;
    const char *end;
    size_t levels;
    const path *records;
    const char *backslash; /* the next one; a string that ends before it needs no unescaping */
    const char *problem = nullptr;

    bool failed(simdjson::error_code code)
    {
        if (code == simdjson::SUCCESS)
            return false;
        problem = code == simdjson::UTF8_ERROR        ? "it is not UTF-8"
                  : code == simdjson::EMPTY           ? "it is empty"
                  : code == simdjson::UNCLOSED_STRING ? "a string is not closed"
                  : code == simdjson::UNESCAPED_CHARS ? "a string holds a raw control character"
                  : code == simdjson::STRING_ERROR    ? "a string holds a bad escape"
                  : code == simdjson::INCOMPLETE_ARRAY_OR_OBJECT
                      ? "it is cut off, or text follows it"
                      : "a comma, colon, bracket or value is missing or misplaced";
        return true;
    }

    doc *refuse(const char *cause)
    {
        problem = cause;
        return nullptr;
    }

    const char *next_backslash(const char *from) const
    {
        const void *found = memchr(from, '\\', static_cast<size_t>(end - from));
        return found ? static_cast<const char *>(found) : end;
    }

    bool has_escapes(text inside)
    {
        if (backslash < inside.bytes)
            backslash = next_backslash(inside.bytes);
        return backslash < inside.bytes + inside.length;
    }

    bool unescape(text *inside)
    {
        auto *copy = static_cast<uint8_t *>(arena_allocate(memory, inside->length + BUFFER_PADDING));
        std::string_view plain;
        if (failed(parser.unescape(reinterpret_cast<const uint8_t *>(inside->bytes), copy).get(plain)))
            return false;
        *inside = {plain.data(), plain.size()};
        return true;
    }

    doc *string(text token)
    {
        text inside = {token.bytes + 1, token.length - 2};
        if (token.length < 2 || inside.bytes[inside.length] != '"')
            return refuse("text follows a string");
        bool plain = !has_escapes(inside);
        if (!plain && !unescape(&inside))
            return nullptr;
        doc *result = doc_new(memory, DOC_STRING, inside);
        result->plain = plain;
        return result;
    }

    doc *scalar(text token)
    {
        if (token.bytes[0] == '"')
            return string(token);
        if (doc_is_number_text(token))
            return doc_new(memory, DOC_NUMBER, token);
        if (text_is(token, "null"))
            return doc_null();
        if (text_is(token, "true") || text_is(token, "false"))
            return doc_boolean(token.bytes[0] == 't');
        return refuse("a value is neither a string, a number, true, false nor null");
    }

    /* `matched` counts the steps of `records` that lead to a container; this gives the count for one of its children.
     */
    size_t follow(size_t matched, text key, size_t position) const
    {
        if (matched == OFF_PATH)
            return OFF_PATH;
        if (matched == records->steps.count)
            return position ? matched + 1 : OFF_PATH;
        const path_step &step = records->steps.items[matched];
        return step.position == position && text_equal(step.key, key) ? matched + 1 : OFF_PATH;
    }

    doc *array(ondemand::array source, size_t depth, size_t matched)
    {
        size_t first = children.size();
        for (auto next : source) {
            ondemand::value item;
            if (failed(next.get(item)))
                return nullptr;
            doc *child = value(item, item.raw_json_token(), depth, follow(matched, {}, children.size() - first + 1));
            if (!child)
                return nullptr;
            children.push_back({{}, child});
        }
        doc *result = doc_array(memory, children.size() - first);
        for (size_t i = first; i < children.size(); i++)
            result->items[result->length++] = children[i].value;
        children.resize(first);
        return result;
    }

    doc *object(ondemand::object source, size_t depth, size_t matched)
    {
        size_t first = children.size();
        for (auto next : source) {
            if (failed(next.error()))
                return nullptr;
            ondemand::field &field = next.value_unsafe();
            std::string_view token = field.value().raw_json_token();
            const char *quote = token.data() - 2; /* the key's closing quote is the last one before the colon */
            while (*quote != '"')
                quote--;
            text key = {field.key().raw(), static_cast<size_t>(quote - field.key().raw())};
            if (has_escapes(key) && !unescape(&key))
                return nullptr;
            doc *child = value(field.value(), token, depth, follow(matched, key, 0));
            if (!child)
                return nullptr;
            children.push_back({key, child});
        }
        doc *result = doc_object_of(memory, children.data() + first, children.size() - first);
        children.resize(first);
        return result;
    }

    template <typename container> doc *raw(container source)
    {
        std::string_view json;
        return failed(source.raw_json().get(json)) ? nullptr : doc_new(memory, DOC_RAW, trimmed(json));
    }

    template <typename json> doc *container(json &source, char bracket, size_t depth, size_t matched)
    {
        if (depth == DOC_DEEPEST)
            return refuse("it is nested more than 200 levels deep");
        bool left_raw = depth == levels || (matched != OFF_PATH && matched > records->steps.count);
        if (bracket == '[') {
            ondemand::array items;
            if (failed(source.get_array().get(items)))
                return nullptr;
            return left_raw ? raw(items) : array(items, depth + 1, matched);
        }
        ondemand::object members;
        if (failed(source.get_object().get(members)))
            return nullptr;
        return left_raw ? raw(members) : object(members, depth + 1, matched);
    }

    simdjson_inline doc *value(ondemand::value &source, std::string_view token, size_t depth, size_t matched)
    {
        if (token.empty())
            return refuse("it is cut off");
        if (token[0] == '{' || token[0] == '[')
            return container(source, token[0], depth, matched);
        /* A string that is skipped, not taken, would be mistaken for a key if a colon followed it. */
        if (token[0] == '"' && failed(source.get_raw_json_string().error()))
            return nullptr;
        return scalar(trimmed(token));
    }

    doc *document(text json)
    {
        ondemand::document source;
        std::string_view token;
        if (failed(parser.iterate(json.bytes, json.length, json.length + BUFFER_PADDING).get(source)) ||
            failed(source.raw_json_token().get(token)))
            return nullptr;
        if (token[0] != '{' && token[0] != '[')
            return token.data() + token.size() == end ? scalar(trimmed(token)) : refuse("it does not hold one value");
        doc *result = container(source, token[0], 0, records ? 0 : OFF_PATH);
        return !result || source.current_location().error() ? result : refuse("text follows the value");
    }
};

doc *parse(arena *memory, text json, size_t levels, const path *records, error *error)
{
    walk walk = {memory, json.bytes + json.length, levels, records, nullptr};
    children.clear();
    doc *result = json.length ? walk.document(json) : walk.refuse("it is empty");
    if (!result)
        error_format(error, "not valid JSON: %s", walk.problem);
    if (parser.capacity() > LARGEST_KEPT_CAPACITY) {
        parser = ondemand::parser();
        children = {};
    }
    return result;
}
} // namespace

doc *json_parse(arena *arena, text json, error *error)
{
    return parse(arena, json, SIZE_MAX, nullptr, error);
}

doc *json_parse_copy(arena *arena, text json, error *error)
{
    auto *padded = static_cast<char *>(arena_allocate(arena, json.length + BUFFER_PADDING));
    std::copy_n(json.bytes, json.length, padded);
    return json_parse(arena, {padded, json.length}, error);
}

doc *json_parse_levels(arena *arena, text json, size_t levels, error *error)
{
    return parse(arena, json, levels, nullptr, error);
}

doc *json_parse_page(arena *arena, text json, const path *records, error *error)
{
    static const path top = {};
    return parse(arena, json, SIZE_MAX, records ? records : &top, error);
}
