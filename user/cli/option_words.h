/* SPDX-License-Identifier: MIT */
/* The words that an option takes as its value, for parsing, help, hints and completion. */
#pragma once

#include "cli/options.h"

/* Adds all that the option's parser knows. */
void option_known_words(const struct command *command, enum option_id id, struct choices *out);

/* Adds the words that make sense for it after the options so far; none if its value is free. */
void option_offer(const struct options *options, enum option_id id, struct choices *out);
