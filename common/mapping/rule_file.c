#include "common/mapping/rule_file.h"

#include "common/mapping/baseline.h"

enum { MOST_BASELINES = 32 };

#define PIPE17_PRE "__PIPE17_PRE_RULE__"
#define PIPE17_POST "__PIPE17_POST_RULE__"

static const struct section ref_section = {
    .title = "a reference",
    .size = sizeof(struct written_ref),
    .shorthand = "from",
    .options = (const struct option[]){
        {OPTION("from", TEXT, struct written_ref, from), .required = true, .help = "The source datatype of the id"},
        {OPTION("to", TEXT, struct written_ref, to), .help = "The target datatype whose id is wanted"},
        {OPTION("optional", BOOLEAN, struct written_ref, optional), .help = "Write the record without it at first"},
        {0},
    }};

#define RULE(key, kind, member) OPTION(key, kind, struct written_rule, member)

static const struct option rule_options[] = {
    {RULE("name", TEXT, name), .help = "What messages call the rule"},
    {RULE("source", NODE, source), .help = "A path or a Lua expression"},
    {RULE("decide", FILE, decide), .help = "A CSV table that serves as the source: conditions, then the result"},
    {RULE("target", TEXT, target), .required = true, .help = "The path to write"},
    {RULE("lookup", NODE, lookup), .help = "Replaces the value: a map, or a CSV table of keys and values"},
    {RULE("default", NODE, if_null), .help = "The value for null, and for absent unless there is a missing"},
    {RULE("missing", NODE, if_absent), .help = "The value for absent, and for null unless there is a default"},
    {RULE("type", CHOICE, type), .choices = conversion_names, .help = "Converts the value, if that keeps its meaning"},
    {RULE("require", BOOLEAN, require), .help = "Makes absent or null an error"},
    {RULE("force", BOOLEAN, force), .help = "Always writes the default"},
    {RULE("enabled", BOOLEAN, enabled), .fallback = "true", .help = "With false, also switches off a baseline's rule"},
    {RULE("ref", SECTION, ref), .section = &ref_section, .help = "Marks the value as another record's id"},
    {RULE("optional", BOOLEAN, optional), .help = "With ref: write the record without it at first"},
    {0},
};

static const struct section rule_section = {
    .title = "a rule", .size = sizeof(struct written_rule), .options = rule_options};

static const struct option file_options[] = {
    {OPTION("extends", NODE, struct rule_file, extends), .help = "A rule file, or a baseline: shopify/order.read@2"},
    {OPTION("settings", SECTION_MAP, struct rule_file, settings), .section = &setting_section,
     .help = "The settings that the mapping uses, which a flow gives"},
    {OPTION("pre", NODE, struct rule_file, pre), .help = "Lua that runs before the rules"},
    {OPTION("post", NODE, struct rule_file, post), .help = "Lua that runs after the rules"},
    {OPTION("mappings", SECTION_LIST, struct rule_file, rules), .section = &rule_section, .help = "The rules"},
    {0},
};

const struct section rule_file_section = {
    .title = "a mapping", .size = sizeof(struct rule_file), .options = file_options};

void rule_claim_problems(struct loader *loader, const char *label, size_t first)
{
    size_t count = loader->problems.count - first;
    const char **problems = ARENA_ARRAY(&loader->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        problems[i] = loader->problems.items[first + i];
    loader->problems.count = first;
    for (size_t i = 0; i < count; i++) {
        const char *end = strstr(problems[i], ": ");
        int place_length = end ? (int)(end + 2 - problems[i]) : 0;
        loader_problem(loader, NULL, "%.*s%s: %s", place_length, problems[i], label, problems[i] + place_length);
    }
}

static const char *text_in(const struct node *rule, const char *key)
{
    const struct node *node = node_get(rule, key);
    return node && node->text.length ? node->text.bytes : NULL;
}

static const char *label_of(struct arena *arena, const struct node *rule)
{
    const char *name = text_in(rule, "name");
    const char *target = text_in(rule, "target");
    name = name ? arena_format(arena, " \"%s\"", name) : "";
    return arena_format(arena, "rule%s%s%s", name, target ? " for " : "", target ? target : "");
}

static struct written_rule read_rule(struct loader *loader, const struct node *node)
{
    size_t first_problem = loader->problems.count;
    struct written_rule *rule = options_read(loader, &rule_section, node);
    rule->label = label_of(&loader->arena, node);
    struct text target = text_trim(text_of(rule->target));
    rule->stage = text_is(target, PIPE17_PRE) ? STAGE_PRE : text_is(target, PIPE17_POST) ? STAGE_POST : STAGE_RULES;
    struct error error = {"the target is empty; \".\" is the whole record"};
    rule->path = target.length ? path_parse_pattern(&loader->arena, target, &error) : NULL;
    if (rule->target && !rule->path)
        loader_problem(loader, origin_of(&rule->origin, "target"), "%s", error.message);
    rule_claim_problems(loader, rule->label, first_problem);
    return *rule;
}

static void add_script(struct arena *arena, struct written_rules *rules, const struct node *node, enum rule_stage stage)
{
    if (node && (node->kind != NODE_NULL || node->cut_by_comment))
        *LIST_ADD(arena, rules) = (struct written_rule){
            .origin = {node->key, node}, .source = node, .enabled = true, .stage = stage, .label = node->key};
}

/* The rules are read one by one, so that each problem can name its rule. */
static struct rule_file *read_file(struct loader *loader, const struct node *root)
{
    struct node rest = *root;
    const struct node *list = node_get(root, "mappings");
    bool listed = list && list->kind == NODE_LIST;
    if (listed) {
        rest.children.count = 0;
        LIST_EACH (child, &root->children)
            if (child != list)
                *LIST_ADD(&loader->arena, &rest.children) = *child;
    }
    struct rule_file *file = options_read(loader, &rule_file_section, &rest);
    file->origin.node = root;
    add_script(&loader->arena, &file->rules, file->pre, STAGE_PRE);
    for (size_t i = 0; listed && i < list->children.count; i++)
        *LIST_ADD(&loader->arena, &file->rules) = read_rule(loader, &list->children.items[i]);
    add_script(&loader->arena, &file->rules, file->post, STAGE_POST);
    if (node_is_scalar(root) || (root->kind == NODE_MAP && !root->children.count))
        loader_problem(loader, root, "a mapping needs \"mappings\", with a list of rules");
    return file;
}

static bool same_target(const struct written_rule *one, const struct written_rule *other)
{
    return one->path && other->path && path_equal(one->path, other->path);
}

/* Adds the custom rules for a baseline rule's target, unless they are in already, and says whether there are any. */
static bool replace(struct arena *arena, struct written_rules *merged, const struct written_rule *old,
                    const struct written_rules *custom)
{
    bool replaced = false;
    LIST_EACH (rule, custom) {
        if (!same_target(rule, old))
            continue;
        replaced = true;
        if (rule->descent != RULE_REPLACES) {
            rule->descent = RULE_REPLACES;
            *LIST_ADD(arena, merged) = *rule;
        }
    }
    return replaced;
}

static struct written_rules merge_rules(struct arena *arena, const struct written_rules *baseline,
                                        const struct written_rules *custom)
{
    struct written_rules merged = {0};
    LIST_EACH (rule, custom)
        rule->descent = RULE_ADDED;
    for (enum rule_stage stage = STAGE_PRE; stage <= STAGE_POST; stage++) {
        LIST_EACH (rule, baseline) {
            rule->descent = RULE_INHERITED;
            if (rule->stage == stage && !replace(arena, &merged, rule, custom))
                *LIST_ADD(arena, &merged) = *rule;
        }
        LIST_EACH (rule, custom)
            if (rule->stage == stage && rule->descent == RULE_ADDED)
                *LIST_ADD(arena, &merged) = *rule;
    }
    return merged;
}

static struct settings merge_settings(struct arena *arena, const struct settings *baseline,
                                      const struct rule_file *custom)
{
    struct settings merged = {0};
    LIST_EACH (setting, baseline)
        if (!node_get(node_get(custom->origin.node, "settings"), setting->origin.name))
            *LIST_ADD(arena, &merged) = *setting;
    LIST_EACH (setting, &custom->settings)
        *LIST_ADD(arena, &merged) = *setting;
    return merged;
}

static const char *baseline_path(struct loader *loader, const struct node *extends, int depth)
{
    struct error error = {"\"extends\" must name one rule file or baseline"};
    const char *path = extends->kind != NODE_STRING
                           ? NULL
                           : baseline_resolve(&loader->arena, extends->file, extends->text.bytes, &error);
    if (!path)
        loader_problem(loader, extends, "%s", error.message);
    else if (baseline_is_script(path))
        loader_problem(loader, extends, "%s is a script, which has no rules to extend", path);
    else if (depth == MOST_BASELINES)
        loader_problem(loader, extends, "\"extends\" makes a cycle: %s comes to extend itself", path);
    else
        return path;
    return NULL;
}

static const struct rule_file *load(struct loader *loader, const char *path, const struct node *named_by, int depth)
{
    static const struct rule_file nothing;
    const struct node *root = node_load(loader, path, named_by, NODE_FILL_VARIABLES);
    if (!root)
        return NULL;
    struct rule_file *file = read_file(loader, root);
    bool extends = file->extends && file->extends->kind != NODE_NULL;
    const char *base_path = extends ? baseline_path(loader, file->extends, depth) : NULL;
    const struct rule_file *baseline = base_path ? load(loader, base_path, file->extends, depth + 1) : NULL;
    baseline = baseline ? baseline : &nothing;
    file->rules = merge_rules(&loader->arena, &baseline->rules, &file->rules);
    file->settings = merge_settings(&loader->arena, &baseline->settings, file);
    return file;
}

const struct rule_file *rule_file_load(struct loader *loader, const char *path, const struct node *named_by)
{
    return load(loader, path, named_by, 0);
}
