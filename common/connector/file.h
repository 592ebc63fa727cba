/* A datatype's `file`, which says where a record's file is, and the writes that take one as {file}. */
#pragma once

#include "common/bus/envelope.h"
#include "common/connector/template.h"
#include "common/http/multipart.h"

enum { FILE_LONGEST_URL = 8192, FILE_LONGEST_NAME = 1024 };

#define USES_FILES (USES(FILE) | USES(FILE_FACT))

struct file_source {
    struct request request; /* of the download: only its headers are declared */
    const struct node *url_node, *name_node, *version_node;
    const struct node *origins_node;
    int64_t largest_mb;

    const struct template *url, *name, *version;
    struct strings origins;
};

extern const struct section file_section;

void file_prepare(struct loader *loader, const struct datatype *datatype, struct file_source *file);

/* Checks where a prepared request has {file}. `body` is what its body was compiled from. */
void file_check_request(struct loader *loader, const struct request *request, const struct node *body);

/* The file of a raw record; its URL is empty if there is none. One that is too long is cut just past the limit. */
struct file_reference file_of_record(const struct datatype *datatype, struct arena *arena, struct doc *record);

/* Whether the datatype's files may be downloaded from the origin of that URL. */
bool file_origin_is_declared(const struct datatype *datatype, struct text url);

static inline bool request_takes_file(const struct request *request)
{
    return request->placeholders & USES(FILE);
}

/* Whether its request, or one of `apart`, has {file}. False for NULL. */
bool writing_takes_file(const struct writing *writing);
bool datatype_takes_file(const struct datatype *datatype);

/* Those of the changes, at their top level, that the writing would send; NULL if there are none. */
struct doc *writing_sent_fields(const struct writing *writing, struct arena *arena, struct doc *changes);

/* Sets {file}, if there is content, and {file.name}, {file.type} and {file.size}. */
void file_fill(struct filling *filling, struct arena *arena, const struct upload *file);
