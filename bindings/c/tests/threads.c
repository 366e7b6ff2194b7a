// Tests calls from several threads. That one match holds up no other is tested in ffi/src/handles.rs.
#include <pthread.h>
#include <stdatomic.h>

#include "harness.h"

enum { THREADS = 3 };

static void *play_a_duel(void *hash) {
    Match duel = open_duel("{\"bot\": \"rush\"}");
    play_until(&duel, 60);
    *(uint64_t *)hash = hash_of(duel.handle);
    OK(phalanx_close(duel.handle));
    return NULL;
}

static void matches_on_several_threads_reach_the_same_hash(void) {
    pthread_t threads[THREADS];
    uint64_t hashes[THREADS];
    uint64_t alone;
    play_a_duel(&alone);
    for (size_t index = 0; index < THREADS; index++) {
        CHECK(pthread_create(&threads[index], NULL, play_a_duel, &hashes[index]) == 0);
    }
    for (size_t index = 0; index < THREADS; index++) {
        CHECK(pthread_join(threads[index], NULL) == 0 && hashes[index] == alone);
    }
}

static atomic_int readers;

static void *read_until_closed(void *match) {
    PhalanxPose poses[MOST_UNITS];
    size_t count;
    OK(phalanx_poses(*(PhalanxMatch *)match, poses, COUNT(poses), &count));
    readers++;
    PhalanxCode code;
    while ((code = phalanx_poses(*(PhalanxMatch *)match, poses, COUNT(poses), &count)) == PHALANX_OK) {
        CHECK(count > 0);
        rest();
    }
    FAILS(PHALANX_ERROR_HANDLE, "no open match", code);
    return NULL;
}

static void a_match_can_be_polled_and_closed_while_other_threads_read_it(void) {
    Match duel = open_duel("{}");
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++) {
        CHECK(pthread_create(&threads[index], NULL, read_until_closed, &duel.handle) == 0);
    }
    while (readers < THREADS) {
        rest();
    }
    play_until(&duel, 60);

    GIVES(PHALANX_ERROR_NOT_NOW, phalanx_seek(duel.handle, 0));
    OK(phalanx_close(duel.handle));
    for (size_t index = 0; index < THREADS; index++) {
        CHECK(pthread_join(threads[index], NULL) == 0);
    }
    // The readers' failures have not replaced this thread's message.
    HAS(phalanx_error_message(), "only a replay");
}

void test_threads(void) {
    RUN(matches_on_several_threads_reach_the_same_hash);
    RUN(a_match_can_be_polled_and_closed_while_other_threads_read_it);
}
