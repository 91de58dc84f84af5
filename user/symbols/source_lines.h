/* SPDX-License-Identifier: MIT */
/* The file, the line and the inlined functions at an address, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "base/array.h"

#define INLINED_MAX 24

struct source_place {
	const char *function; /* as mangled as DWARF has it; or NULL */
	const char *file;     /* or NULL */
	int line;
};

struct unit_range {
	uint64_t start, end;
	Dwarf_Off unit;
};

/* Set `dwarf`, and zero the rest. */
struct source_lines {
	Dwarf *dwarf;
	bool indexed;
	ARRAY(struct unit_range) ranges;
};

/* Innermost first; the last is the function that was not inlined. 0 if nothing is known. */
size_t source_lines_find(struct source_lines *lines, uint64_t address,
			 struct source_place out[INLINED_MAX]);
