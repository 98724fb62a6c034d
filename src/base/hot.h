/* Keeps the path of a repeated launch short and straight. Between two launches a framework evicts
 * our code from the nearest cache and our branches from the predictor, so the path costs the lines
 * that it touches and the jumps that it takes. */
#pragma once

#define SMW_LINE_BYTES 64

/* Takes in all that it calls, across files where the build has link-time optimisation... */
#define SMW_HOT __attribute__((flatten))
/* ...except these. */
#define SMW_COLD __attribute__((cold, noinline))
/* Out of line too, but built for speed: some programs go this way with every launch. */
#define SMW_WARM __attribute__((noinline, flatten))
/* Puts a function on one page with the few others that nearly all launches pass. */
#define SMW_BUSIEST __attribute__((hot))
/* Puts the small variables that every launch reads side by side. */
#define SMW_HOT_DATA __attribute__((section(".data.hot")))
/* The likely way falls through, which is what a processor assumes of a branch it has forgotten. */
#define SMW_RARELY(condition) __builtin_expect(!!(condition), 0)
#define SMW_USUALLY(condition) __builtin_expect(!!(condition), 1)
