#include "settings/rules.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "check/evidence.h"
#include "symbols/names.h"

enum {
    LONGEST_PIECE = 24,
};

struct smw_rule_link {
    struct smw_link link;
    const struct smw_rule *rule;
};

smw_codes smw_codes_named(struct smw_word word)
{
    if (smw_word_is(word, "error"))
        return smw_codes_of_severity(SMW_ERROR);
    if (smw_word_is(word, "warning"))
        return smw_codes_of_severity(SMW_ERROR) | smw_codes_of_severity(SMW_WARNING);
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        if (smw_word_is(word, smw_code_name(code)))
            return SMW_BIT(code);
    return 0;
}

smw_codes smw_codes_by_name(const char *list)
{
    smw_codes codes = 0;
    for (struct smw_word word; list && smw_next_word(&list, &word);)
        if (__builtin_popcount(smw_codes_named(word)) == 1)
            codes |= smw_codes_named(word);
    return codes;
}

smw_codes smw_policy_codes(smw_codes fail_on, bool has_opted_in)
{
    bool covers_it = fail_on & SMW_BIT(SMW_NO_OPT_IN) && !has_opted_in;
    return fail_on | (covers_it ? SMW_BIT(SMW_OVER_DEVICE_LIMIT) : 0);
}

void smw_offer_codes(struct smw_nearest *nearest)
{
    smw_nearest_offer(nearest, "error");
    smw_nearest_offer(nearest, "warning");
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        smw_nearest_offer(nearest, smw_code_name(code));
}

unsigned smw_diff_kinds_named(struct smw_word word)
{
    for (int kind = 0; kind < SMW_DIFF_KIND_COUNT; kind++)
        if (smw_word_is(word, smw_diff_kind_name(kind)))
            return 1U << kind;
    return 0;
}

void smw_offer_diff_kinds(struct smw_nearest *nearest)
{
    for (int kind = 0; kind < SMW_DIFF_KIND_COUNT; kind++)
        smw_nearest_offer(nearest, smw_diff_kind_name(kind));
}

/* Besides the codes, a suppression takes the kinds of change, and a policy takes no-launch. */
static void say_unknown_code(struct smw_text *why, struct smw_word word, bool is_suppression)
{
    struct smw_nearest nearest = {.word = word};
    smw_offer_codes(&nearest);
    if (is_suppression)
        smw_offer_diff_kinds(&nearest);
    else
        smw_nearest_offer(&nearest, SMW_NO_LAUNCH_NAME);
    smw_text_addf(why, "'%.*s' is not a finding code (the nearest is %s); the codes are",
                  (int)word.length, word.start, nearest.name);
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        smw_text_addf(why, "%s %s", code ? "," : "", smw_code_name(code));
}

bool smw_parse_codes(const char *list, smw_codes *codes, struct smw_text *why)
{
    for (struct smw_word word; smw_next_word(&list, &word);) {
        smw_codes named =
            smw_word_is(word, SMW_NO_LAUNCH_NAME) ? SMW_NO_LAUNCH : smw_codes_named(word);
        if (!named) {
            say_unknown_code(why, word, false);
            return false;
        }
        *codes |= named;
    }
    return *codes;
}

static bool add_rule(struct smw_rules *rules, struct smw_rule rule, struct smw_word kernel,
                     struct smw_word binary)
{
    struct smw_rule *items = realloc(rules->items, (rules->count + 1) * sizeof *items);
    if (!items)
        return false;
    rule.kernel_glob = strndup(kernel.start, kernel.length);
    rule.binary_glob = binary.length ? strndup(binary.start, binary.length) : NULL;
    rules->items = items;
    rules->items[rules->count++] = rule;
    return rule.kernel_glob && (rule.binary_glob || !binary.length);
}

void smw_free_rules(struct smw_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        free(rules->items[i].kernel_glob);
        free(rules->items[i].binary_glob);
    }
    free(rules->items);
    free(rules->links);
    free(rules->by_piece.buckets);
    *rules = (struct smw_rules){0};
}

/* Splits a line into at most `most` fields. Returns how many, or -1 for an open quote. */
static int split(struct smw_word line, struct smw_word *fields, int most)
{
    int count = 0;
    for (line = smw_trimmed(line.start, line.length);
         line.length && line.start[0] != '#' && count < most;) {
        size_t quotes = line.start[0] == '"' || line.start[0] == '\'';
        size_t end = quotes;
        while (end < line.length && (quotes ? line.start[end] != line.start[0]
                                            : line.start[end] != ' ' && line.start[end] != '\t'))
            end++;
        if (quotes && end == line.length)
            return -1;
        fields[count++] = (struct smw_word){line.start + quotes, end - quotes};
        line = smw_trimmed(line.start + end + quotes, line.length - end - quotes);
    }
    return count;
}

/* `k<float, 256>` with no quotes would pass as a kernel and a binary, and match nothing. */
static bool is_cut_at_a_blank(struct smw_word field)
{
    return field.length && field.start[field.length - 1] == ',';
}

static bool parse_line(struct smw_rules *rules, struct smw_word line, struct smw_text *why)
{
    struct smw_word fields[4] = {{0}};
    int count = split(line, fields, SMW_COUNT(fields));
    if (count == 0)
        return true;
    struct smw_suppressed named = {smw_codes_named(fields[0]), smw_diff_kinds_named(fields[0])};
    if (smw_word_is(fields[0], "*"))
        named = (struct smw_suppressed){~(smw_codes)0, ~0U};
    if (count < 0)
        smw_text_add(why, "a quote is not closed");
    else if (!named.codes && !named.kinds)
        say_unknown_code(why, fields[0], true);
    else if (!fields[1].length)
        smw_text_add(why, "the kernel is missing; write * for any");
    else if (count > 3 || is_cut_at_a_blank(fields[1]))
        smw_text_add(why, "too many fields; put a name with spaces in quotes");
    else
        return add_rule(rules, (struct smw_rule){.suppressed = named}, fields[1], fields[2]);
    return false;
}

/* The end of the glob's longest run of plain text, before any bracket. It can be empty. */
static struct smw_word piece_of(const char *glob)
{
    struct smw_word longest = {glob, 0};
    for (size_t length;; glob += length + 1) {
        length = strcspn(glob, "*?[\\");
        if (length > longest.length)
            longest = (struct smw_word){glob, length};
        if (glob[length] != '*' && glob[length] != '?')
            break;
    }
    size_t excess = longest.length > LONGEST_PIECE ? longest.length - LONGEST_PIECE : 0;
    return (struct smw_word){longest.start + excess, longest.length - excess};
}

static bool index_rules(struct smw_rules *rules)
{
    bool is_whole = (rules->links = calloc(rules->count + 1, sizeof *rules->links));
    for (size_t i = 0; is_whole && i < rules->count; i++) {
        struct smw_word piece = piece_of(rules->items[i].kernel_glob);
        rules->links[i].rule = &rules->items[i];
        rules->piece_lengths |= 1U << piece.length;
        is_whole = smw_table_add(&rules->by_piece, &rules->links[i].link,
                                 smw_hash_bytes(0, piece.start, piece.length));
    }
    return is_whole;
}

bool smw_parse_suppressions(struct smw_rules *rules, const char *text, size_t length,
                            struct smw_text *why)
{
    if (memchr(text, '\0', length)) {
        smw_text_add(why, "the file is UTF-16 or binary; save it as UTF-8");
        return false;
    }
    const char *end = text + length;
    for (int number = 1; text < end; number++) {
        /* On any line, since files get joined with cat. */
        if (end - text >= 3 && memcmp(text, SMW_BYTE_ORDER_MARK, 3) == 0)
            text += 3;
        struct smw_word line = {text, 0};
        for (; text < end && *text != '\n' && *text != '\r'; text++)
            line.length++;
        size_t start = why->length;
        smw_text_addf(why, "line %d: ", number);
        if (!parse_line(rules, line, why))
            return false;
        smw_text_cut(why, start);
        text += end - text >= 2 && memcmp(text, "\r\n", 2) == 0 ? 2 : text < end;
    }
    return index_rules(rules);
}

/* A bare number up to 100 is a percentage. */
static bool parse_amount(struct smw_word amount, struct smw_rule *rule)
{
    bool has_sign = amount.length && amount.start[amount.length - 1] == '%';
    int64_t percent;
    rule->percent = -1;
    if (smw_parse_integer(smw_trimmed(amount.start, amount.length - has_sign), 0, 100, &percent))
        rule->percent = (int)percent;
    return rule->percent >= 0 || (smw_parse_size(amount, &rule->bytes) && rule->bytes % 1024 == 0);
}

bool smw_parse_carveouts(struct smw_rules *rules, const char *text, struct smw_text *why)
{
    for (size_t length; *text; text += length + (text[length] == ';')) {
        length = strcspn(text, ";");
        struct smw_word item = smw_trimmed(text, length);
        if (!item.length)
            continue;
        const char *equals = memrchr(item.start, '=', item.length);
        size_t before = equals ? (size_t)(equals - item.start) : 0;
        struct smw_rule rule = {0};
        if (!before || !parse_amount(smw_trimmed(equals + 1, item.length - before - 1), &rule)) {
            smw_text_addf(why, "'%.*s' %s", (int)item.length, item.start,
                          before ? "gives neither 0 to 100 percent nor a whole number of KiB"
                                 : "lacks the KERNEL= part; write *= for any kernel");
            return false;
        }
        if (!add_rule(rules, rule, smw_trimmed(item.start, before), (struct smw_word){0}))
            return false;
    }
    return rules->count;
}

/* A name that is pasted whole matches, whatever glob characters it has. */
static bool fits(const char *glob, const char *name)
{
    return name && (strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0);
}

/* A glob with slashes, such as pkg/_C.so, is also tried on that many of the path's last parts. */
static bool fits_path(const char *glob, const char *path)
{
    const char *parts = smw_base_name(path);
    for (const char *slash = glob; (slash = strchr(slash, '/')) && parts > path; slash++) {
        const char *before = memrchr(path, '/', (size_t)(parts - 1 - path));
        parts = before ? before + 1 : path;
    }
    return fits(glob, path) || fits(glob, smw_base_name(path)) || fits(glob, parts);
}

bool smw_rule_matches(const struct smw_rule *rule, const struct smw_kernel_record *kernel)
{
    if (rule->binary_glob && !fits_path(rule->binary_glob, kernel->binary ? kernel->binary : ""))
        return false;
    if (!kernel->name)
        return fits(rule->kernel_glob, "");
    /* The short name can have lost template arguments that the glob is about. */
    struct smw_text source_name = {0};
    smw_add_source_name(&source_name, kernel->name);
    bool matches =
        fits(rule->kernel_glob, kernel->short_name) || fits(rule->kernel_glob, source_name.data) ||
        fits(rule->kernel_glob, kernel->name) || fits(rule->kernel_glob, kernel->mangled);
    smw_text_free(&source_name);
    return matches;
}

bool smw_name_has(const struct smw_kernel_record *kernel, const char *pattern)
{
    return (kernel->name && strstr(kernel->name, pattern)) ||
           (kernel->mangled && strstr(kernel->mangled, pattern)) ||
           smw_rule_matches(&(struct smw_rule){.kernel_glob = (char *)pattern}, kernel);
}

static void try_piece(const struct smw_rules *rules, const struct smw_kernel_record *kernel,
                      struct smw_word piece, struct smw_suppressed *found)
{
    uint64_t hash = smw_hash_bytes(0, piece.start, piece.length);
    const struct smw_rule_link *link;
    SMW_TABLE_FOR_HASH (link, &rules->by_piece, hash) {
        struct smw_suppressed own = link->rule->suppressed;
        bool adds_any = own.codes & ~found->codes || own.kinds & ~found->kinds;
        if (adds_any && smw_rule_matches(link->rule, kernel))
            *found = (struct smw_suppressed){found->codes | own.codes, found->kinds | own.kinds};
    }
}

struct smw_suppressed smw_suppressed_for(const struct smw_rules *rules,
                                         const struct smw_kernel_record *kernel)
{
    struct smw_suppressed found = {0};
    if (!rules->count)
        return found;
    try_piece(rules, kernel, (struct smw_word){"", 0}, &found);
    struct smw_text source_name = {0};
    smw_add_source_name(&source_name, kernel->name ? kernel->name : "");
    const char *names[] = {kernel->short_name, source_name.data, kernel->name, kernel->mangled};
    for (size_t i = 0; i < SMW_COUNT(names); i++) {
        size_t size = names[i] ? strlen(names[i]) : 0;
        for (size_t length = 1; length <= LONGEST_PIECE; length++)
            for (size_t at = 0; rules->piece_lengths >> length & 1 && at + length <= size; at++)
                try_piece(rules, kernel, (struct smw_word){names[i] + at, length}, &found);
    }
    smw_text_free(&source_name);
    return found;
}
