/* SPDX-License-Identifier: MIT */
/* cmocka with the headers that it needs, and checks of what a test wrote. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)
#define GIB (INT64_C(1) << 30)

#define UNUSED __attribute__((unused))

/* Collects what is written to `stream`. It must not move while open. */
struct capture {
	FILE *stream;
	char *text;
	size_t bytes;
	FILE *real_stderr;
};

void capture_open(struct capture *capture);
void capture_open_stderr(struct capture *capture);
const char *capture_text(struct capture *capture);
void capture_close(struct capture *capture);

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);
void assert_file_holds(const char *path, const char *text);
