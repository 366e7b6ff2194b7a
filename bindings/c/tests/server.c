// Tests a live match of two clients, on a server on loopback.
#include "harness.h"

typedef struct {
    PhalanxMatch ada;
    PhalanxMatch bob;
} Clients;

static void poll_both(Clients clients) {
    OK(phalanx_poll(clients.ada));
    OK(phalanx_poll(clients.bob));
    rest();
}

static Text await_event(Clients clients, PhalanxMatch match, const char *part) {
    Text event;
    while (!take_event(match, part, &event)) {
        poll_both(clients);
    }
    return event;
}

static void await_status(Clients clients, PhalanxMatch match, const char *part) {
    while (!strstr(status_of(match).text, part)) {
        poll_both(clients);
    }
}

static PhalanxMatch join(const char *invite, const char *options) {
    PhalanxMatch match;
    Text event;
    OK(phalanx_open(PHALANX_ORIGIN_SERVER, invite, options, &match));
    while (!take_event(match, "\"type\":\"loaded\"", &event)) {
        OK(phalanx_poll(match));
        rest();
    }
    return match;
}

static void a_wrong_token_is_turned_away(Text invite) {
    char *last = invite.text + strlen(invite.text) - 1;
    *last = *last == '0' ? '1' : '0';
    PhalanxMatch match;
    PhalanxCode code;
    OK(phalanx_open(PHALANX_ORIGIN_SERVER, invite.text, "{}", &match));
    while ((code = phalanx_poll(match)) == PHALANX_OK) {
        rest();
    }
    GIVES(PHALANX_ERROR_CONNECTION, code);
    OK(phalanx_close(match));
}

static void use_the_lobby(Clients clients) {
    HAS(status_of(clients.ada).text, "\"phase\":\"lobby\"");
    OK(phalanx_set_name(clients.ada, "Ædda"));
    await_status(clients, clients.bob, "\"name\":\"Ædda\"");
    OK(phalanx_set_team(clients.ada, 999));
    HAS(await_event(clients, clients.ada, "\"type\":\"denied\"").text, "team");

    OK(phalanx_chat(clients.ada, "a secret", true));
    OK(phalanx_chat(clients.ada, "viel Glück", false));
    HAS(await_event(clients, clients.ada, "a secret").text, "\"to_team\":true");
    HAS(await_event(clients, clients.bob, "\"type\":\"chat\"").text, "viel Glück");

    OK(phalanx_set_ready(clients.ada, true));
    await_status(clients, clients.ada, "\"phase\":\"running\"");
}

static void play(Clients clients) {
    uint64_t engineer = unit_at(clients.ada, 16, 54).id;
    uint32_t number;
    OK(phalanx_order(clients.ada, "Move", &engineer, 1, "{\"to\": [16, 70]}", &number));
    await_event(clients, clients.ada, "order_applied");
    PhalanxPose seen_by_bob = {0};
    while (seen_by_bob.y < 55) {
        poll_both(clients);
        OK(phalanx_pose(clients.bob, engineer, &seen_by_bob));
    }

    OK(phalanx_pause(clients.ada));
    await_status(clients, clients.bob, "\"phase\":\"paused\"");
    OK(phalanx_resume(clients.ada));
    await_status(clients, clients.bob, "\"phase\":\"running\"");
    GIVES(PHALANX_ERROR_NOT_NOW, phalanx_set_speed(clients.ada, 2));
    OK(phalanx_resign(clients.bob));
}

static void two_clients_and_the_server_end_with_one_hash(void) {
    Text data = work_path("server");
    const char *serve[] = {
        "serve",  "duel",    "--listen",  "127.0.0.1:0", "--api",  "127.0.0.1:0",
        "--data", data.text, "--no-http", "--once",      "--json", NULL,
    };
    Program server = start_program(serve);
    Text invite = string_in(read_line(server).text, "invite");
    a_wrong_token_is_turned_away(invite);

    Clients clients;
    clients.ada = join(invite.text, "{\"ready\": false}");
    clients.bob = join(invite.text, "{\"reveal\": true, \"background\": true}");
    use_the_lobby(clients);
    play(clients);

    HAS(await_event(clients, clients.ada, "\"type\":\"ended\"").text, "\"winners\":[0]");
    await_event(clients, clients.bob, "\"type\":\"ended\"");
    uint64_t hash = hash_of(clients.ada);
    CHECK(hash_of(clients.bob) == hash);
    OK(phalanx_close(clients.ada));
    OK(phalanx_close(clients.bob));
    Text summary = finish_program(server);
    CHECK(hash_in(summary.text) == hash);
    HAS(summary.text, "\"desyncs\":0");
}

void test_server(void) {
    RUN(two_clients_and_the_server_end_with_one_hash);
}
