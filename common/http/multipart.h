/* Bodies of the type multipart/form-data. */
#pragma once

#include "common/http/message.h"

/* A file to be sent. */
struct upload {
    struct text name;
    struct text type;
    const struct spool *content; /* NULL leaves it out */
};

/*
 * Writes the body and its Content-Type, with a part for each member of `fields`. An array of scalars repeats its name,
 * any other container is sent as JSON, and null is an empty part. The member whose value is `marker` itself is `file`.
 */
void multipart_write(struct http_request *out, struct arena *arena, const struct doc *fields, const struct doc *marker,
                     const struct upload *file);
