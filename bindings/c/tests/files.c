// Tests saves and replays.
#include "harness.h"

static void a_loaded_save_plays_on_as_its_match_did(void) {
    Text path = work_path("größe.replay");
    Match duel = open_duel("{}");
    uint64_t engineer = unit_at(duel.handle, 16, 54).id;
    uint32_t number;
    OK(phalanx_order(duel.handle, "Move", &engineer, 1, "{\"to\": [16, 70]}", &number));
    play_until(&duel, 20);
    uint64_t saved_hash = hash_of(duel.handle);
    OK(phalanx_save(duel.handle, path.text));
    Text event;
    while (!take_event(duel.handle, "\"type\":\"save", &event)) {
        advance(&duel, 0);
        rest();
    }
    HAS(event.text, "\"type\":\"saved\"");

    Match loaded = open_match(PHALANX_ORIGIN_SAVE, path.text, "{}");
    CHECK(tick_of(loaded.handle) == 20 && hash_of(loaded.handle) == saved_hash);
    play_until(&duel, 60);
    play_until(&loaded, 60);
    CHECK(hash_of(loaded.handle) == hash_of(duel.handle) && hash_of(duel.handle) != saved_hash);
    OK(phalanx_close(duel.handle));
    OK(phalanx_close(loaded.handle));
}

static void closing_writes_a_save_that_no_poll_has_followed(void) {
    Text path = work_path("last.replay");
    Match duel = open_duel("{}");
    play_until(&duel, 5);
    OK(phalanx_save(duel.handle, path.text));
    OK(phalanx_close(duel.handle));

    Match loaded = open_match(PHALANX_ORIGIN_SAVE, path.text, "{}");
    CHECK(tick_of(loaded.handle) == 5);
    OK(phalanx_close(loaded.handle));
}

static void a_save_into_a_missing_folder_fails_by_an_event(void) {
    Match duel = open_duel("{}");
    OK(phalanx_save(duel.handle, work_path("missing/save.replay").text));
    HAS(play_until_event(&duel, "\"type\":\"save").text, "save_failed");
    OK(phalanx_close(duel.handle));
}

static void a_replay_plays_to_its_hash_and_can_be_wound(void) {
    Text path = work_path("duel.replay");
    const char *run[] = {"run", "duel", "--bot", "rush", "--ticks", "150", "--record", path.text, "--json", NULL};
    uint64_t last_hash = hash_in(finish_program(start_program(run)).text);
    Match replay = open_match(PHALANX_ORIGIN_REPLAY, path.text, "{}");
    play_until(&replay, 40);
    uint64_t early_hash = hash_of(replay.handle);
    play_until(&replay, 150);
    CHECK(hash_of(replay.handle) == last_hash);

    OK(phalanx_pause(replay.handle));
    OK(phalanx_seek(replay.handle, 40));
    advance(&replay, TICK_NANOSECONDS);
    CHECK(tick_of(replay.handle) == 40 && hash_of(replay.handle) == early_hash);
    OK(phalanx_seek(replay.handle, UINT32_MAX));
    advance(&replay, TICK_NANOSECONDS);
    CHECK(tick_of(replay.handle) == 150 && hash_of(replay.handle) == last_hash);

    uint16_t player;
    uint32_t number;
    OK(phalanx_player(replay.handle, &player));
    CHECK(player == PHALANX_NO_PLAYER);
    GIVES(PHALANX_ERROR_NOT_NOW, phalanx_order(replay.handle, "Stop", NULL, 0, "{}", &number));
    GIVES(PHALANX_ERROR_NOT_NOW, phalanx_resign(replay.handle));
    GIVES(PHALANX_ERROR_NOT_NOW, phalanx_save(replay.handle, path.text));
    OK(phalanx_close(replay.handle));
}

void test_files(void) {
    RUN(a_loaded_save_plays_on_as_its_match_did);
    RUN(closing_writes_a_save_that_no_poll_has_followed);
    RUN(a_save_into_a_missing_folder_fails_by_an_event);
    RUN(a_replay_plays_to_its_hash_and_can_be_wound);
}
