/* Keeps the path of a repeated launch on a few cache lines and pages. Between two launches the
 * driver and the framework evict all of ours, so what it costs is how many of them it touches. */
#pragma once

/* Takes in all that it calls, across files where the build has link-time optimisation... */
#define SMW_HOT __attribute__((hot, flatten))
/* ...except these. */
#define SMW_COLD __attribute__((cold, noinline))
/* Puts the small variables that every launch reads side by side. */
#define SMW_HOT_DATA __attribute__((section(".data.hot")))
#define SMW_RARELY(condition) __builtin_expect(!!(condition), 0)
