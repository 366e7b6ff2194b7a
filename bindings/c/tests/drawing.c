// Tests what a renderer reads: poses, picking, the ground and the fog.
#include <math.h>

#include "harness.h"

enum { DUEL_ARMY = 15, DUEL_COLUMNS = 128, DUEL_ROWS = 96 };

static size_t count_poses_of(PhalanxMatch match, uint16_t player) {
    PhalanxPose poses[MOST_UNITS];
    size_t count;
    OK(phalanx_poses(match, poses, COUNT(poses), &count));
    size_t owned = 0;
    for (size_t index = 0; index < count; index++) {
        PhalanxPose alone;
        OK(phalanx_pose(match, poses[index].id, &alone));
        CHECK(memcmp(&alone, &poses[index], sizeof alone) == 0);
        owned += poses[index].player == player;
    }
    return owned;
}

static void the_poses_leave_out_what_the_fog_hides(void) {
    Match fogged = open_duel("{}");
    Match revealed = open_duel("{\"reveal\": true}");
    CHECK(count_poses_of(fogged.handle, 0) == DUEL_ARMY);
    CHECK(count_poses_of(fogged.handle, 1) == 0);
    CHECK(count_poses_of(revealed.handle, 1) == DUEL_ARMY);

    PhalanxPose hidden;
    OK(phalanx_pose(fogged.handle, unit_at(revealed.handle, 112, 48).id, &hidden));
    CHECK(hidden.id == PHALANX_NO_ID);
    OK(phalanx_close(fogged.handle));
    OK(phalanx_close(revealed.handle));
}

static void a_pose_moves_evenly_between_two_ticks(void) {
    Match duel = open_duel("{}");
    uint64_t engineer = unit_at(duel.handle, 16, 54).id;
    uint32_t number;
    OK(phalanx_order(duel.handle, "Move", &engineer, 1, "{\"to\": [16, 64]}", &number));
    play_until(&duel, 20);

    PhalanxPose frames[3];
    for (size_t frame = 0; frame < COUNT(frames); frame++) {
        advance(&duel, TICK_NANOSECONDS / 8);
        CHECK(tick_of(duel.handle) == 20);
        OK(phalanx_pose(duel.handle, engineer, &frames[frame]));
    }
    float step = frames[1].y - frames[0].y;
    CHECK(step > 0.005f && fabsf(frames[2].y - frames[1].y - step) < 0.001f);
    CHECK(frames[0].flags == PHALANX_POSE_MARCHING && fabsf(frames[0].facing - (float)M_PI_2) < 0.3f);
    OK(phalanx_close(duel.handle));
}

static void a_point_picks_a_unit_only_within_the_slack(void) {
    Match duel = open_duel("{}");
    PhalanxPose engineer = unit_at(duel.handle, 16, 54);
    uint64_t id;
    OK(phalanx_pick_point(duel.handle, 16, 54 + engineer.radius + 2, 1, &id));
    CHECK(id == PHALANX_NO_ID);
    OK(phalanx_pick_point(duel.handle, 16, 54 + engineer.radius + 2, 3, &id));
    CHECK(id == engineer.id);
    OK(phalanx_close(duel.handle));
}

static void a_box_picks_by_area_and_by_owner(void) {
    Match duel = open_duel("{\"reveal\": true}");
    uint64_t ids[MOST_UNITS];
    size_t count;
    OK(phalanx_pick_box(duel.handle, WHOLE_MAP, PHALANX_ANY_OWNER, ids, COUNT(ids), &count));
    CHECK(count == 2 * DUEL_ARMY);
    OK(phalanx_pick_box(duel.handle, WHOLE_MAP, 1, ids, COUNT(ids), &count));
    CHECK(count == DUEL_ARMY);
    OK(phalanx_pick_box(duel.handle, (PhalanxArea){17, 55, 15, 53}, 0, ids, COUNT(ids), &count));
    CHECK(count == 1 && ids[0] == unit_at(duel.handle, 16, 54).id);
    OK(phalanx_close(duel.handle));
}

static void the_terrain_has_a_tile_for_each_of_the_map(void) {
    Match duel = open_duel("{}");
    PhalanxMapSize size;
    OK(phalanx_map_size(duel.handle, &size));
    CHECK(size.columns == DUEL_COLUMNS && size.rows == DUEL_ROWS && size.tile_size == 1);

    uint8_t tiles[DUEL_ROWS * DUEL_COLUMNS];
    size_t count;
    OK(phalanx_terrain(duel.handle, tiles, COUNT(tiles), &count));
    CHECK(count == COUNT(tiles));
    // The map is not all of one terrain, and is the same when it is turned by half a circle.
    CHECK(memcmp(tiles, tiles + 1, count - 1) != 0);
    for (size_t index = 0; index < count; index++) {
        CHECK(tiles[index] == tiles[count - 1 - index]);
    }
    OK(phalanx_close(duel.handle));
}

static void the_fog_is_clear_at_the_players_base_and_not_at_the_enemys(void) {
    Match duel = open_duel("{}");
    uint8_t cells[DUEL_ROWS / 2][DUEL_COLUMNS / 2];
    OK(phalanx_fog(duel.handle, WHOLE_MAP, DUEL_COLUMNS / 2, (uint8_t *)cells, sizeof cells));
    CHECK(cells[48 / 2][16 / 2] == 255 && cells[48 / 2][112 / 2] == 0);
    OK(phalanx_close(duel.handle));
}

void test_drawing(void) {
    RUN(the_poses_leave_out_what_the_fog_hides);
    RUN(a_pose_moves_evenly_between_two_ticks);
    RUN(a_point_picks_a_unit_only_within_the_slack);
    RUN(a_box_picks_by_area_and_by_owner);
    RUN(the_terrain_has_a_tile_for_each_of_the_map);
    RUN(the_fog_is_clear_at_the_players_base_and_not_at_the_enemys);
}
