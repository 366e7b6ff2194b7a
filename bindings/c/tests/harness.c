// See harness.h.
#include "harness.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: failed: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

void check_code(const char *file, int line, const char *call, PhalanxCode wanted, PhalanxCode code) {
    if (code != wanted) {
        fail(file, line, "%s gave %d, not %d; the last error is: %s", call, code, wanted, phalanx_error_message());
    }
}

void check_has(const char *file, int line, const char *text, const char *part) {
    if (!strstr(text, part)) {
        fail(file, line, "there is no `%s` in: %s", part, text);
    }
}

Match open_match(uint32_t origin, const char *source, const char *options) {
    Match match = {0};
    OK(phalanx_open(origin, source, options, &match.handle));
    advance(&match, 0);
    return match;
}

Match open_duel(const char *options) {
    return open_match(PHALANX_ORIGIN_SCENARIO, "duel", options);
}

void advance(Match *match, uint64_t nanoseconds) {
    match->now += nanoseconds;
    OK(phalanx_poll_at(match->handle, match->now));
}

void play_until(Match *match, uint32_t tick) {
    // Half a tick can't step over one.
    while (tick_of(match->handle) < tick) {
        advance(match, TICK_NANOSECONDS / 2);
    }
    CHECK(tick_of(match->handle) == tick);
}

Text play_until_event(Match *match, const char *part) {
    Text event;
    while (!take_event(match->handle, part, &event)) {
        advance(match, TICK_NANOSECONDS);
    }
    return event;
}

bool take_event(PhalanxMatch match, const char *part, Text *event) {
    size_t count;
    do {
        OK(phalanx_next_event(match, event->text, TEXT_BYTES, &count));
    } while (count > 0 && !strstr(event->text, part));
    return count > 0;
}

uint32_t tick_of(PhalanxMatch match) {
    uint32_t tick;
    OK(phalanx_tick(match, &tick));
    return tick;
}

uint64_t hash_of(PhalanxMatch match) {
    uint64_t hash;
    OK(phalanx_hash(match, &hash));
    return hash;
}

Text status_of(PhalanxMatch match) {
    Text status;
    size_t count;
    OK(phalanx_status(match, status.text, TEXT_BYTES, &count));
    CHECK(count == strlen(status.text) + 1);
    return status;
}

PhalanxPose unit_at(PhalanxMatch match, float x, float y) {
    uint64_t id;
    PhalanxPose pose;
    OK(phalanx_pick_point(match, x, y, 1, &id));
    OK(phalanx_pose(match, id, &pose));
    CHECK(id != PHALANX_NO_ID && pose.id == id);
    return pose;
}

Text string_in(const char *json, const char *key) {
    char opening[64];
    snprintf(opening, sizeof opening, "\"%s\":\"", key);
    HAS(json, opening);
    const char *start = strstr(json, opening) + strlen(opening);
    Text value;
    snprintf(value.text, TEXT_BYTES, "%.*s", (int)strcspn(start, "\""), start);
    return value;
}

uint64_t hash_in(const char *json) {
    return strtoull(string_in(json, "hash").text, NULL, 16);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    if (!value) {
        fail(__FILE__, __LINE__, "%s is not set; .ci/c runs these tests", name);
    }
    return value;
}

Text work_path(const char *name) {
    Text path;
    snprintf(path.text, TEXT_BYTES, "%s/%s", variable("WORK"), name);
    return path;
}

void rest(void) {
    usleep(1000);
}

Program start_program(const char *const *arguments) {
    const char *command[32] = {variable("PHALANX")};
    for (size_t index = 0; arguments[index]; index++) {
        CHECK(index + 2 < COUNT(command));
        command[index + 1] = arguments[index];
    }
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t id = fork();
    CHECK(id >= 0);
    if (id == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execv(command[0], (char *const *)command);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    return (Program){id, fdopen(ends[0], "r")};
}

Text read_line(Program program) {
    Text line;
    CHECK(fgets(line.text, TEXT_BYTES, program.output));
    return line;
}

Text finish_program(Program program) {
    Text line = read_line(program);
    while (fgets(line.text, TEXT_BYTES, program.output)) {
    }
    fclose(program.output);
    int status;
    CHECK(waitpid(program.id, &status, 0) == program.id && status == 0);
    return line;
}
