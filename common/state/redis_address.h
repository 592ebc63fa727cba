/* The parts of a Redis URL. Parsing one registers its password as a secret. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

struct redis_address {
    const char *socket; /* or else host and port */
    const char *host;
    int port;
    int database;
    const char *user;
    const char *password;
    const char *shown; /* for messages */
};

bool redis_address_parse(struct arena *arena, const char *url, struct redis_address *address, struct error *error);
