#include "common/runtime/servers.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/secret.h"
#include "common/state/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a session of its own, so that Ctrl-C reaches syncline alone, which needs its servers to stop cleanly. */
static int spawn_lender(struct servers *servers, const char *script, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int failure = posix_spawn(&servers->lender, script, &actions, &attributes,
                              (char *[]){(char *)script, ".syncline", NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Returns the URL of Redis once the script says that both are ready; NULL if it ends first, having said why. */
static const char *read_addresses(struct servers *servers, FILE *lines)
{
    const char *redis_url = NULL;
    char line[4096];
    while (fgets(line, sizeof line, lines)) {
        struct text rest = text_trim(text_of(line));
        struct text word = text_cut(&rest, ' ');
        if (text_is(word, "ready"))
            return redis_url;
        if (text_is(word, "redis")) {
            redis_url = arena_string(&servers->arena, rest);
            continue;
        }
        const char *name = arena_string(&servers->arena, text_cut(&rest, '='));
        *LIST_ADD(&servers->arena, &servers->kafka) = (struct property){name, arena_string(&servers->arena, rest)};
        if (strstr(name, "password"))
            secret_register(rest);
    }
    return NULL;
}

static const char *borrow_local_servers(struct servers *servers)
{
    const char *script = file_shipped(&servers->arena, "deploy/local-servers");
    int input[2];
    int output[2];
    if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0) {
        log_message("cannot start the local servers: %s", strerror(errno));
        return NULL;
    }
    int failure = spawn_lender(servers, script, input[0], output[1]);
    close(input[0]);
    close(output[1]);
    servers->lifeline = input[1];
    FILE *lines = fdopen(output[0], "r");
    if (failure)
        log_message("cannot run %s: %s", script, strerror(failure));
    const char *redis_url = read_addresses(servers, lines);
    (void)fclose(lines);
    return redis_url;
}

bool servers_open(struct servers *servers, const struct workspace *workspace)
{
    *servers = (struct servers){0};
    (void)signal(SIGPIPE, SIG_IGN);
    LIST_EACH (property, &workspace->kafka)
        *LIST_ADD(&servers->arena, &servers->kafka) = *property;
    const char *redis_url = workspace->redis_url ? workspace->redis_url : borrow_local_servers(servers);
    if (!redis_url)
        return false;
    struct error error;
    servers->redis = redis_open(redis_url, workspace->name, &error);
    servers->misnamed = !servers->redis;
    if (!servers->redis)
        log_message("%s", error.message);
    return servers->redis;
}

bool servers_check_redis(struct servers *servers)
{
    int64_t format = store_format(servers->redis);
    servers->misnamed = format > STORE_FORMAT;
    if (servers->misnamed)
        log_message("the state in Redis has format %" PRId64 ", and this syncline reads up to %d; upgrade it", format,
                    STORE_FORMAT);
    return format >= 0 && !servers->misnamed;
}

void servers_close(struct servers *servers)
{
    redis_close(servers->redis);
    if (servers->lifeline)
        close(servers->lifeline);
    if (servers->lender)
        waitpid(servers->lender, NULL, 0);
    arena_free(&servers->arena);
}
