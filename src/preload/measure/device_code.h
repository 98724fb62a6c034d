/* patches.cu and paint.cu, compiled for each GPU, so that the driver never has to compile them. */
#pragma once

/* Each is a fatbin, or NULL if the build had no nvcc. */
const void *smw_patches_code(void);
const void *smw_paint_code(void);
