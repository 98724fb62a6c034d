/* The rows of the settings table, and how each value is parsed. */
#include "watch/settings.h"

static struct smw_word whole(const char *value)
{
    return (struct smw_word){value, strlen(value)};
}

/* The value's place among the words of `choices`, or -1. */
static int choice(const char *value, const char *choices)
{
    struct smw_word word;
    for (int index = 0; smw_next_word(&choices, &word); index++) {
        char name[16] = "";
        memcpy(name, word.start, word.length);
        if (smw_word_is(whole(value), name))
            return index;
    }
    return -1;
}

static bool parse_switch(const char *value, bool *on)
{
    int index = choice(value, "0 1 off on no yes false true");
    *on = index % 2 == 1;
    return index >= 0;
}

/* The first '%' that is not part of %p, %h, %r or %%; NULL if there is none. */
static const char *bad_placeholder(const char *pattern)
{
    for (; (pattern = strchr(pattern, '%')); pattern += 2)
        if (!pattern[1] || !strchr("phr%", pattern[1]))
            return pattern;
    return NULL;
}

static bool parse_log(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    settings->log_target = (enum smw_log_target)(choice(value, "stderr off") + 1);
    settings->log_pattern = value;
    const char *bad = bad_placeholder(value);
    if (bad)
        smw_text_addf(why, "%.2s is no placeholder; write %%%% for a percent sign", bad);
    else if (value[strlen(value) - 1] == '/')
        smw_text_add(why, "that is a folder; add a name such as smemwatch.%p.jsonl");
    return !why->length;
}

static bool parse_log_mode(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    int index = choice(value, "all sync unique");
    settings->log_mode = (enum smw_log_mode)index;
    return index >= 0;
}

static bool parse_log_limit(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    return smw_parse_size(whole(value), &settings->log_limit_bytes);
}

static bool parse_warn(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    int index = choice(value, "note warning error none");
    settings->lowest_printed = (enum smw_severity)index;
    return index >= 0;
}

static bool parse_summary(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    int index = choice(value, "line table none");
    settings->summary = (enum smw_summary_style)index;
    return index >= 0;
}

static smw_codes codes_named(struct smw_word word)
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

static void say_unknown_code(struct smw_text *why, struct smw_word word)
{
    struct smw_nearest nearest = {.word = word};
    smw_nearest_offer(&nearest, "error");
    smw_nearest_offer(&nearest, "warning");
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        smw_nearest_offer(&nearest, smw_code_name(code));
    smw_text_addf(why, "'%.*s' is no finding code (the nearest is %s); the codes are",
                  (int)word.length, word.start, nearest.name);
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        smw_text_addf(why, "%s %s", code ? "," : "", smw_code_name(code));
}

static bool parse_fail_on(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    if (smw_word_is(whole(value), "none"))
        return true;
    for (struct smw_word word; smw_next_word(&value, &word);) {
        if (!codes_named(word)) {
            say_unknown_code(why, word);
            return false;
        }
        settings->fail_on |= codes_named(word);
    }
    return settings->fail_on;
}

static bool parse_action(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    int index = choice(value, "exit abort defer");
    settings->action = (enum smw_policy_action)index;
    return index >= 0;
}

static bool parse_exit_code(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    int64_t status = 0;
    bool valid = smw_parse_integer(whole(value), 1, 255, &status);
    settings->exit_code = (int)status;
    return valid;
}

static bool parse_measure(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    return parse_switch(value, &settings->measure);
}

static bool parse_disable(struct smw_settings *settings, const char *value, struct smw_text *why)
{
    (void)why;
    return parse_switch(value, &settings->disabled);
}

const struct smw_setting smw_setting_table[] = {
    {"SMEMWATCH_LOG", "smemwatch.%p.jsonl",
     "a path, which may hold %p (pid), %h (host) and %r (rank); stderr; or off", parse_log},
    {"SMEMWATCH_LOG_MODE", "all", "all, sync or unique", parse_log_mode},
    {"SMEMWATCH_LOG_LIMIT", "256MiB", "a size such as 49152, 0xc000, 48K or 1.5MiB",
     parse_log_limit},
    {"SMEMWATCH_WARN", "note", "note, warning, error or none", parse_warn},
    {"SMEMWATCH_SUMMARY", "line", "line, table or none", parse_summary},
    {"SMEMWATCH_FAIL_ON", NULL, "a list of finding codes, error or warning", parse_fail_on},
    {"SMEMWATCH_ACTION", "exit", "exit, abort or defer", parse_action},
    {"SMEMWATCH_EXIT_CODE", "86", "a number from 1 to 255", parse_exit_code},
    {"SMEMWATCH_MEASURE", "0", "0 or 1", parse_measure},
    {"SMEMWATCH_DISABLE", "0", "0 or 1", parse_disable},
};

const size_t smw_setting_count = SMW_COUNT(smw_setting_table);

_Static_assert(SMW_COUNT(smw_setting_table) <= SMW_MOST_SETTINGS, "raise SMW_MOST_SETTINGS");
