/* Comes before each of Lua's files on wasm32, where there is no system and no longjmp. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct lua_State;

/* No error is ever caught, so the first one ends the instance. src/wasm.rs sets this. A function that
 * Rust named for C would be an export, and would keep Lua in the module of a game without scripts. */
extern void (*phalanx_lua_throw)(struct lua_State *state);

#define LUAI_THROW(state, jump) (phalanx_lua_throw(state), __builtin_trap())
#define LUAI_TRY(state, jump, body) { body }
#define luai_jmpbuf int

/* WebAssembly has no computed goto. */
#define LUA_USE_JUMPTABLE 0

/* These only seed what no script can see. */
#define time(result) ((time_t)0)
#define clock() ((clock_t)0)
#define arc4random() 0u

/* mlua gives Lua the allocator of Rust. That of C would take the same memory for its own. */
#define realloc(block, bytes) NULL
#define free(block) ((void)0)

/* Any real stream would be an import. */
#undef stdin
#undef stdout
#undef stderr
#define stdin ((FILE *)NULL)
#define stdout ((FILE *)NULL)
#define stderr ((FILE *)NULL)
#define fopen(path, mode) ((FILE *)NULL)
#define freopen(path, mode, file) ((FILE *)NULL)
#define fclose(file) EOF
#define fflush(file) EOF
#define feof(file) 1
#define ferror(file) 1
#define getc(file) EOF
#define fgets(line, bytes, file) NULL
#define fread(items, bytes, count, file) 0
#define fwrite(items, bytes, count, file) 0
#define fprintf(...) 0

/* These libraries would import a system, so platform.c takes their names. */
#define luaopen_io unused_luaopen_io
#define luaopen_os unused_luaopen_os
#define luaopen_package unused_luaopen_package
#define luaL_openlibs unused_luaL_openlibs

/* They are still compiled, and wasi-libc lacks these. */
#define tmpfile() ((FILE *)NULL)
#define system(command) (-1)
#define LUA_TMPNAMBUFSIZE 1
#define lua_tmpnam(name, error) { error = 1; }
