// Runs the tests of the C interface, and stops at the first that fails.
#include <unistd.h>

#include "harness.h"

// It only ends a test that waits for what never comes.
enum { PATIENCE_SECONDS = 180 };

int main(void) {
    alarm(PATIENCE_SECONDS);
    test_library();
    test_local_matches();
    test_drawing();
    test_files();
    test_lua();
    test_misuse();
    test_threads();
    test_server();
    puts("all C tests have passed");
}
