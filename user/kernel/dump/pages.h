/* SPDX-License-Identifier: MIT */
/* The physical pages of a crash dump, and the VMCOREINFO note that comes with them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dump_pages;

enum page_state {
	PAGE_READ,
	PAGE_LEFT_OUT, /* by makedumpfile, or it is no RAM */
	PAGE_IN_HOLE,  /* of a filtered ELF dump: left out, or all zeros */
	PAGE_DAMAGED,
};

/* Logs errors. */
int dump_pages_open(const char *path, struct dump_pages **out);
void dump_pages_close(struct dump_pages **pages);
int64_t dump_pages_memory_bytes(const struct dump_pages *pages);

enum page_state dump_pages_read(struct dump_pages *pages, uint64_t physical, void *to,
				size_t bytes);

/* Why the last damaged page could not be read, in the library's words; NULL if none was. */
const char *dump_pages_damage(const struct dump_pages *pages);

/* What follows "key=" in VMCOREINFO, to the end of the note; NULL if it has no such line. */
const char *dump_pages_note(const struct dump_pages *pages, const char *key);

/* The same as a number: in hexadecimal for "SYMBOL(name)", else as C writes it. 0 if absent. */
uint64_t dump_pages_number(const struct dump_pages *pages, const char *key);

/* Makes reads several times faster, while up to so much of the file counts as our own memory. */
#define DUMP_MAPPED_BYTES_MAX ((int64_t)256 << 20)
void dump_pages_allow_mapping(struct dump_pages *pages);
