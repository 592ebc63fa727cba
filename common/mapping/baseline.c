#include "common/mapping/baseline.h"

#include "common/base/file.h"
#include "common/config/node.h"

#include <dirent.h>
#include <inttypes.h>

struct versioned {
    struct text name;
    int64_t version; /* 0 if none is written */
};

static struct versioned split_version(struct text spelling)
{
    struct text rest = spelling;
    struct versioned versioned = {.name = text_cut(&rest, '@')};
    bool numbered = text_to_integer(rest, &versioned.version) && versioned.version > 0;
    return numbered ? versioned : (struct versioned){.name = spelling};
}

/* The name without the ending that a mapping has; empty if it has none. */
static struct text stem_of(const char *file)
{
    static const char *const endings[] = {".yaml", ".yml", ".json", ".lua", NULL};
    for (const char *const *ending = endings; *ending; ending++)
        if (text_ends_with(text_of(file), *ending))
            return (struct text){file, strlen(file) - strlen(*ending)};
    return (struct text){0};
}

bool baseline_is_script(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && strcasecmp(ending, ".lua") == 0;
}

const char *baseline_find(struct arena *arena, const char *connector_folder, const char *name, struct error *error)
{
    const char *folder = arena_format(arena, "%s/mappings", connector_folder);
    struct versioned wanted = split_version(text_of(name));
    struct nearest nearest = {.wanted = name};
    const char *found = NULL;
    int64_t newest = 0;
    DIR *files = opendir(folder);
    for (const struct dirent *file; files && (file = readdir(files));) {
        struct versioned offered = split_version(stem_of(file->d_name));
        int64_t version = offered.version ? offered.version : 1;
        if (offered.name.length)
            nearest_offer(&nearest, arena_string(arena, offered.name));
        if (!offered.name.length || !text_equal(offered.name, wanted.name))
            continue;
        if (wanted.version ? version == wanted.version : version > newest)
            found = arena_format(arena, "%s/%s", folder, file->d_name);
        newest = version > newest ? version : newest;
    }
    if (files)
        closedir(files);
    if (!found && newest)
        error_format(error, "there is no baseline %s in %s; the newest version is %" PRId64, name, folder, newest);
    else if (!found)
        error_format(error, "there is no baseline %s in %s%s", name, folder, nearest_advice(&nearest, arena));
    return found;
}

const char *baseline_resolve(struct arena *arena, const char *neighbour, const char *reference, struct error *error)
{
    const char *path = file_beside(arena, neighbour ? neighbour : "", reference);
    const char *slash = strrchr(reference, '/');
    if (!slash || stem_of(reference).length || file_exists(path))
        return path;
    const char *connector = arena_string(arena, (struct text){reference, (size_t)(slash - reference)});
    bool shipped = !strpbrk(connector, "./");
    const char *folder = shipped ? file_shipped(arena, arena_format(arena, "connectors/%s", connector))
                                 : file_beside(arena, neighbour ? neighbour : "", connector);
    if (shipped && !file_exists(folder)) {
        error_format(error, "%s is not a file, and no connector called \"%s\" ships with syncline", path, connector);
        return NULL;
    }
    return baseline_find(arena, folder, slash + 1, error);
}
