/* SPDX-License-Identifier: MIT */
/* Turns the bytes of a name into text, and sizes into words. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Room for the escaped form of `bytes` bytes. */
#define TEXT_ESCAPED_BYTES(bytes) (4 * (bytes) + 1)

/* Writes each byte that is not valid UTF-8 as \xNN. Cuts what does not fit; returns `out`. */
char *text_valid(const char *raw, char *out, size_t out_bytes);

/* The same, and for what upsets a terminal or XML: C0, C1, DEL, bidi controls, U+FFFE, U+FFFF. */
char *text_printable(const char *raw, char *out, size_t out_bytes);

struct size_text {
	char text[24];
};

/* "512 B", "2.1 GiB", "-256 MiB". Use as text_size(n).text within one expression. */
struct size_text text_size(int64_t bytes);
