/* The instances of one template, by their names. Tiles and stages are template arguments, so a
 * kernel that grows usually has another name afterwards. */
#pragma once

#include "base/words.h"
#include "comparing/matching.h"

/* What all the instances and overloads of a function have in common. For a template it is without
 * the namespace, since CUB and others move their kernels between releases. */
struct smw_word function_name(const char *name);

/* `instances` are the compared_kernels of one function that have no counterpart. It pairs those
 * that are the only two to agree in all the words that both sides use. So gemm<half, 2> and
 * gemm<float, 2> are paired with gemm<half, 4> and gemm<float, 4> by their types: 2 and 4 are each
 * on one side. */
void pair_instances(struct match instances);
