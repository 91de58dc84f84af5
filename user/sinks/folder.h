/* SPDX-License-Identifier: MIT */
/* A folder in which one recorder publishes whole files, and follows nobody's planted link. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct folder;

/* Splits a file's path into its folder and its name. Errors are logged. */
int folder_split(const char *path, char folder_path[PATH_MAX], const char **name);

/*
 * Opens the folder, making it and its parents if `create`. A link on the way is followed only if
 * it is root's or ours. Of the recorders that give one `claim`, only one gets the folder, and
 * what a killed one left is removed. The strings must outlive it. Errors are logged.
 */
int folder_open(const char *path, const char *claim, bool create, struct folder **out);
void folder_close(struct folder **folder);

int folder_fd(const struct folder *folder);

/* The rest logs nothing. A draft is hidden until it is published; there is one at a time. */
int folder_begin_draft(struct folder *folder, mode_t mode, FILE **out);

/* After -EEXIST, which only happens without `replace`, another name may be tried. */
int folder_publish_draft(struct folder *folder, const char *name, bool replace);

/* Removes a draft that was not published. */
void folder_end_draft(struct folder *folder);
