// Tests local matches of the standard game: time, orders, requests and state.
#include <math.h>

#include "harness.h"

static void a_match_ends_with_the_hash_of_an_offline_run(void) {
    const char *run[] = {"run", "duel", "--bot", "idle", "--ticks", "90", "--seed", "7", "--json", NULL};
    uint64_t hash = hash_in(finish_program(start_program(run)).text);
    Match duel = open_duel("{\"seed\": 7, \"tick_limit\": 90}");
    bool is_over = true;
    OK(phalanx_is_over(duel.handle, &is_over));
    CHECK(!is_over);

    CHECK(hash_in(play_until_event(&duel, "\"type\":\"ended\"").text) == hash);
    OK(phalanx_is_over(duel.handle, &is_over));
    CHECK(is_over && tick_of(duel.handle) == 90 && hash_of(duel.handle) == hash);
    OK(phalanx_close(duel.handle));
}

static void the_systems_clock_moves_a_match_in_the_background(void) {
    PhalanxMatch match;
    uint32_t tick = 0;
    OK(phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", "{\"background\": true}", &match));
    FAILS(PHALANX_ERROR_NOT_NOW, "not been loaded", phalanx_tick(match, &tick));
    while (phalanx_tick(match, &tick) != PHALANX_OK || tick < 3) {
        OK(phalanx_poll(match));
        rest();
    }
    CHECK(unit_at(match, 16, 48).player == 0);
    OK(phalanx_close(match));
}

static void the_speed_multiplies_the_ticks(void) {
    Match duel = open_duel("{}");
    OK(phalanx_set_speed(duel.handle, 4));
    advance(&duel, 0);
    // A poll may leave ticks undone on a busy machine, but never its first.
    for (int frame = 0; frame < 8 * 30; frame++) {
        advance(&duel, TICK_NANOSECONDS / 8);
    }
    CHECK(tick_of(duel.handle) >= 119 && tick_of(duel.handle) <= 121);
    OK(phalanx_close(duel.handle));
}

static void an_order_moves_its_unit_and_a_refusal_has_the_next_number(void) {
    Match duel = open_duel("{\"reveal\": true}");
    uint64_t engineer = unit_at(duel.handle, 16, 54).id;
    uint64_t enemy = unit_at(duel.handle, 112, 42).id;
    uint32_t number;
    OK(phalanx_order(duel.handle, "Move", &engineer, 1, "{\"to\": [16, 60]}", &number));
    CHECK(number == 0);
    HAS(play_until_event(&duel, "order_applied").text, "\"order\":0");
    OK(phalanx_order(duel.handle, "Move", &enemy, 1, "{\"to\": [16, 60]}", &number));
    CHECK(number == 1);
    HAS(play_until_event(&duel, "order_refused").text, "\"order\":1");

    play_until(&duel, 120);
    CHECK(unit_at(duel.handle, 16, 60).id == engineer);
    OK(phalanx_close(duel.handle));
}

static void a_pause_stops_the_ticks_until_it_is_ended(void) {
    Match duel = open_duel("{}");
    play_until(&duel, 5);
    OK(phalanx_pause(duel.handle));
    play_until_event(&duel, "\"phase\":\"paused\"");
    uint32_t paused_at = tick_of(duel.handle);
    advance(&duel, 5 * TICK_NANOSECONDS);
    CHECK(tick_of(duel.handle) == paused_at);

    OK(phalanx_resume(duel.handle));
    play_until(&duel, paused_at + 5);
    HAS(status_of(duel.handle).text, "\"phase\":\"running\"");
    OK(phalanx_close(duel.handle));
}

static void resigning_lets_the_other_player_win(void) {
    Match duel = open_duel("{\"player\": 1}");
    uint16_t player;
    OK(phalanx_player(duel.handle, &player));
    CHECK(player == 1);
    OK(phalanx_resign(duel.handle));
    HAS(play_until_event(&duel, "\"type\":\"ended\"").text, "\"winners\":[0]");
    OK(phalanx_close(duel.handle));
}

static void the_games_own_events_come_if_they_are_named(void) {
    Match duel = open_duel("{\"autopilot\": \"rush\", \"events\": [\"built\"]}");
    HAS(play_until_event(&duel, "\"type\":\"game\"").text, "\"name\":\"built\"");
    OK(phalanx_close(duel.handle));
}

static void the_scene_the_players_status_and_resources_are_json(void) {
    Match duel = open_duel("{}");
    Text json;
    size_t count;
    OK(phalanx_scene(duel.handle, json.text, TEXT_BYTES, &count));
    HAS(json.text, "\"tick_rate\":30");
    HAS(json.text, "infantry");
    OK(phalanx_player_status(duel.handle, json.text, TEXT_BYTES, &count));
    HAS(json.text, "\"funds\":600");
    OK(phalanx_resource(duel.handle, "accounts", json.text, TEXT_BYTES, &count));
    HAS(json.text, "\"players\":[{");
    OK(phalanx_close(duel.handle));
}

static void a_component_and_its_numbers_agree(void) {
    Match duel = open_duel("{}");
    uint64_t ids[] = {unit_at(duel.handle, 16, 48).id, PHALANX_NO_ID};
    double healths[COUNT(ids)];
    OK(phalanx_numbers(duel.handle, "health", "", ids, COUNT(ids), healths));
    CHECK(healths[0] > 0 && isnan(healths[1]));

    char json[32];
    char wanted[32];
    size_t count;
    OK(phalanx_component(duel.handle, ids[0], "health", json, sizeof json, &count));
    snprintf(wanted, sizeof wanted, "%.0f", healths[0]);
    CHECK(strcmp(json, wanted) == 0);
    OK(phalanx_component(duel.handle, ids[0], "zone", json, sizeof json, &count));
    CHECK(strcmp(json, "null") == 0);
    OK(phalanx_close(duel.handle));
}

void test_local_matches(void) {
    RUN(a_match_ends_with_the_hash_of_an_offline_run);
    RUN(the_systems_clock_moves_a_match_in_the_background);
    RUN(the_speed_multiplies_the_ticks);
    RUN(an_order_moves_its_unit_and_a_refusal_has_the_next_number);
    RUN(a_pause_stops_the_ticks_until_it_is_ended);
    RUN(resigning_lets_the_other_player_win);
    RUN(the_games_own_events_come_if_they_are_named);
    RUN(the_scene_the_players_status_and_resources_are_json);
    RUN(a_component_and_its_numbers_agree);
}
