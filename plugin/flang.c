/* flang loads the plugin as `opt` does, and tells it nothing. Its command line says whether a link follows.
 *
 * Errors need source lines, and flang has dropped them by the time it loads the plugin. So where the user has not
 * asked for any, the compiler starts over with a flag that keeps them, and the plugin strips them in the end. */
#include "plugin/flang.h"

#include "ir/bridge.h"
#include "ir/map.h"
#include "plugin/driver.h"
#include "rules/symbol.h"

#include <llvm-c/Target.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char restarted[] = "AD_KEEPS_LINES";

typedef VEC(char *) Words;

static Words command_line(Arena *arena) {
    Words words = {0};
    FILE *file = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    for (size_t room = 0; file && getdelim(&word, &room, 0, file) > 0;)
        vec_push(arena, &words, arena_format(arena, "%s", word));
    free(word);
    if (file)
        fclose(file);
    return words;
}

static bool has_word(const Words *words, const char *names) {
    vec_each (word, words)
        if (name_is_in(name_from(*word), names))
            return true;
    return false;
}

bool runs_in_flang(void) {
    Arena arena = {0};
    Words words = command_line(&arena);
    bool runs = words.count > 1 && strcmp(words.at[1], "-fc1") == 0;
    arena_release(&arena);
    return runs;
}

/* Its warnings have been shown already. */
static void restart_with_lines(Arena *arena, Words words) {
    static char lines[] = "-debug-info-kind=line-tables-only", quiet[] = "-w";
    vec_push(arena, &words, lines);
    vec_push(arena, &words, quiet);
    vec_push(arena, &words, NULL);
    setenv(restarted, "1", true);
    bridge_remove_temporary_files();
    execv("/proc/self/exe", words.at);
}

/* flang 22 inlines `cshift` with sums that it marks as never wrapping, though they are of negative numbers. The plain
 * code is mended too, so that it agrees with its derivative. */
static void drop_false_promises(Module module) {
    each_function (function, module)
        each_instruction (sum, function)
            if (opcode_of(sum) == LLVMAdd || opcode_of(sum) == LLVMSub)
                LLVMSetNUW(sum, false);
}

bool differentiate_for_flang(Module module) {
    Arena arena = {0};
    Words words = command_line(&arena);
    Options options = {.before_link = has_word(&words, "-flto -flto=*"),
                       .owns_lines = getenv(restarted)};
    if (has_word(&words, "-flto=thin"))
        bridge_report_text(
            module,
            "libad needs all of a derivative's code in one module; use -flto, not -flto=thin");
    else if (!has_word(&words, "-debug-info-kind=* -") &&
             (options.before_link || mentions_libad(module)))
        restart_with_lines(&arena, words);
    arena_release(&arena);
    LLVMInitializeAllAsmParsers(); /* for the runtime's assembly; Fortran has none */
    drop_false_promises(module);
    differentiate_module(module, options);
    return true;
}
