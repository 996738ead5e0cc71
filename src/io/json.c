#include "io/json.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/numbers.h"
#include "base/text.h"

/* Up to here, comparing every pair of keys is faster than hashing them. */
enum { FEW_KEYS = 16, QUOTED_LENGTH = 20 };

typedef struct walker {
    const hd_content *content;
    const char *at;
    bool parses_containers;
    hd_json_visit *visit;
    void *context;
    hd_error *error;
} walker;

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static char peek(walker *walk)
{
    while (is_space(*walk->at))
        walk->at++;
    return *walk->at;
}

static const char *syntax_hint(const char *text, const char *at)
{
    const char *before = at;
    while (before > text && is_space(before[-1]))
        before--;
    if (before > text && before[-1] == ',' && (*at == ']' || *at == '}'))
        return "; JSON allows no comma after the last entry";
    if (*at == '/' || *at == '#')
        return "; JSON has no comments";
    if (*at == '\'' || strncmp(at, "\xe2\x80", 2) == 0)
        return "; strings take straight double quotes";
    if (before > text && !strchr(",:[{", before[-1]) && strchr("\"[{", *at))
        return "; is a comma or a colon missing before it?";
    return "";
}

static bool refuse_syntax(const walker *walk)
{
    const char *at = walk->at + strspn(walk->at, " \t\r\n");
    const size_t length = strcspn(at, "\r\n");
    if (*at)
        hd_error_set(walk->error, HEDDLE_INVALID, "syntax error at `%.*s`%s",
                     (int)HD_MIN(length, QUOTED_LENGTH), at, syntax_hint(walk->content->text, at));
    else
        hd_error_set(walk->error, HEDDLE_INVALID, "syntax error: the file ends too early");
    const hd_text_place place = hd_content_place(walk->content, at);
    return hd_fail_in(walk->error, "%s, line %zu, column %zu", walk->content->path, place.line,
                      place.column);
}

/* Where a key should start and does not, cJSON points one character too far. */
static const char *fault_place(const char *start, const char *reported)
{
    const char *before = reported - 1;
    while (before > start && is_space(before[-1]))
        before--;
    const bool skipped = before > start && (before[-1] == '{' || before[-1] == ',') &&
                         !is_space(reported[-1]) && !strchr("[{0123456789", reported[-1]);
    return skipped ? reported - 1 : reported;
}

static bool parse(walker *walk, cJSON **tree)
{
    const char *start = walk->at;
    const size_t left = walk->content->size - (size_t)(start - walk->content->text);
    errno = 0; /* cJSON fails alike for bad syntax and for lack of memory */
    *tree = cJSON_ParseWithLengthOpts(start, left + 1, &walk->at, false);
    if (!*tree && errno == ENOMEM)
        return hd_out_of_memory(walk->error);
    if (!*tree && walk->at > start)
        walk->at = fault_place(start, walk->at);
    return *tree || refuse_syntax(walk);
}

static const char *end_of_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* Of a list or an object: right for valid JSON, and harmless otherwise. */
static const char *end_of_container(const char *at)
{
    size_t depth = 0;
    do {
        depth += (size_t)(*at == '[' || *at == '{');
        depth -= (size_t)(*at == ']' || *at == '}');
        at = *at == '"' ? end_of_string(at) : at + 1;
    } while (depth && *at);
    return at;
}

static bool check_keys(const cJSON *object, hd_error *error)
{
    hd_names seen = {0};
    size_t count = 0;
    bool ok = true;
    for (const cJSON *member = object->child; ok && member; member = member->next, count++) {
        const char *key = member->string;
        bool repeated = count > FEW_KEYS && hd_names_find(&seen, key, strlen(key)) != HD_NONE;
        const cJSON *other = object->child;
        for (size_t i = 0; i < HD_MIN(count, FEW_KEYS); i++, other = other->next)
            repeated |= strcmp(other->string, key) == 0;
        if (repeated)
            ok = hd_invalid(error, "duplicate key \"%.100s\"", key);
        else if (count >= FEW_KEYS && !hd_names_add(&seen, key, 0))
            ok = hd_out_of_memory(error);
    }
    hd_names_clear(&seen);
    return ok;
}

/* Refuses what cJSON lets through. Its limit on nesting bounds the recursion. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool check_tree(const cJSON *value, const char *key, hd_error *error)
{
    if (value->type == cJSON_Number && !isfinite(value->valuedouble))
        return hd_invalid(error, "a number in \"%.100s\" is too large for a double", key);
    if (value->type == cJSON_Object && !check_keys(value, error))
        return false;
    for (const cJSON *child = value->child; child; child = child->next)
        if (child->type != cJSON_String &&
            !check_tree(child, child->string ? child->string : key, error))
            return false;
    return true;
}

static bool visit_value(walker *walk, const char *key)
{
    peek(walk);
    hd_json_entry entry = {.at = walk->at, .key = key};
    cJSON *tree = NULL;
    if (!walk->parses_containers && (*walk->at == '[' || *walk->at == '{'))
        walk->at = end_of_container(walk->at);
    else if (!parse(walk, &tree))
        return false;
    entry.tree = tree;
    const bool ok = (!tree || check_tree(tree, key ? key : "the entry", walk->error)) &&
                    walk->visit(walk->context, &entry, walk->error);
    cJSON_Delete(tree);
    return ok || hd_content_blame(walk->content, entry.at, walk->error);
}

static bool take(walker *walk, char expected)
{
    if (peek(walk) != expected)
        return false;
    walk->at++;
    return true;
}

static bool visit_member(walker *walk)
{
    if (peek(walk) != '"')
        return refuse_syntax(walk);
    cJSON *key = NULL;
    const bool ok = parse(walk, &key) && (take(walk, ':') || refuse_syntax(walk)) &&
                    visit_value(walk, key->valuestring);
    cJSON_Delete(key);
    return ok;
}

static bool visit_entries(walker *walk)
{
    const char closing = *walk->at++ == '{' ? '}' : ']';
    if (take(walk, closing))
        return true;
    do {
        if (!(closing == '}' ? visit_member(walk) : visit_value(walk, NULL)))
            return false;
    } while (take(walk, ','));
    return take(walk, closing) || refuse_syntax(walk);
}

/* cJSON would end the string there, and "a\u0000b" would pass for "a". */
static bool check_escapes(const hd_content *content, hd_error *error)
{
    for (const char *c = strchr(content->text, '\\'); c && c[1]; c = strchr(c + 2, '\\'))
        if (strncmp(c, "\\u0000", strlen("\\u0000")) == 0) {
            hd_error_set(error, HEDDLE_INVALID, "a string cannot hold \\u0000");
            return hd_content_blame(content, c, error);
        }
    return true;
}

bool hd_json_outline(const hd_content *content, hd_json_visit *visit, void *context,
                     hd_error *error)
{
    walker walk = {content, content->text, false, visit, context, error};
    if (!peek(&walk))
        return hd_invalid(error, "%s is empty", content->path);
    if ((*walk.at == '{' || refuse_syntax(&walk)) && visit_entries(&walk) &&
        (!peek(&walk) || refuse_syntax(&walk)))
        return check_escapes(content, error);
    /* A slip within a skipped value throws the walk off, so a full parse has the last word. */
    cJSON *tree = NULL;
    walk.at = content->text;
    if (parse(&walk, &tree) && !cJSON_IsObject(tree)) {
        hd_error_set(error, HEDDLE_INVALID, "expected a JSON object, not %s", hd_json_kind(tree));
        hd_content_blame(content, content->text, error);
    }
    cJSON_Delete(tree);
    return false;
}

bool hd_json_walk(const hd_content *content, const char *at, hd_json_visit *visit, void *context,
                  hd_error *error)
{
    return visit_entries(&(walker){content, at, true, visit, context, error});
}

bool hd_json_visit_value(const hd_content *content, const char *at, hd_json_visit *visit,
                         void *context, hd_error *error)
{
    return visit_value(&(walker){content, at, true, visit, context, error}, NULL);
}

const char *hd_json_kind(const cJSON *value)
{
    switch (value->type) {
    case cJSON_Number:
        return "a number";
    case cJSON_String:
        return "a string";
    case cJSON_Array:
        return "a list";
    case cJSON_Object:
        return "an object";
    case cJSON_NULL:
        return "null";
    default:
        return cJSON_IsTrue(value) ? "true" : "false";
    }
}

bool hd_json_find_key(const char *const *keys, const char *key, int *index, hd_error *error)
{
    for (*index = 0; keys[*index]; ++*index)
        if (strcmp(keys[*index], key) == 0)
            return true;
    hd_suggestion nearest = {.word = key};
    for (; *keys; keys++)
        hd_suggestion_offer(&nearest, *keys);
    return hd_invalid(error, "unknown key \"%.100s\"%s", key, hd_suggestion_text(&nearest).text);
}
