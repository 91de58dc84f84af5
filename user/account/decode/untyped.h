/* SPDX-License-Identifier: MIT */
/*
 * Finds members of a module's struct without the module's BTF, which kernels lack before 5.11.
 * Only what proves itself by a pointer back is taken. Each gives 0 if there is none.
 */
#pragma once

#include "account/decode/reader.h"

/* The address of the first xarray in the object that has more than one entry. */
uint64_t untyped_find_xarray(struct reader *reader, uint64_t object);

/* The first open file that the object points to. */
uint64_t untyped_find_file(struct reader *reader, uint64_t object);
